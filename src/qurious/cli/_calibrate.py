"""`qurious calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from qurious.cli import _options as shared
from qurious.cli._progress import progress_bars
from qurious.cli._terminal import note, show
from qurious.workflows import photonic


def calibrate(
    device: Annotated[
        str, Option(metavar="NAME", help="A bench's .toml file, or photonic for the twin.")
    ] = "photonic",
    short: Annotated[
        bool, Option("--short", help="Find every plate's zero, and save it for later runs.")
    ] = False,
    plate: Annotated[
        str | None, Option(metavar="NAME", help="The plate to sweep. Default: the first.")
    ] = None,
    steps: Annotated[int | None, shared.count("Steps of 1.8 degrees. Default: 10,000.")] = None,
    shots: Annotated[int | None, shared.count("Photon pairs at each setting.")] = None,
    seed: Annotated[int, shared.count("Fixes the settings and the twin.", least=0)] = 0,
    out: shared.Out = Path("calibration"),
    force: Annotated[bool, Option("--force", help="Replace earlier results and zeros.")] = False,
    as_json: shared.Json = False,
) -> None:
    """Sweep a plate of a photonic bench and measure its fidelity, or find all the plates' zeros.

    The sweep writes DIR/report.html and DIR/sweep.csv. With --short, the zeros are saved beside
    the bench's file, and every later run on that file uses them.
    """
    if not short:
        shared.check_report(out, force)
    with progress_bars("settings") as update:
        result = photonic.calibrate(
            device,
            out,
            short=short,
            plate=plate,
            steps=steps,
            shots=shots,
            seed=seed,
            force=force,
            on_progress=lambda done, total: update("Measuring", done, total),
        )
    for text in result.notes:
        note(text)
    show(result.to_dict() if as_json else _describe(result))


def _describe(result: "photonic.BenchCalibration") -> str:
    cost, zeros = result.cost, result.zeros or []
    width = max((len(zero.plate.name) for zero in zeros), default=0)
    found = [
        f"{zero.plate.name:<{width}}  zero at {zero.zero_deg:7.2f} degrees"
        + (" (held)" if zero.held else f" +/- {zero.error_deg:.2f}")
        for zero in zeros
    ]
    return "\n".join(
        [
            *(found or [f"Mean fidelity {result.fidelity:.3%} (the paper: 99.88%)"]),
            f"On the {result.device}: {cost.circuits:,} settings, {cost.shots:,} shots, "
            f"{cost.device_seconds:,.0f} s and {result.travel_deg:,.0f} degrees of travel.",
            f"Wrote {', '.join(map(str, result.paths))}",
        ]
    )
