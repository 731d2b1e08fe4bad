"""Build a kernel from unlabelled rows: the encoding, the angle scale, the probe and the shots."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit
from qurious.devices import Budget, Device, Ledger, Simulator
from qurious.models._scaling import Scaler
from qurious.models.kernel._design import Wishes, design
from qurious.models.kernel._gram import inverse_root
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._lssvm import spread_out
from qurious.models.kernel._probes import (
    LEAST_LANDMARKS,
    Overlaps,
    Tomography,
    overlap,
    uses_tomography,
)

_ROWS_PER_CIRCUIT = 25  # with the second round, a tenth of the full matrix's (n - 1) / 2 a row
_FEWEST_SHOTS, _MOST_SHOTS = 24, 80
_MOST_LANDMARKS = 128
_PROJECTED_ANGLE = 0.6
_MOST_SIMULATED_QUBITS = 20


def plan_kernel(
    wishes: Wishes,
    X: NDArray,
    sample_weight: NDArray | None,
    device: Device,
    budget: Budget | None,
    seed: int,
) -> QuantumKernel:
    """All that can be settled without running anything on `device`. `equip` adds the rest."""
    allowance = None if device.exact else _allowance(len(X), device, budget)
    encoding = design(wishes, X, sample_weight, allowance, getattr(device, "max_qubits", None))
    kernel = QuantumKernel(wishes.kernel, encoding, device, X.shape[1], seed=seed)
    if wishes.kernel == "projected":
        probe = Tomography.of(encoding.circuit, "projected", encoding.is_complex)
        kernel = replace(kernel, probe=probe)
    if device.shots is not None:
        tomography = uses_tomography(encoding.circuit, wishes.kernel, wishes.method)
        usual = np.clip(3 * encoding.n_features, _FEWEST_SHOTS, _MOST_SHOTS)
        shots = min(int(usual) if tomography else _MOST_SHOTS, device.shots)
        kernel = replace(kernel, shots=wishes.train_shots or shots)
    return _with_scale(kernel, wishes, X[spread_out(len(X), 16)])


def equip(
    kernel: QuantumKernel, wishes: Wishes, X: NDArray, budget: Budget | None
) -> QuantumKernel:
    """Give the kernel the probe that a sampled device needs. Landmarks are measured here."""
    encoding = kernel.encoding
    if kernel.probe is not None or kernel.device.exact:
        return kernel
    if uses_tomography(encoding.circuit, wishes.kernel, wishes.method):
        probe = Tomography.of(encoding.circuit, wishes.kernel, encoding.is_complex)
        return replace(kernel, probe=probe)
    most = min(_allowance(len(X), kernel.device, budget) // encoding.n_registers, _MOST_LANDMARKS)
    if kernel.kind == "linear":
        most = min(most, 2 * encoding.n_features * (1 + encoding.is_complex))
    return with_landmarks(kernel, X, wishes.n_landmarks or max(most, 2))


def moved_to(device: Device, kernel: QuantumKernel, X: NDArray) -> tuple[QuantumKernel, NDArray]:
    """An exact kernel on a sampled device, with its training rows `X` embedded by simulation."""
    encoding = kernel.encoding
    with rehearsal(kernel) as twin:
        if uses_tomography(encoding.circuit, kernel.kind, "auto"):
            probe = Tomography.of(encoding.circuit, kernel.kind, encoding.is_complex)
            twin = replace(twin, probe=probe)
        else:
            twin = with_landmarks(twin, X, _MOST_LANDMARKS)
        embedded = twin.embed(twin.read(X)[0])
    return replace(twin, device=device, shots=min(_MOST_SHOTS * 4, device.shots or 1)), embedded


@contextmanager
def rehearsal(kernel: QuantumKernel) -> Iterator[QuantumKernel]:
    """The kernel on a classical simulation of its registers, for which nobody is charged."""
    with Ledger(apart=True):
        yield replace(kernel, device=Simulator())


def with_landmarks(kernel: QuantumKernel, X: NDArray, most: int) -> QuantumKernel:
    """Choose landmarks, and measure each pair of them once. Every row's error depends on those."""
    signed, device = kernel.kind == "linear", kernel.device
    features = kernel.encoding.features(X).reshape(len(X), -1)
    chosen = X[_far_apart(features, most, signed or isinstance(kernel.encoding.scaler, Scaler))]
    circuit, settings, lengths = kernel.settings(chosen)
    n, n_registers, n_angles = settings.shape
    shots = max(kernel.shots, min(4 * kernel.shots, device.shots or 1))
    i, j = np.triu_indices(n, 1)
    pairs = np.concatenate([settings[i], settings[j]], axis=2).reshape(-1, 2 * n_angles)
    measured = overlap(device, circuit, pairs, signed, shots, np.random.default_rng(kernel.seed))
    among, variance = np.zeros((2, n, n_registers, n))
    among[np.arange(n), :, np.arange(n)] = 1
    for table, found in ((among, measured.values), (variance, measured.variance)):
        table[i, :, j] = table[j, :, i] = found.reshape(len(i), n_registers)
    noise = 1e-9 if device.exact else 1 / kernel.shots
    whitening = np.array([inverse_root(gram, noise) for gram in among.swapaxes(0, 1)])
    kernel = replace(kernel, probe=Overlaps(settings, whitening, signed))
    values, variance = among.reshape(n, -1) * lengths, variance.reshape(n, -1) * lengths**2
    kernel.readings.add(kernel.readings.locate(chosen), values, variance, shots)
    return kernel


def _far_apart(features: NDArray, most: int, by_distance: bool) -> list[int]:
    """Distinct rows, each the furthest from those before. States go by their overlaps."""
    if not by_distance:
        features = features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-300)
    gaps, chosen = np.full(len(features), np.inf), list[int]()
    while len(chosen) < most and gaps.max() > 1e-12:
        chosen.append(int(gaps.argmax()))
        row = features[chosen[-1]]
        apart = (abs(features - row) ** 2).sum(axis=1)
        gaps = np.minimum(gaps, apart if by_distance else 1 - abs(features @ row.conj()) ** 2)
    return chosen


def _allowance(n_rows: int, device: Device, budget: Budget | None) -> int:
    """The circuits for each row in the first round."""
    allowed = [max(LEAST_LANDMARKS, (n_rows - 1) / _ROWS_PER_CIRCUIT)]
    for limits in filter(None, (budget, device.budget)):
        if limits.circuits is not None:
            allowed.append(limits.circuits / n_rows)
        if limits.shots is not None:
            allowed.append(limits.shots / n_rows / _FEWEST_SHOTS)
    return int(min(allowed))


def _with_scale(kernel: QuantumKernel, wishes: Wishes, sample: NDArray) -> QuantumKernel:
    """Aim for a kernel of exp(-reach^2 / 2) between typical rows.

    Few columns can bear a narrow kernel, and shot noise drowns a wide one's small differences.
    """
    scaler, n_features = kernel.encoding.scaler, kernel.encoding.n_features
    reach = 2.0 if kernel.n_columns < 4 else 1.5
    if not kernel.device.exact and kernel.kind == "fidelity":
        reach *= np.sqrt(min(1 + n_features / kernel.shots / 2, 2))
    if isinstance(scaler, Scaler) and kernel.kind != "linear":
        n_features = len(scaler.mean) if scaler.axes is None else scaler.axes.shape[1]
        gain = reach / np.sqrt(n_features)
        known = wishes.encoding in ("auto", "angle") and wishes.weights is None
        if wishes.angle_scale is not None:
            gain = wishes.angle_scale
        elif kernel.kind == "projected":
            gain = min(_PROJECTED_ANGLE, gain) if not known else _PROJECTED_ANGLE
        elif not known:
            gain = _search_gain(kernel, sample, gain, np.exp(-(reach**2) / 2))
        kernel = _with_gain(kernel, float(gain))
    if kernel.kind != "projected":
        return kernel
    # Qubit by qubit, |difference|^2 is half that of the Bloch vectors.
    spread = n_features * _PROJECTED_ANGLE**2
    if _can_simulate(kernel.encoding.circuit):
        with rehearsal(kernel) as twin:
            vectors = twin.embed(twin.read(sample)[0])
        spread = 2 * vectors.var(axis=1).sum() * len(sample) / max(len(sample) - 1, 1)
    return replace(kernel, bandwidth=float(reach**2 / 2 / spread) if spread > 1e-20 else 1.0)


def _search_gain(kernel: QuantumKernel, sample: NDArray, usual: float, wanted: float) -> float:
    """Bisect, on a classical simulation of a few rows, for the gain with that median fidelity."""
    if len(sample) < 2 or not _can_simulate(kernel.encoding.circuit):
        return usual
    low, high = usual / 64, 4 * usual
    for _ in range(8):
        middle = np.sqrt(low * high)
        with rehearsal(_with_gain(kernel, middle)) as twin:
            median = np.median(twin(sample)[np.triu_indices(len(sample), 1)])
        low, high = (middle, high) if median > wanted else (low, middle)
    return float(np.sqrt(low * high))


def _with_gain(kernel: QuantumKernel, gain: float) -> QuantumKernel:
    scaler = kernel.encoding.scaler
    assert isinstance(scaler, Scaler)
    return replace(kernel, encoding=replace(kernel.encoding, scaler=replace(scaler, gain=gain)))


def _can_simulate(circuit: Circuit) -> bool:
    return circuit.n_qubits <= _MOST_SIMULATED_QUBITS
