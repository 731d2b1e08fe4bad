"""What the NMR paper's rerun found, as a page."""

from dataclasses import dataclass
from typing import NamedTuple

from numpy.typing import NDArray

from qurious.circuits import Circuit
from qurious.devices.nmr import NMRProcessor, Pulse, PulseSequence, Spectrum, line_frequencies
from qurious.report._page import render_page
from qurious.report._verdict import Check, Verdict
from qurious.report.nmr import _figures as figures

_CLAIM = (
    "Li et al. claim that a quantum support vector machine on four nuclear spins, trained on one "
    "printed 6 and one printed 9, tells handwritten sixes from nines."
)
# Off the diagonal of the paper's measured K / tr K. It is 0.007 from the exact value, so ours
# agrees with it if it is within a few times that.
_PAPER_OVERLAP, _SLACK = 0.2425, 0.02


class Digit(NamedTuple):
    """One handwritten digit of the paper, as the twin read it.

    Attributes
    ----------
    vector
        Its two features.
    truth, prediction
        The digit that it is, and the one that was read.
    line, ideal_line
        The fitted height of the carbon's line where the fluorines are 000, and its exact value.
    spectrum, ideal_spectrum
        The carbon's spectrum, and the same with exact gates and no noise.
    """

    vector: tuple[float, float]
    truth: str
    prediction: str
    line: float
    ideal_line: float
    spectrum: Spectrum
    ideal_spectrum: Spectrum


@dataclass(frozen=True)
class Sweep:
    """The accuracy on scikit-learn's sixes and nines, on better and worse twins.

    Attributes
    ----------
    n_digits
        The number of digits.
    by_t2, by_rf_error
        The accuracy at each T2 in seconds, and at each error in the RF strength.
    classical
        The accuracy of the same machine, solved without any spins.
    """

    n_digits: int
    by_t2: dict[float, float]
    by_rf_error: dict[float, float]
    classical: float


@dataclass(frozen=True, eq=False)
class NMRFindings:
    """All that the report on the NMR paper shows.

    Attributes
    ----------
    device, circuit
        The twin, whose `cost` is that of the experiment, and the circuit that it ran.
    library
        The pulses that it played, by name.
    blocks, sequence
        The pulses of each block of the circuit, and of the whole, for the first digit.
    pseudo_pure_fidelity
        The fidelity of the state that each scan starts from.
    kernel, ideal_kernel
        The measured kernel over its trace, and the exact one.
    digits
        Each `Digit`.
    sweep
        The `Sweep`, if there was one.
    """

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
        """The number of digits that were read rightly."""
        return sum(digit.prediction == digit.truth for digit in self.digits)

    @property
    def verdict(self) -> Verdict:
        """The paper's results beside the twin's."""
        n, overlap = len(self.digits), float(self.kernel[0, 1])
        agrees = abs(overlap - _PAPER_OVERLAP) <= _SLACK
        checks = [
            Check(
                "Handwritten digits recognised",
                f"{n} of {n}",
                f"{self.n_right} of {n}",
                self.n_right == n,
            ),
            Check(
                "Measured kernel, off the diagonal", f"{_PAPER_OVERLAP}", f"{overlap:.4f}", agrees
            ),
        ]
        source = (
            "Our copy of the paper ends before its results, so its figures are second-hand, from "
            f"public reimplementations. The kernel holds if it is within {_SLACK} of the paper's."
        )
        return Verdict(_CLAIM, checks, [source])


def paper_report(found: NMRFindings) -> str:
    """Return the report on the NMR paper, as a page of HTML that needs no other file."""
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
