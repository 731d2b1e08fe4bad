"""The steps of the experiment of Li, Liu, Xu and Du, on one twin."""

from collections.abc import Callable
from dataclasses import replace
from math import pi
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.circuits import Circuit
from qurious.data.images import paper_vectors
from qurious.devices import Simulator
from qurious.devices.nmr import Molecule, NMRProcessor, PulseSequence, Spectrum, pulse_sequence
from qurious.models import hhl
from qurious.report.nmr import Sweep
from qurious.workflows.nmr._reading import answer_line, digits

# Both sweeps run from values at which the reading fails to those at which it works.
T2_SECONDS = (0.05, 0.1, 0.15, 0.2, 0.4, 1.0)
RF_ERRORS = (-0.2, -0.15, -0.1, 0.0, 0.1, 0.15, 0.2)


class Observations(NamedTuple):
    """What one twin measured: K / tr K, the reference, and a spectrum and its line a query."""

    kernel: NDArray
    reference: Spectrum
    spectra: list[Spectrum]
    lines: NDArray


def f_matrix(kernel: NDArray) -> NDArray:
    return kernel + np.eye(2) / hhl.PAPER_GAMMA


def ideal_kernel() -> NDArray:
    gram = np.inner(hhl.TRAINING_VECTORS, hhl.TRAINING_VECTORS)
    return gram / np.trace(gram)


def query_angles(vectors: ArrayLike) -> NDArray:
    first, second = np.transpose(vectors)
    return np.arctan2(second, first)[:, None]


def run(device: NMRProcessor, vectors: ArrayLike) -> Observations:
    """Measure K / tr K by tomography, invert with what was measured, and ask about each vector."""
    oracle = hhl.kernel_circuit(hhl.TRAINING_VECTORS)
    # K is real, so its Y component is known to be zero.
    x, z = device.measure(oracle, ["XI", "ZI"]).values[0]
    kernel = np.array([[1 + z, x], [x, 1 - z]]) / 2
    (reference,) = device.spectra(Circuit(1).ry(0, pi / 2))
    spectra = device.spectra(hhl.four_qubit_circuit(f_matrix(kernel)), query_angles(vectors))
    lines = [answer_line(spectrum, reference, device.molecule) for spectrum in spectra]
    return Observations(kernel, reference, spectra, np.array(lines))


def ideal_lines(vectors: ArrayLike) -> NDArray:
    """The exact simulator's <X000>, with the exact kernel."""
    circuit = hhl.four_qubit_circuit(f_matrix(ideal_kernel()))
    return Simulator().expectation(circuit, "X000", query_angles(vectors))


def block_sequences(molecule: Molecule, kernel: NDArray) -> dict[str, PulseSequence]:
    """Each block's pulses for the first query, on the spins that the whole circuit gives it."""
    query, ends, found = query_angles(hhl.HANDWRITTEN_VECTORS)[0], None, {}
    for name, block in reversed(hhl.four_qubit_blocks(f_matrix(kernel)).items()):
        found[name] = pulse_sequence(molecule, block, query, ends=ends)
        ends = found[name].starts
    return dict(reversed(found.items()))


def sweep(device: NMRProcessor, on_progress: Callable[[int, int], None]) -> Sweep:
    """The whole experiment on scikit-learn's sixes and nines, at each T2 and each RF error."""
    from sklearn.datasets import load_digits

    data = load_digits()
    chosen = np.isin(data.target.astype(str), hhl.TRAINING_DIGITS)
    vectors, truth = paper_vectors(data.images[chosen]), data.target[chosen].astype(str)
    twins = [
        *(replace(device, molecule=device.molecule.with_t2(t2)) for t2 in T2_SECONDS),
        *(replace(device, rf_error=error) for error in RF_ERRORS),
    ]
    accuracies: list[float] = []
    for twin in twins:
        on_progress(len(accuracies), len(twins))
        accuracies.append(float(np.mean(digits(run(twin, vectors).lines) == truth)))
    on_progress(len(twins), len(twins))
    alphas = np.linalg.solve(f_matrix(ideal_kernel()), [1, -1])
    classical = digits(np.inner(vectors, hhl.TRAINING_VECTORS) @ alphas)
    return Sweep(
        n_digits=len(truth),
        by_t2=dict(zip(T2_SECONDS, accuracies, strict=False)),
        by_rf_error=dict(zip(RF_ERRORS, accuracies[len(T2_SECONDS) :], strict=True)),
        classical=float(np.mean(classical == truth)),
    )
