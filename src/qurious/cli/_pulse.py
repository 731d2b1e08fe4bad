"""`qurious pulse`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import log
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from qurious.cli import _options as shared
from qurious.cli._progress import progress_bars
from qurious.cli._terminal import aligned, say, show
from qurious.errors import InputError, check_choice
from qurious.workflows import nmr


def pulse(
    gate: Annotated[
        str,
        Argument(
            metavar="GATE", help="h, x, rx, ry, cx, cz, cry, swap, ccx, ..., library, phase-check."
        ),
    ],
    spins: Annotated[
        list[str] | None, Argument(metavar="SPIN...", help="Names of spins, controls first.")
    ] = None,
    molecule: Annotated[
        str, Option(metavar="NAME", help="iodotrifluoroethylene, chloroform or FILE.toml.")
    ] = "iodotrifluoroethylene",
    degrees: Annotated[float | None, Option(metavar="DEG", help="A rotation's angle.")] = None,
    fidelity: Annotated[
        float | None,
        Option(metavar="F", help="The average gate fidelity to reach. Default: 0.999."),
    ] = None,
    duration_us: Annotated[
        float | None, Option(min=1, metavar="US", help="The length. Default: as the gate needs.")
    ] = None,
    slice_us: Annotated[
        float | None, Option(min=0.01, metavar="US", help="The length of one point of the shape.")
    ] = None,
    rf_spread: Annotated[
        float | None,
        Option(
            min=0,
            max=0.5,
            metavar="SHARE",
            help="The error in the radio field's strength to withstand. Default: 0.05.",
        ),
    ] = None,
    seed: Annotated[
        int | None, shared.count("Fixes the random start of the search.", least=0)
    ] = None,
    redesign: Annotated[
        bool, Option("--redesign", help="Design the whole library afresh, and cache it.")
    ] = False,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="Keep new library pulses here, not in the cache.")
    ] = None,
    reverse_phase: Annotated[
        bool, Option("--reverse-phase", help="Negate the phases, if the phase check says so.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the files go. Default: GATE + -pulse.")
    ] = None,
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Design a shaped NMR pulse for a gate, and write it for a Bruker console.

    For example, run `qurious pulse cx C F1` or `qurious pulse ry F2 --degrees 90`. Each radio
    channel gets a shape file, and DIR/pulses.json has the duration and power. If the pulse falls
    short of its fidelity, it is still written, and the exit status is 1.

    In place of a gate, `library` writes all the pulses that the twin plays on the molecule, and
    `phase-check` writes a short experiment that shows your console's phase sign. Run that first.
    """
    check_choice("GATE", gate, [*nmr.GATES, "library", "phase-check"])
    from qurious.devices.nmr import LIBRARY_FIDELITY, load_molecule

    sample, out = load_molecule(molecule), out or Path(f"{gate}-pulse")
    files: dict[str, Any] = {"reverse_phase": reverse_phase, "force": force}
    design = (spins or None, degrees, fidelity, duration_us, slice_us, rf_spread, seed)
    if gate == "phase-check":
        if any(option is not None for option in design) or redesign or cache or reverse_phase:
            raise InputError("The phase check is fixed by the molecule: give no spins or options.")
        result = nmr.export_phase_check(sample, out, force=force)
        show(result if as_json else _describe_check(result))
        return
    if gate == "library":
        if any(option is not None for option in design):
            raise InputError(
                "The library is fixed by the molecule: give no spins or design options."
            )
        with _progress(LIBRARY_FIDELITY) as update:
            result = nmr.export_library(
                sample, out, redesign=redesign, cache=cache, on_step=update, **files
            )
    elif redesign or cache:
        raise InputError("--redesign and --cache are for `qurious pulse library`.")
    else:
        fidelity = 0.999 if fidelity is None else fidelity
        spread = 0.05 if rf_spread is None else rf_spread
        with _progress(fidelity) as update:
            result = nmr.export_gate(
                sample,
                gate,
                spins or [],
                out,
                degrees=degrees,
                fidelity=fidelity,
                seconds=duration_us and duration_us / 1e6,
                slice_seconds=slice_us and slice_us / 1e6,
                rf_scales=sorted({1 - spread, 1, 1 + spread}),
                random_state=seed or 0,
                on_step=lambda error: update(gate, error),
                **files,
            )
    show(result if as_json else _describe(result))
    if fidelity and result["pulses"][0]["fidelity"] < fidelity:
        say(f"The pulse falls short of {fidelity}. Try a longer --duration-us, or another --seed.")
        raise Exit(1)


@contextmanager
def _progress(fidelity: float) -> Iterator[Callable[[str, float], None]]:
    """A bar for each pulse: how far its error has fallen towards the goal, on a log scale."""
    with progress_bars("% of the way") as update:
        yield lambda name, error: update(
            name, round(100 * log(max(error, 1 - fidelity)) / log(1 - fidelity)), 100
        )


def _describe(result: dict[str, Any]) -> str:
    table = [["Shape", "Fidelity", "Duration, us", "Points", "Peak, Hz", "As a 90 of, us"]]
    for each in result["pulses"]:
        common = f"{each['fidelity']:.6f}", f"{each['duration_us']:.1f}", each["n_slices"]
        for channel in each["channels"]:
            power = f"{channel['peak_rf_hz']:.1f}", f"{channel['hard_90_us']:.2f}"
            table.append([channel["file"], *common, *power])
    note = "Fidelities are simulated: the mean over RF strengths, without relaxation."
    sign = "They need the console's phase sign: see `qurious pulse phase-check`."
    return "\n".join([aligned(table), note, sign, "", f"Wrote these shapes and {result['path']}"])


def _describe_check(result: dict[str, Any]) -> str:
    table = [["Channel", "Watch", "Transmitter, Hz", "Duration, us", "Peak, Hz", "As a 90 of, us"]]
    for each in result["channels"]:
        numbers = (each[key] for key in ("carrier_hz", "duration_us", "peak_rf_hz", "hard_90_us"))
        table.append([each["nucleus"], each["spin"], *(f"{number:.1f}" for number in numbers)])
    steps = [
        "On each channel, set the transmitter, then take one scan after each of its two shapes.",
        "If plain.* shows that spin's lines, export pulses as they are.",
        "If reversed.* shows them, export pulses with --reverse-phase.",
    ]
    return "\n".join([aligned(table), *steps, "", f"Wrote the shapes and {result['path']}"])
