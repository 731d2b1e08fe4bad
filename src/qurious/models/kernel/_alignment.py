"""Train a kernel's weights, so that its matrix is like that of the labels."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from qurious.errors import InputError
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._lssvm import spread_out
from qurious.models.kernel._scale import rehearsal

_ROWS, _NUDGE, _PULL = 200, 1e-6, 0.02


def aligned(
    kernel: QuantumKernel, X: NDArray, targets: NDArray, sample_weight: NDArray, n_steps: int
) -> QuantumKernel:
    """Raise the centred kernel-target alignment by L-BFGS, on a simulation of the registers."""
    start = kernel.encoding.weights
    if not start.size:
        raise InputError("align needs an encoding with weights, but this one has none.")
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
    centring = np.sqrt(shares)[:, None] * (np.eye(len(X)) - shares)
    weights = kernel.encoding.weights
    registers = _registers(kernel, weights, X)
    factors = np.array([kernel.between(a, a) for a in registers])
    gram, wanted = centring @ factors.prod(axis=0) @ centring.T, centring @ targets
    ideal = wanted @ wanted.T
    size, ideal_size = np.linalg.norm(gram), np.linalg.norm(ideal)
    if min(size, ideal_size) < 1e-12:
        return 0.0, np.zeros_like(weights)
    value = np.vdot(gram, ideal) / size / ideal_size
    by_entry = centring.T @ (ideal / ideal_size - value * gram / size) @ centring / size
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
    return float(value), slopes


def _registers(kernel: QuantumKernel, weights: NDArray, X: NDArray) -> list[NDArray]:
    with rehearsal(_with_weights(kernel, weights)) as twin:
        return np.split(twin.embed(twin.read(X)[0]), len(weights))


def _with_weights(kernel: QuantumKernel, weights: NDArray) -> QuantumKernel:
    shaped = weights.reshape(kernel.encoding.weights.shape)
    return replace(kernel, encoding=replace(kernel.encoding, weights=shaped))
