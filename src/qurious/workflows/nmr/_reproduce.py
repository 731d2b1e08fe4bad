"""Rerun the NMR paper at pulse level, and report it."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from qurious._lazy import import_extra
from qurious.devices import nmr
from qurious.models import hhl
from qurious.report.nmr import Digit, NMRFindings, paper_report
from qurious.store import write_atomically
from qurious.workflows._output import output_paths
from qurious.workflows.nmr import _experiment as experiment
from qurious.workflows.nmr._reading import digits


@dataclass(frozen=True)
class NMRReproduction:
    """What the rerun of the NMR paper found.

    Attributes
    ----------
    findings
        The verdict, each digit's spectrum and answer, and the pulses.
    paths
        The files and folders that were written.
    """

    findings: NMRFindings
    paths: list[Path]

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data, for JSON."""
        found = self.findings
        return {
            "verdict": found.verdict.to_dict(),
            "predictions": [digit.prediction for digit in found.digits],
            "truth": [digit.truth for digit in found.digits],
            "accuracy": found.n_right / len(found.digits),
            "lines": [digit.line for digit in found.digits],
            "ideal_lines": [digit.ideal_line for digit in found.digits],
            "kernel": found.kernel.tolist(),
            "ideal_kernel": found.ideal_kernel.tolist(),
            "pseudo_pure_fidelity": found.pseudo_pure_fidelity,
            "block_fidelities": {name: block.fidelity for name, block in found.blocks.items()},
            "sequence_seconds": found.sequence.seconds,
            "sweep": asdict(found.sweep) if found.sweep else None,
            "device": found.device.description,
            "cost": asdict(found.device.cost),
            "paths": list(map(str, self.paths)),
        }


def reproduce(
    out: str | os.PathLike[str] = "nmr-paper",
    *,
    scans: int = 8,
    seed: int = 0,
    sweep: bool = True,
    save_spectra: bool = False,
    force: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> NMRReproduction:
    """Rerun the NMR paper on the twin, from pulses to spectra, and write a report.

    The twin measures the kernel of one printed 6 and one printed 9. The four-qubit circuit inverts
    that matrix plus I / 2, and overlaps the result with each of the paper's eight handwritten
    digits. The sign of one carbon line is the answer. As in the paper, nothing is mitigated.

    Parameters
    ----------
    out
        The folder for `report.html`.
    scans
        The scans for each spectrum.
    seed
        Fixes the receiver's noise.
    sweep
        Also read scikit-learn's sixes and nines, as T2 and the RF strength vary.
    save_spectra
        Write Bruker experiments in `out`/spectra, named `reference` and 1 to 8. This needs the
        `lab` extra.
    force
        Replace files that exist.
    on_progress
        Called with the number of the sweep's twins that are done, and their total.

    Returns
    -------
    NMRReproduction

    Raises
    ------
    InputError
        If a file exists and `force` is false.

    References
    ----------
    Li, Liu, Xu and Du, Experimental Realization of a Quantum Support Vector Machine,
    Phys. Rev. Lett. 114, 140504 (2015).
    """
    names = ["reference", *range(1, len(hhl.HANDWRITTEN_VECTORS) + 1)] if save_spectra else []
    report, *fids = output_paths(out, ["report.html", *(f"spectra/{n}/fid" for n in names)], force)
    if save_spectra:
        import_extra("nmrglue", "lab")

    device = nmr.NMRProcessor(shots=scans, random_state=seed, mitigation=None)  # as in the paper
    vectors = hhl.HANDWRITTEN_VECTORS
    molecule, run = device.molecule, experiment.run(device, vectors)
    perfect = experiment.run(replace(device, ideal_gates=True, noise=0.0), vectors)
    circuit = hhl.four_qubit_circuit(experiment.f_matrix(run.kernel))
    rows = zip(
        vectors,
        hhl.HANDWRITTEN_DIGITS,
        digits(run.lines).tolist(),
        run.lines.tolist(),
        experiment.ideal_lines(vectors).tolist(),
        run.spectra,
        perfect.spectra,
        strict=True,
    )
    findings = NMRFindings(
        device=device,
        circuit=circuit,
        library=nmr.pulse_library(molecule),
        blocks=experiment.block_sequences(molecule, run.kernel),
        sequence=nmr.pulse_sequence(molecule, circuit, experiment.query_angles(vectors)[0]),
        pseudo_pure_fidelity=nmr.pseudo_pure_fidelity(molecule),
        kernel=run.kernel,
        ideal_kernel=experiment.ideal_kernel(),
        digits=[Digit(*row) for row in rows],
        sweep=experiment.sweep(device, on_progress) if sweep else None,
    )
    write_atomically(report, paper_report(findings))
    for fid, spectrum in zip(fids, [run.reference, *run.spectra], strict=False):
        nmr.write_spectrum(fid.parent, spectrum, force=True)
    return NMRReproduction(
        findings, [report, report.with_name("spectra")] if save_spectra else [report]
    )
