"""Sequential exact minimisation, after Ostaszewski et al. and Nakanishi et al.

With the other gates fixed, each row's outcome is a sinusoid in one gate's angle. A few circuits
fix it, and the loss is then minimised over that gate's weights and the read-out at no further cost.
"""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import cycle
from math import pi

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from qurious.circuits import Angle, AngleTable, Circuit, feature, trained_coefficients
from qurious.errors import InputError
from qurious.measurement import affordable_shots, frequencies
from qurious.models.variational._early_stopping import EarlyStopping
from qurious.models.variational._objective import Objective
from qurious.models.variational._optimizers import Report, Schedule, batches
from qurious.models.variational._pruning import cone_in_any_basis
from qurious.models.variational._surrogate import FourierSurrogate

BATCH_SIZE = 16  # rows a step: enough to fit one gate's weight and the read-out
_SHOTS = 16  # for each circuit; averaging the steps removes the rest of the noise
_FIRST_CHECK = 16  # steps, or one sweep if that is longer
_PLANNED_SWEEPS = 3  # a budget must last for this many, by when most of the learning is done
_N_TRIALS = 12  # angles round the circle, so that the descent starts in the right valley
_INERTIA = 1.0  # in rows: a gate that a noisy batch hardly feels should stay where it is


@dataclass(frozen=True, eq=False)
class _Slice(FourierSurrogate):
    """A surrogate in one angle, whose `joint` and `kept` are (n_rows, n_terms, n_observables)."""

    def _sum(self, waves: NDArray, terms: NDArray) -> NDArray:
        return np.einsum("rt,rto->ro", waves, terms).real

    def _spread(self, factors: NDArray, terms: NDArray) -> NDArray:
        return np.einsum("ro,rto->rt", factors, terms)


def rotosolve(objective: Objective, theta: NDArray, schedule: Schedule, report: Report) -> None:
    """One gate a step, in turn. Steps on noisy values or on batches are averaged."""
    owned, n_weights = _owners(objective), len(objective.ansatz.centre)
    if (shared := _shared_weight(owned)) is not None:
        raise InputError(
            f"optimizer='rotosolve' needs each weight in one gate, but weight {shared} is in "
            "several. Use optimizer='auto'."
        )
    if trained_coefficients(objective.readout.observables):
        raise InputError("optimizer='rotosolve' cannot train coefficients. Use optimizer='auto'.")
    device, stopping = objective.device, EarlyStopping(objective, max(len(owned), _FIRST_CHECK))
    # A budget that would end the training early is better spent on more steps of fewer shots.
    planned = min(schedule.max_iter, _PLANNED_SWEEPS * len(owned)) * 3 * BATCH_SIZE
    shots = schedule.shots or max(
        affordable_shots(device, planned, min(_SHOTS, device.shots or 1)), 2
    )
    average, last = theta, np.inf
    for step, (rows, gate) in enumerate(zip(batches(objective, schedule), cycle(owned)), start=1):
        batch = objective.subset(rows)
        noiseless = objective.noiseless and len(batch.X) == len(objective.X)
        surrogate = _measure_slice(batch, objective.unpack(theta)[0], gate, shots)
        alpha = objective.alpha * batch.sample_weight.sum() / objective.sample_weight.sum()
        free = np.r_[owned[gate], n_weights : len(theta)].astype(int)
        inertia = 0 if noiseless else _INERTIA * (1 + step / len(owned)) / len(batch.X)
        theta, loss = _minimum(
            replace(batch, surrogate=surrogate, alpha=alpha), theta, free, inertia
        )
        average = theta if noiseless else average + (theta - average) * min(1, 8 / (step + 1))
        report(average, loss)
        if not noiseless and stopping.has_settled(step, average):
            return
        if noiseless and step % len(owned) == 0:
            if last - loss < schedule.tol:
                return
            last = loss


def _owners(objective: Objective) -> dict[int, list[int]]:
    """The weights of each gate that has some and can change the observables."""
    circuit = objective.circuit
    angles = {
        i: circuit.gates[i].angle for i in cone_in_any_basis(circuit, objective.readout.observables)
    }
    return {i: sorted(angle.weights) for i, angle in angles.items() if angle and angle.weights}


def _shared_weight(owned: dict[int, list[int]]) -> int | None:
    uses = Counter(index for indices in owned.values() for index in indices)
    return next((index for index, n in uses.items() if n > 1), None)


def _measure_slice(batch: Objective, weights: NDArray, position: int, shots: int | None) -> _Slice:
    circuit, X = batch.circuit, batch.X
    gate = circuit.gates[position]
    speed, n_harmonics = frequencies(gate)
    size = 2 * n_harmonics + 1
    # The gate's angle becomes one more column, so that all its values go in one job.
    gates = list(circuit.gates)
    gates[position] = replace(gate, angle=feature(X.shape[1]))
    turns = np.tile(2 * pi * np.arange(size) / size / speed, len(X))
    at = batch.device.measure(
        Circuit(circuit.n_qubits, tuple(gates)), batch.readout.observables,
        np.column_stack([X.repeat(size, axis=0), turns]), weights, shots=shots, rng=batch.rng,
    )  # fmt: skip
    measured = np.reshape([at.joint, at.kept], (2, len(X), size, -1)) / (at.kept.mean() or 1.0)
    joint, kept = np.fft.fft(measured, axis=2, norm="forward")
    table = AngleTable([gate.angle or Angle()], circuit.n_weights, circuit.n_features)
    return _Slice(table, speed * np.fft.fftfreq(size, 1 / size)[:, None], joint, kept)


def _minimum(
    objective: Objective, theta: NDArray, free: NDArray, inertia: float
) -> tuple[NDArray, float]:
    """Scan the gate's first weight round the circle, then descend from the best of those."""

    def moved(change: NDArray) -> NDArray:
        return theta + np.bincount(free, change, len(theta))

    def value_and_gradient(change: NDArray) -> tuple[float, NDArray]:
        value, gradient = objective.value_and_gradient(moved(change))
        return value + inertia * change @ change, gradient[free] + 2 * inertia * change

    trials = np.outer(np.fft.fftfreq(_N_TRIALS, 1 / (2 * pi)), np.eye(len(free))[0])
    start = min(trials, key=lambda trial: objective.value(moved(trial)) + inertia * trial @ trial)
    found = minimize(value_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 8})
    return moved(found.x), found.fun
