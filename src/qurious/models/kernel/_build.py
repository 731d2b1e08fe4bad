"""Build a kernel from unlabelled rows: the encoding, the angle scale, the probe and the shots."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from qurious.devices import Budget, Device
from qurious.errors import InputError
from qurious.models.kernel._design import CircuitsPerRow, KernelConfig, design
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._lssvm import spread_out
from qurious.models.kernel._probes import Tomography, uses_tomography
from qurious.models.kernel._scale import with_bandwidth, with_scale
from qurious.models.kernel._survey import surveyed, with_landmarks

_ROWS_PER_CIRCUIT = 25  # with the second round, a tenth of the full matrix's (n - 1) / 2 a row
# For a circuit of a training row: more where there are more angles.
_FEWEST_SHOTS, _MOST_SHOTS = 28, 80
_REGRESSION_SHOTS = 4  # times as many: noise in any row blurs a value, not only near a boundary
_FEWEST_CIRCUITS = 11  # a row, unless a budget forbids; fewer lose accuracy even on small tables
_MANY_LANDMARKS = 32  # for all the registers; fewer need a wider kernel
_SCALE_ROWS = 16  # their 120 pairs are enough to show how alike typical rows are
_MOVED_SHOTS = 256  # more, since training did not allow for the noise
_OVERLAP_SHOTS = 128  # an overlap tells of one direction, where tomography reads every qubit
_POOL_SHOTS = 80  # for an overlap; with few labels, their number limits accuracy before noise does


def plan_kernel(
    config: KernelConfig,
    X: NDArray,
    sample_weight: NDArray | None,
    device: Device,
    budget: Budget | None,
    seed: int,
) -> QuantumKernel:
    """The encoding, its scale and the shots. `equip` adds the way to measure it."""
    per_row = _circuits_per_row(len(X), device, budget) if device.capabilities.sampler else None
    if per_row and (config.by_label or per_row.most_to_predict < _MANY_LANDMARKS):
        config = replace(config, few_landmarks=True)
    encoding = design(config, X, sample_weight, per_row, device.max_qubits)
    kernel = QuantumKernel(config.kernel, encoding, device, X.shape[1], seed=seed)
    if config.kernel == "projected":
        probe = Tomography.of(encoding.circuit, "projected", encoding.is_complex)
        kernel = replace(kernel, probe=probe)
    if device.shots is not None:
        tomography = uses_tomography(encoding.circuit, config.kernel, config.method)
        usual = np.clip(3 * encoding.n_features, _FEWEST_SHOTS, _MOST_SHOTS)
        wanted = int(usual) if tomography else _POOL_SHOTS if config.by_label else _OVERLAP_SHOTS
        shots = min(wanted * (_REGRESSION_SHOTS if config.regression else 1), device.shots)
        kernel = replace(kernel, shots=config.train_shots or shots)
    sample = X[spread_out(len(X), _SCALE_ROWS)]
    kernel = with_scale(kernel, config, sample, partial(tuning_gram, config))
    return with_bandwidth(kernel, config, sample) if config.kernel == "projected" else kernel


def equip(
    kernel: QuantumKernel, config: KernelConfig, X: NDArray, budget: Budget | None
) -> QuantumKernel:
    """Give the kernel the probe that a sampled device needs. Overlaps are surveyed here."""
    encoding = kernel.encoding
    if kernel.probe is not None or kernel.device.capabilities.states:
        return kernel
    if uses_tomography(encoding.circuit, config.kernel, config.method):
        probe = Tomography.of(encoding.circuit, config.kernel, encoding.is_complex)
        return replace(kernel, probe=probe)
    per_row = _circuits_per_row(len(X), kernel.device, budget)
    return (with_landmarks if config.by_label else surveyed)(kernel, config, X, per_row)


def tuning_gram(config: KernelConfig, kernel: QuantumKernel, X: NDArray) -> NDArray:
    """The matrix of a few rows, for a kernel that is still being tuned.

    It is simulated if the circuit is narrow enough, and otherwise measured on the device.
    """
    if kernel.can_be_simulated:
        with kernel.simulated() as simulation:
            return simulation(X)
    return equip(kernel, replace(config, n_landmarks=len(X), by_label=False), X, None)(X)


def moved_to(device: Device, kernel: QuantumKernel, X: NDArray) -> tuple[QuantumKernel, NDArray]:
    """An exact kernel on a sampled device, with its training rows `X` embedded by simulation."""
    circuit = kernel.encoding.circuit
    if not uses_tomography(circuit, kernel.kind, "auto"):
        raise InputError(
            f"This model was trained on exact overlaps, and cannot bear the noise of the "
            f"{device.description}. Fit it on that device."
        )
    probe = Tomography.of(circuit, kernel.kind, kernel.encoding.is_complex)
    moved = replace(kernel, device=device, probe=probe, shots=min(_MOVED_SHOTS, device.shots or 1))
    with moved.simulated() as simulation:
        return moved, simulation.embed(simulation.read(X)[0])


def _circuits_per_row(n_rows: int, device: Device, budget: Budget | None) -> CircuitsPerRow:
    training, shared = (_most_circuits(each) / n_rows for each in (budget, device.budget))
    usual = max(_FEWEST_CIRCUITS, (n_rows - 1) / _ROWS_PER_CIRCUIT)
    return CircuitsPerRow(usual, min(training, shared), shared)


def _most_circuits(budget: Budget | None) -> float:
    totals = [np.inf]
    if budget and budget.circuits is not None:
        totals.append(budget.circuits)
    if budget and budget.shots is not None:
        totals.append(budget.shots // _FEWEST_SHOTS)
    return min(totals)
