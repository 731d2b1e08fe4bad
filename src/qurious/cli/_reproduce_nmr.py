"""`qurious reproduce nmr`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qurious.cli import _options as shared
from qurious.cli._progress import progress_bars
from qurious.cli._terminal import aligned, show
from qurious.cli._verdict import opening
from qurious.errors import InputError
from qurious.workflows import nmr as paper


def nmr(
    folders: Annotated[
        list[Path] | None,
        Argument(
            metavar="[FOLDER]...", help="Bruker experiments to classify, in place of the twin's."
        ),
    ] = None,
    reference: Annotated[
        Path | None,
        Option(
            metavar="FOLDER", help="The reference experiment, which sets the sign of the lines."
        ),
    ] = None,
    molecule: Annotated[
        str | None,
        Option(metavar="FILE.toml", help="The sample of those experiments, if not the paper's."),
    ] = None,
    scans: Annotated[int, shared.count("Scans for each spectrum.")] = 8,
    seed: Annotated[int, shared.count("Fixes the receiver's noise.", least=0)] = 0,
    sweep: Annotated[
        bool,
        Option("--sweep/--no-sweep", help="Also read more digits, as T2 and the radio field vary."),
    ] = True,
    save_spectra: Annotated[
        bool, Option("--save-spectra", help="Write Bruker folders in DIR/spectra.")
    ] = False,
    out: shared.Out = Path("nmr-paper"),
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Rerun the NMR paper on the twin, from pulses to spectra, and write DIR/report.html.

    With FOLDERs and --reference, read a digit from each of those spectra instead.
    """
    if folders or reference or molecule:
        if not (folders and reference):
            raise InputError(
                "To classify spectra, give their folders and --reference: the pseudo-pure state "
                "after a 90 degree pulse about y on the carbon. It sets the sign of the lines."
            )
        rows = paper.classify_folders(folders, reference, molecule or "iodotrifluoroethylene")
        table = (f"{row['prediction']}  {row['line']:+.4f}  {row['folder']}" for row in rows)
        found = {"predictions": [row["prediction"] for row in rows], "spectra": rows}
        show(found if as_json else "\n".join(table))
        return
    shared.check_report(out, force)
    with progress_bars("twins") as update:
        result = paper.reproduce(
            out,
            scans=scans,
            seed=seed,
            sweep=sweep,
            save_spectra=save_spectra,
            force=force,
            on_progress=lambda done, total: update("Varying T2 and the RF", done, total),
        )
    show(result.to_dict() if as_json else _describe(result))


def _describe(result: "paper.NMRReproduction") -> str:
    found, table = result.findings, [["Vector", "Digit", "Read", "Carbon line", "Ideal"]]
    for digit in found.digits:
        vector = "({:.3f}, {:.3f})".format(*digit.vector)
        values = f"{digit.line:+.3f}", f"{digit.ideal_line:+.3f}"
        table.append([vector, digit.truth, digit.prediction, *values])
    worst = min(block.fidelity for block in found.blocks.values())
    lines = [
        opening(found.verdict),
        f"On the {found.device.description}:\n\n{aligned(table)}\n",
        f"{found.n_right} of {len(found.digits)} right, from {found.device.cost.shots:,} scans. "
        f"The least fidelity of a block is {worst:.4f}.",
    ]
    if found.sweep:
        lines.append(
            f"On {found.sweep.n_digits} real digits: {found.sweep.by_rf_error[0]:.1%}; "
            f"solved classically, {found.sweep.classical:.1%}."
        )
    return "\n".join([*lines, "", f"Wrote {' and '.join(map(str, result.paths))}"])
