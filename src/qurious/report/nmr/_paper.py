"""What the NMR paper's rerun found, as a page."""

from dataclasses import dataclass
from typing import NamedTuple

from numpy.typing import NDArray

from qurious.circuits import Circuit
from qurious.devices.nmr import NMRProcessor, Pulse, PulseSequence, Spectrum, line_frequencies
from qurious.report._page import render_page
from qurious.report.nmr import _figures as figures


class Digit(NamedTuple):
    """One handwritten query. `line` is the fitted <X000>, and `ideal_line` the exact value."""

    vector: tuple[float, float]
    truth: str
    prediction: str
    line: float
    ideal_line: float
    spectrum: Spectrum
    ideal_spectrum: Spectrum


@dataclass(frozen=True)
class Sweep:
    """Accuracy on real digits, by T2 in seconds and by RF error, and with no spins at all."""

    n_digits: int
    by_t2: dict[float, float]
    by_rf_error: dict[float, float]
    classical: float


@dataclass(frozen=True, eq=False)
class NMRFindings:
    """`kernel` is the measured K / tr K, and `sequence` the whole circuit for the first query."""

    device: NMRProcessor
    circuit: Circuit
    library: dict[str, Pulse]
    blocks: dict[str, PulseSequence]
    sequence: PulseSequence
    pseudo_pure_fidelity: float
    kernel: NDArray
    ideal_kernel: NDArray
    digits: list[Digit]
    sweep: Sweep | None

    @property
    def n_right(self) -> int:
        return sum(digit.prediction == digit.truth for digit in self.digits)


def paper_report(found: NMRFindings) -> str:
    molecule, sweep = found.device.molecule, found.sweep
    answer_hz = line_frequencies(molecule, 0)[0]
    return render_page(
        "nmr_paper.html",
        title="A quantum support vector machine on four nuclear spins",
        found=found,
        molecule=molecule,
        answer_hz=answer_hz - molecule.spins[0].shift_hz,
        spectra=[figures.spectrum(d.spectrum, d.ideal_spectrum, answer_hz) for d in found.digits],
        broadening_hz=figures.BROADENING_HZ,
        shapes={name: figures.shape(pulse) for name, pulse in found.library.items()},
        timeline=figures.timeline(found.sequence, molecule.names),
        sweeps=figures.sweeps(sweep.by_t2, sweep.by_rf_error, sweep.classical) if sweep else [],
    )
