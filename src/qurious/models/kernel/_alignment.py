"""Train a kernel's weights, so that its matrix is like that of the labels."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from qurious.devices import Ledger
from qurious.errors import InputError
from qurious.measurement import require_jobs
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._lssvm import spread_out
from qurious.models.kernel._scale import Gram, has_spent_its_share

_ROWS = 200  # enough to tell which columns matter; the work grows with their square
_NUDGE = 1e-6  # of a weight, for finite differences: far above rounding error
_PULL = 0.02  # towards the starting weights, so that the kernel's width stays about as chosen
# On a device: the rows of a step, and the size of a perturbation and of a step. A perturbation
# must change the matrix by more than its shot noise.
_MEASURED_ROWS, _PERTURBATION, _STEP = 32, 0.3, 0.1
_LEAST_JOBS = 3  # the two matrices of one step, then the training rows


def aligned(
    kernel: QuantumKernel,
    X: NDArray,
    targets: NDArray,
    sample_weight: NDArray,
    n_steps: int,
    gram: Gram,
) -> QuantumKernel:
    """Raise the centred kernel-target alignment: by L-BFGS on a simulation, or else by SPSA."""
    start = kernel.encoding.weights
    if not start.size:
        raise InputError("align needs an encoding with weights, but this one has none.")
    if not kernel.can_be_simulated:
        return _aligned_on_device(kernel, X, targets, sample_weight, n_steps, gram)
    some = spread_out(len(X), _ROWS)
    X, targets, shares = X[some], targets[some], sample_weight[some] / sample_weight[some].sum()

    def loss(flat: NDArray) -> tuple[float, NDArray]:
        value, slopes = alignment(_with_weights(kernel, flat), X, targets, shares)
        moved = flat - start.ravel()
        return _PULL * np.mean(moved**2) - value, 2 * _PULL * moved / moved.size - slopes.ravel()

    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": n_steps})
    return _with_weights(kernel, found.x)


def alignment(
    kernel: QuantumKernel, X: NDArray, targets: NDArray, shares: NDArray
) -> tuple[float, NDArray]:
    """The cosine between the centred matrices, and its derivative by each register's weights."""
    weights = kernel.encoding.weights
    factors = np.array([kernel.between(a, a) for a in _registers(kernel, weights, X)])
    value, by_entry = _cosine(factors.prod(axis=0), targets, shares)
    # Each register's factor meets the product of those before it and of those after it.
    others = np.ones_like(factors)
    others[1:] *= factors[:-1].cumprod(axis=0)
    others[:-1] *= factors[:0:-1].cumprod(axis=0)[::-1]
    others *= by_entry
    slopes = np.empty_like(weights)
    for j, nudge in enumerate(_NUDGE * np.eye(weights.shape[1])):
        # The registers do not interact, so one pass moves this weight in all of them.
        for r, a in enumerate(_registers(kernel, weights + nudge, X)):
            slopes[r, j] = np.vdot(others[r], kernel.between(a, a) - factors[r]) / _NUDGE
    return value, slopes


def _aligned_on_device(
    kernel: QuantumKernel,
    X: NDArray,
    targets: NDArray,
    sample_weight: NDArray,
    n_steps: int,
    gram: Gram,
) -> QuantumKernel:
    """Each step measures two small matrices, however many weights there are."""
    require_jobs(kernel.device, _LEAST_JOBS, "Aligning and training a kernel too wide to simulate")
    weights, rng, mean_square = kernel.encoding.weights, np.random.default_rng(kernel.seed), 0.0
    with Ledger() as tuning:
        for step in range(1, n_steps + 1):
            rows, signs = (
                rng.permutation(len(X))[:_MEASURED_ROWS],
                rng.choice([-1, 1], weights.shape),
            )
            shares = sample_weight[rows] / sample_weight[rows].sum()
            kernel = replace(kernel, seed=kernel.seed + 1)  # for fresh shot noise
            sides = (
                _with_weights(kernel, weights + d * signs) for d in (_PERTURBATION, -_PERTURBATION)
            )
            up, down = (_cosine(gram(side, X[rows]), targets[rows], shares)[0] for side in sides)
            mean_square += ((up - down) ** 2 - mean_square) / step
            weights = weights + _STEP * signs * (up - down) / (np.sqrt(mean_square) or 1.0)
            if has_spent_its_share(kernel, tuning):
                break
    return _with_weights(kernel, weights)


def _cosine(matrix: NDArray, targets: NDArray, shares: NDArray) -> tuple[float, NDArray]:
    """The cosine between a centred matrix and that of the targets, and its derivative by entry."""
    centring = np.sqrt(shares)[:, None] * (np.eye(len(shares)) - shares)
    gram, wanted = centring @ matrix @ centring.T, centring @ targets
    ideal = wanted @ wanted.T
    size, ideal_size = np.linalg.norm(gram), np.linalg.norm(ideal)
    if min(size, ideal_size) < 1e-12:
        return 0.0, np.zeros_like(matrix)
    value = float(np.vdot(gram, ideal) / size / ideal_size)
    return value, centring.T @ (ideal / ideal_size - value * gram / size) @ centring / size


def _registers(kernel: QuantumKernel, weights: NDArray, X: NDArray) -> list[NDArray]:
    with _with_weights(kernel, weights).simulated() as simulation:
        return np.split(simulation.embed(simulation.read(X)[0]), len(weights))


def _with_weights(kernel: QuantumKernel, weights: NDArray) -> QuantumKernel:
    shaped = weights.reshape(kernel.encoding.weights.shape)
    return replace(kernel, encoding=replace(kernel.encoding, weights=shaped))
