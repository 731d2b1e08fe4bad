"""Choose landmarks, measure some rows against them, and estimate the overlaps of all the rest.

The survey measures each pair of landmarks once, and a sample of the other rows. A surrogate pools
those shots. Any row that it knows less well than a measurement would is then measured too. The
surrogate serves only these training rows: a prediction always rests on the new row's own shots.

A pool is not surveyed, since most of its rows are never labelled. It only gets its landmarks.
"""

from dataclasses import replace
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious._blas import few_threads
from qurious.circuits import Circuit
from qurious.devices import Budget, Device, Ledger
from qurious.measurement import (
    affordable_rows,
    affordable_shots,
    jobs_are_scarce,
    require_jobs,
    single_round,
    spare_jobs,
)
from qurious.models.kernel._design import LANDMARKS_A_FEATURE, CircuitsPerRow, KernelConfig
from qurious.models.kernel._gram import inverse_root
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._lssvm import spread_out
from qurious.models.kernel._probes import Overlaps, overlap
from qurious.models.kernel._readings import Readings
from qurious.models.kernel._surrogate import Surrogate, Survey

# The fewer the registers, the more of the kernel's detail each one holds, and the more rows there
# are, the more of that detail matters.
_SHARED_LANDMARKS, _ROWS_A_LANDMARK = 21, 6
_POOL_LANDMARKS = 16  # for all the registers; every label pays for each of them
_FEWEST_LANDMARKS, _MOST_LANDMARKS = 5, 128  # fewer span too little, and more cost too much a row
_SHARE_OF_PAIRS = 1 / 8  # the survey's circuits, beside the full Gram matrix's
# Rows beside the landmarks: enough to test the surrogate, and all that it has a use for in one
# register. Several registers each have a smoother kernel, and need far fewer.
_FEWEST_SURVEYED, _MOST_SURVEYED = 4, 200
# As shares of a new row's shots. A small table takes the smaller, since it has few pairs to save.
_USUAL_SHOTS, _FEWEST_SHOTS = 1 / 2, 1 / 8
_LEAST_WORK = 128  # circuits of a new row's shots; a smaller survey saves nothing worth having
# The landmarks' eigenvalues are mostly error below the first over a circuit's shots, or else below
# the second times the survey's noise, if that is less.
_DAMPED_BY_SHOTS, _DAMPED_BY_NOISE = 20, 100
_LEAST_NOISE = 1e-9  # for an instrument that reports none, or a row of length 0
# Training on rows that are much cleaner than any prediction would trust detail that no prediction
# can resolve. So the estimates get this share of the noise of the most careful prediction.
_ADDED_NOISE = 0.3


class _Size(NamedTuple):
    """`n_surveyed` are the rows beside the landmarks. `is_whole` is false if a budget cut it."""

    n_landmarks: int
    n_surveyed: int
    shots: int
    is_whole: bool


def with_landmarks(
    kernel: QuantumKernel, config: KernelConfig, X: NDArray, per_row: CircuitsPerRow
) -> QuantumKernel:
    """The kernel with landmarks from the pool `X`, whose rows are measured as they are needed.

    The pairs of landmarks are simulated, if they can be. They only choose the coordinates in which
    rows are compared, and each row's overlaps are still measured.
    """
    if not kernel.can_be_simulated:
        require_jobs(kernel.device, 2, "Measuring landmarks and then rows")
    (distinct := Readings(X)).locate(X)
    circuit, bindings, _ = kernel.bindings(distinct.X)
    most = min(max(per_row.usual, _POOL_LANDMARKS), per_row.most)
    m = _n_landmarks(kernel, config, len(bindings), most)
    angles = np.array([each[_choose(each, m, 0)] for each in bindings.swapaxes(0, 1)])
    size, rng = _Size(m, 0, kernel.shots, True), np.random.default_rng(kernel.seed)
    with kernel.simulated_if_possible() as reader:
        survey = _measure(reader, circuit, angles, size, rng)
    return replace(
        kernel, probe=_probe(kernel, survey, survey.overlaps, _DAMPED_BY_SHOTS / kernel.shots)
    )


def surveyed(
    kernel: QuantumKernel, config: KernelConfig, X: NDArray, per_row: CircuitsPerRow
) -> QuantumKernel:
    """The kernel with its landmarks, and with readings for all the rows `X`."""
    with Ledger(_half_of_own_budget(kernel.device)):
        return _surveyed(kernel, config, X, per_row.most_to_predict)


def _half_of_own_budget(device: Device) -> Budget:
    """Predictions need the other half of what is left. Starting the job comes on top."""
    least, halves = device.quote(1, 1), dict[str, Any]()
    for name in ("circuits", "shots", "device_seconds"):
        if (limit := getattr(device.budget, name, None)) is not None:
            half = max(limit - getattr(device.cost, name) + getattr(least, name), 0) / 2
            halves[name] = half if name == "device_seconds" else int(half)
    return Budget(**halves)


def _surveyed(
    kernel: QuantumKernel, config: KernelConfig, X: NDArray, most: float
) -> QuantumKernel:
    (distinct := Readings(X)).locate(X)
    X, rng = distinct.X, np.random.default_rng(kernel.seed)
    circuit, bindings, lengths = kernel.bindings(X)
    m = _n_landmarks(kernel, config, len(X), most)
    angles, size = bindings.swapaxes(0, 1), _size(kernel, config, len(X), m)
    chosen = np.array([_choose(each, size.n_landmarks, size.n_surveyed) for each in angles])
    survey = _measure(kernel, circuit, np.take_along_axis(angles, chosen[:, :, None], 1), size, rng)
    with few_threads(chosen.shape[1]):
        # Linear landmarks have directions to spare, where pooled errors would pass for features.
        values, variance = Surrogate(survey, pools=kernel.kind != "linear")(angles)
    landmarks = chosen[:, : size.n_landmarks, None]
    among = np.take_along_axis(values, landmarks, 1)
    damped = min(_DAMPED_BY_SHOTS / kernel.shots, _DAMPED_BY_NOISE * survey.noise)
    kernel = replace(kernel, probe=_probe(kernel, survey, among, damped))

    added = _ADDED_NOISE * survey.noise * size.shots / kernel.most_shots
    values += np.sqrt(added) * rng.standard_normal(values.shape)
    np.put_along_axis(values, landmarks, among, 1)
    few = config.train_shots or min(ceil(_FEWEST_SHOTS * kernel.shots), size.shots)
    unknown = np.flatnonzero(variance.mean(axis=0) > survey.noise * size.shots / few)
    values = values.swapaxes(0, 1).reshape(len(X), -1) * lengths
    variance = (variance.T.repeat(size.n_landmarks, axis=1) + added) * lengths**2
    is_whole = size.is_whole and _refine(kernel, X, unknown, values, variance, few, rng)
    kernel.readings.is_cut_short = not is_whole
    kernel.readings.add(kernel.readings.locate(X), values, variance, kernel.shots)
    return kernel


def _size(kernel: QuantumKernel, config: KernelConfig, n_rows: int, m: int) -> _Size:
    """A budget first takes rows from the survey, then shots, and then some of `m` landmarks."""
    device, n_registers = kernel.device, kernel.encoding.n_registers

    def circuits(n_surveyed: int) -> int:
        return n_registers * (m * (m - 1) // 2 + m * (n_surveyed + _measures_diagonal(kernel, m)))

    usual = _SHARE_OF_PAIRS * n_rows * (n_rows - 1) / 2
    if kernel.kind == "linear":  # its rows are not pooled, so every one counts
        usual = circuits(n_rows)
    wanted = int((usual - circuits(0)) / (n_registers * m))
    enough = _MOST_SURVEYED if kernel.kind == "linear" else _MOST_SURVEYED // n_registers**2
    n_surveyed = min(max(min(wanted, enough), _FEWEST_SURVEYED), n_rows - m)
    n = circuits(n_surveyed)
    share = max(_USUAL_SHOTS * min(usual / n, 1), _FEWEST_SHOTS, _LEAST_WORK / n)
    shots = config.train_shots or ceil(min(share, 1) * kernel.shots)
    if jobs_are_scarce(device):
        shots = single_round(device, n, shots, max(shots, kernel.shots), share=1 / 2)
    if device.times_affordable(device.quote(n, shots)) >= 1:
        return _Size(m, n_surveyed, shots, True)
    shots = min(shots, max(affordable_shots(device, n, shots), ceil(_FEWEST_SHOTS * kernel.shots)))
    most = affordable_rows(device, n, 1, shots)
    while circuits(min(n_surveyed, _FEWEST_SURVEYED)) > most and m > _FEWEST_LANDMARKS:
        m -= 1
    n_surveyed = min(max(most - circuits(0), 0) // (n_registers * m), n_surveyed)
    return _Size(m, n_surveyed, affordable_shots(device, circuits(n_surveyed), shots), False)


def _n_landmarks(kernel: QuantumKernel, config: KernelConfig, n_rows: int, most: float) -> int:
    """`most` are the circuits that one row may take in all its registers."""
    allowed = max(most / kernel.encoding.n_registers, _FEWEST_LANDMARKS)
    return min(config.n_landmarks or int(min(_usual_landmarks(kernel, n_rows), allowed)), n_rows)


def _usual_landmarks(kernel: QuantumKernel, n_rows: int) -> int:
    encoding = kernel.encoding
    if kernel.kind == "linear":  # twice as many as span it
        return min(2 * encoding.n_features * (1 + encoding.is_complex), _MOST_LANDMARKS)
    least = LANDMARKS_A_FEATURE * encoding.circuit.n_features
    shared = max(_SHARED_LANDMARKS, n_rows / _ROWS_A_LANDMARK - least) / encoding.n_registers
    return int(min(least + shared, _MOST_LANDMARKS))


def _measures_diagonal(kernel: QuantumKernel, n_landmarks: int) -> bool:
    """A state's overlap with itself is 1, unless a noisy device measures it."""
    return kernel.device.noisy or n_landmarks == 1


def _choose(angles: NDArray, n_landmarks: int, n_others: int) -> NDArray:
    """The most central row, then each time the furthest from those before, then a sample.

    Landmarks that are far apart tell rows apart with the fewest shots.
    """
    gaps = np.full(len(angles), np.inf)
    chosen = [int(((angles - angles.mean(axis=0)) ** 2).sum(axis=1).argmin())]
    while len(chosen) < n_landmarks:
        gaps = np.minimum(gaps, ((angles - angles[chosen[-1]]) ** 2).sum(axis=1))
        gaps[chosen[-1]] = -1
        chosen.append(int(gaps.argmax()))
    others = np.delete(np.arange(len(angles)), chosen)
    return np.r_[chosen, others[spread_out(len(others), n_others)]]


def _measure(
    kernel: QuantumKernel, circuit: Circuit, angles: NDArray, size: _Size, rng: np.random.Generator
) -> Survey:
    """One job for all the registers. Two landmarks' overlap is the same either way round."""
    (n_registers, n_states, n_angles), m = angles.shape, size.n_landmarks
    i, j = np.tril_indices(n_states, _measures_diagonal(kernel, m) - 1, m)
    pairs = np.concatenate([angles[:, i], angles[:, j]], axis=2).reshape(-1, 2 * n_angles)
    found = overlap(kernel.device, circuit, pairs, kernel.kind == "linear", size.shots, rng)
    table, values = np.ones((n_registers, n_states, m)), found.values.reshape(n_registers, -1)
    table[:, i, j], table[:, j[i < m], i[i < m]] = values, values[:, i < m]
    noise = max(float(found.variance.mean()), _LEAST_NOISE)
    return Survey(angles, table, noise, _turns(circuit, kernel.kind == "linear"))


def _turns(circuit: Circuit, signed: bool) -> NDArray:
    """One turn of a rotation changes the sign, which shows if it is controlled or `signed`."""
    gates = (gate for gate in circuit.gates if gate.angle and gate.angle.features)
    return np.array([2 if signed or gate.controls else 1 for gate in gates])


def _probe(kernel: QuantumKernel, survey: Survey, among: NDArray, damped: float) -> Overlaps:
    """`among` is each register's matrix between its landmarks."""
    whitening = np.array([inverse_root((gram + gram.T) / 2, damped) for gram in among])
    landmarks = survey.angles[:, : among.shape[1]].swapaxes(0, 1)
    return Overlaps(landmarks, whitening, kernel.kind == "linear")


def _refine(
    kernel: QuantumKernel,
    X: NDArray,
    rows: NDArray,
    values: NDArray,
    variance: NDArray,
    shots: int,
    rng: np.random.Generator,
) -> bool:
    """Measure these rows too, if a job is to spare, and update their estimates in place.

    Returns whether the budgets had the shots for all of them.
    """
    device = kernel.device
    n_paid = affordable_rows(device, len(rows), kernel.circuits_per_row, shots)
    paid = rows[: n_paid if spare_jobs(device) else 0]
    for job in kernel.jobs(len(paid), shots) if len(paid) else ():
        some = paid[job]
        found = kernel.measure(X[some], shots, rng)
        noise = found.variance.mean(axis=1, keepdims=True).clip(min=_LEAST_NOISE)
        trust = variance[some] / (variance[some] + noise)
        values[some] += trust * (found.values - values[some])
        variance[some] *= 1 - trust
    return n_paid == len(rows) or not spare_jobs(device)
