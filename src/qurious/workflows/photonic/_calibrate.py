"""Calibrate a bench: the paper's long sweep of one plate, or a short search for every zero."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qurious.devices import Cost, Ledger
from qurious.devices.photonic import (
    PhotonicBench,
    Zero,
    coincidence_chances,
    find_zeros,
    zeros_path,
    zeros_text,
)
from qurious.errors import DeviceError, InputError, TooLargeError, check_choice, check_index
from qurious.report import render_page
from qurious.report.photonic import sweep_figures
from qurious.store import write_atomically
from qurious.workflows._catalogue import make_device
from qurious.workflows._output import check_output, output_paths

# The paper's sweep: 10,000 steps of 1.8 degrees.
PAPER_STEPS = 10_000
_STEP_DEG = 1.8
# Small jobs keep the progress bar moving, and lose little if the sweep is cut short.
_STEPS_A_JOB, _MOST_STEPS = 100, 1_000_000
# The accuracy that the manual gives for a zero. One that misses it gets a note.
_PROMISED_DEG = 0.2

Progress = Callable[[int, int], object]


@dataclass(frozen=True)
class BenchCalibration:
    """What `calibrate` found.

    Attributes
    ----------
    device
        Whether the twin, emulated instruments or real ones gave the counts.
    cost, travel_deg
        What they cost, and how far the stages turned.
    paths
        The files that were written.
    sweep
        For a sweep, a row for each step: its angle, its counts, the expected and the measured
        share of H, and the infidelity between those.
    zeros
        For the short calibration, each plate's `Zero`.
    """

    device: str
    cost: Cost
    travel_deg: float
    paths: list[Path]
    sweep: pd.DataFrame | None = None
    zeros: list[Zero] | None = None

    @property
    def fidelity(self) -> float | None:
        """The sweep's mean squared statistical overlap with a flawless plate, or else None."""
        return None if self.sweep is None else float(1 - self.sweep["infidelity"].mean())

    @property
    def notes(self) -> list[str]:
        """A sentence on each zero that was held, or that is too rough to rely on."""
        notes = []
        for plate, _, _, error, held in self.zeros or []:
            if held:
                notes.append(
                    f"Counts cannot tell the zero of {plate.name!r} from its neighbour's, so it "
                    "is unchanged and the neighbour's corrects for both."
                )
            elif 2 * error > _PROMISED_DEG:
                notes.append(f"The zero of {plate.name!r} is rough; give more shots.")
        return notes

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data, for JSON."""
        found: dict[str, Any] = {"device": self.device, "cost": asdict(self.cost)}
        found |= {"travel_deg": self.travel_deg, "paths": list(map(str, self.paths))}
        if self.zeros is None:
            return found | {"steps": self.cost.circuits, "fidelity": self.fidelity}
        return found | {
            "zeros_deg": {zero.plate.name: zero.zero_deg for zero in self.zeros},
            "errors_deg": {z.plate.name: z.error_deg for z in self.zeros if not z.held},
            "notes": self.notes,
        }


def calibrate(
    device: str | os.PathLike[str] = "photonic",
    out: str | os.PathLike[str] = "calibration",
    *,
    short: bool = False,
    plate: str | None = None,
    steps: int | None = None,
    shots: int | None = None,
    seed: int = 0,
    force: bool = False,
    on_progress: Progress = lambda done, total: None,
) -> BenchCalibration:
    """Sweep one plate of a bench to measure its fidelity, or find and save every plate's zero.

    Parameters
    ----------
    device
        "photonic" for the twin, or a bench file.
    out
        The folder for the report. A sweep also writes its counts there, even if it is cut short.
    short
        Find the zeros, and do not sweep. They are saved beside the bench file, where
        `PhotonicBench.from_toml` finds them. The twin is given a bench file in `out`.
    plate
        The half-wave plate to sweep. The default is the first on arm a.
    steps
        The sweep's steps of 1.8 degrees. The default is the paper's 10,000.
    shots
        The photon pairs at each setting.
    seed
        Fixes the settings, and the twin's errors and noise.
    force
        Replace earlier results and zeros.
    on_progress
        Called with the number of settings done, and their total.

    Returns
    -------
    BenchCalibration

    Raises
    ------
    InputError
        If `device` is no bench, or a file exists and `force` is false.
    DeviceError
        If an instrument fails, or the counts fit no zeros.

    Examples
    --------
    >>> calibrate(out="calibration", steps=100).fidelity > 0.995
    True
    """
    name, folder = os.fspath(device), Path(out).expanduser()
    is_known = name == "photonic" or name.lower().endswith(".toml")
    bench = make_device(name, random_state=check_index("seed", seed)) if is_known else None
    if not isinstance(bench, PhotonicBench):
        raise InputError(f"device must be 'photonic' or a bench's .toml file, but it was {name!r}.")
    if short and (plate or steps):
        raise InputError("The short mode measures every plate; leave the plate and steps out.")
    with bench:
        if short:
            return _find_and_save_zeros(bench, name, folder, shots, force, on_progress)
        steps = PAPER_STEPS if steps is None else check_index("steps", steps, least=1)
        return _sweep(bench, folder, plate, steps, shots, force, on_progress)


def _find_and_save_zeros(
    bench: PhotonicBench,
    name: str,
    folder: Path,
    shots: int | None,
    force: bool,
    on_progress: Progress,
) -> BenchCalibration:
    texts = {}
    if name == "photonic":  # it has no file to keep zeros beside, so it gets one
        name = str(folder / "bench.toml")
        texts[Path(name)] = f"[twin]\nbuild_seed = {bench.random_state}\n"
    saved, report = zeros_path(name, bench.rehearse), folder / "zeros.html"
    if saved.exists() and not force:
        raise InputError(f"{str(saved)!r} already holds zeros. Replace them with --force.")
    for path in (paths := [*texts, saved, report]):
        check_output(path, force)
    with Ledger() as ledger:
        zeros = find_zeros(bench, shots=shots, progress=on_progress)
    result = BenchCalibration(bench.description, ledger.cost, bench.travel_deg, paths, zeros=zeros)
    texts[saved] = zeros_text({zero.plate.name: zero.zero_deg for zero in zeros})
    texts[report] = _page("Zeros of the plates", result, {})
    for path, text in texts.items():
        write_atomically(path, text)
    return result


def _sweep(
    bench: PhotonicBench,
    folder: Path,
    name: str | None,
    steps: int,
    shots: int | None,
    force: bool,
    on_progress: Progress,
) -> BenchCalibration:
    if steps > _MOST_STEPS:
        raise TooLargeError(f"steps must be at most {_MOST_STEPS:,}, but it was {steps:,}.")
    turnable = [p for p in bench.plates if p.kind == "half" and p.fixed_deg is None]
    if not (choices := [plate.name for plate in turnable if plate.arm == "a"]):
        raise InputError("The sweep needs a half-wave plate with a stage on arm 'a'; add one.")
    check_choice("plate", name := name or choices[0], choices)
    table, report = output_paths(folder, ["sweep.csv", "report.html"], force)

    plates = [p for p in bench.plates if bench.beam_splitter is not None or p.name == name]
    names = [plate.name for plate in plates]
    # A diagonal ancilla, going in and coming out, lets the beam splitter pass H and V alike.
    diagonal = {plate.arm: plate for plate in turnable if plate.arm in "bd"}.values()
    angles = np.tile([p.fixed_deg or 22.5 * (p in diagonal) for p in plates], (steps, 1))
    angles[:, names.index(name)] = swept = _STEP_DEG * np.arange(steps)
    expected = _share_of_h(coincidence_chances(plates, angles, bool(bench.beam_splitter)))
    counts = np.empty((steps, 4))
    done = 0
    try:
        with Ledger() as ledger:
            for rows in np.split(angles, range(_STEPS_A_JOB, steps, _STEPS_A_JOB)):
                counts[done : done + len(rows)] = bench.count(
                    names, rows, shots=shots, route="given"
                )
                on_progress(done := done + len(rows), steps)
    finally:
        # On a real bench these took half an hour, so they are kept even if the sweep was cut short.
        sweep = _sweep_table(swept[:done], counts[:done], expected[:done])
        if done:
            write_atomically(table, sweep.to_csv(index=False, float_format="%.9g"))
    if sweep["infidelity"].isna().all():
        raise DeviceError("No step of the sweep had a coincidence. Give more shots.")
    result = BenchCalibration(
        bench.description, ledger.cost, bench.travel_deg, [table, report], sweep
    )
    page = _page(f"Sweep of the plate {name!r}", result, sweep_figures(sweep))
    write_atomically(report, page)
    return result


def _page(title: str, result: BenchCalibration, figures: dict[str, Any]) -> str:
    return render_page("photonic_calibration.html", title=title, result=result, figures=figures)


def _share_of_h(coincidences: NDArray) -> NDArray:
    with np.errstate(invalid="ignore"):
        return coincidences[:, 0] / (coincidences[:, 0] + coincidences[:, 2])


def _sweep_table(angles_deg: NDArray, counts: NDArray, p: NDArray) -> pd.DataFrame:
    q = _share_of_h(counts)
    overlap = np.sqrt(p * q) + np.sqrt((1 - p) * (1 - q))
    columns = {"angle_deg": angles_deg, "counts_h": counts[:, 0], "counts_v": counts[:, 2]}
    infidelity = np.maximum(1 - overlap**2, 0)
    return pd.DataFrame(columns | {"expected": p, "measured": q, "infidelity": infidelity})
