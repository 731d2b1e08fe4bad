"""The usual ways to learn from classical shadows, each as kernel matrices over its settings."""

from itertools import product
from math import prod

import numpy as np
from numba import njit
from sklearn.svm import SVC

GAMMAS, WIDTHS, PENALTIES = (0.25, 0.5, 1, 2), (0.03, 0.1, 0.3, 1, 3), (1, 10, 100, 1e4)


@njit
def _popcount(x):
    x -= x >> np.uint64(1) & np.uint64(0x5555555555555555)
    x = (x & np.uint64(0x3333333333333333)) + (x >> np.uint64(2) & np.uint64(0x3333333333333333))
    x = x + (x >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64(x * np.uint64(0x0101010101010101) >> np.uint64(56))


@njit
def _histograms(same, opposite, n):
    """How many pairs of snapshots agree on k - n more qubits than they disagree on."""
    counts = np.zeros((len(same), len(same), 2 * n + 1))
    for i in range(len(same)):
        for j in range(i + 1):
            tally = np.zeros(2 * n + 1, np.int64)
            for a in same[i]:
                for t in range(same.shape[1]):
                    tally[n + _popcount(a & same[j, t]) - _popcount(a & opposite[j, t])] += 1
            counts[i, j] = counts[j, i] = tally
    return counts


def shadow_kernel(shadows):
    """That of arXiv:2106.12627, with and without each snapshot's term with itself."""
    n, (bases, bits) = shadows.n_qubits, np.stack([*map(shadows.snapshots, range(len(shadows)))], 1)
    places = (6 * np.arange(n) + 2 * bases + bits).astype(np.uint64)
    counts = _histograms(*((np.uint64(1) << p).sum(axis=2) for p in (places, places ^ 1)), n)
    apart = counts.copy()
    apart[..., -1] -= bases.shape[1] * np.eye(len(shadows))
    for table, gamma in product([counts, apart], GAMMAS):
        inner = table @ np.exp(gamma * (0.5 + 4.5 * np.arange(-n, n + 1) / n)) / table.sum(axis=2)
        yield from _gaussians(inner)


def local_observables(shadows):
    """Gaussian kernels on the usual estimates of local strings, averaged around the ring.

    The estimate is that of PennyLane's `ClassicalShadow.expval`. The columns are taken as they are,
    standardised, and shrunk by their known shot noise.
    """
    n, (bases, bits) = shadows.n_qubits, np.stack([*map(shadows.snapshots, range(len(shadows)))], 1)
    single = [np.float32(3) * (bases == axis) * (1 - 2 * bits.astype(np.int8)) for axis in range(3)]
    columns, noise = [], []
    for shape in [(0,), *((0, d) for d in range(1, n // 2 + 1)), (0, 1, 2)]:
        for axes in product(range(3), repeat=len(shape)):
            factors = (np.roll(single[a], -d, axis=2) for a, d in zip(axes, shape, strict=True))
            each = prod(factors).mean(axis=2, dtype=float)
            columns.append(each.mean(axis=1))
            noise.append(each.var(axis=1, ddof=1).mean() / each.shape[1])
    table = np.transpose(columns)
    variance = table.var(axis=0)
    for weights in 1, variance**-0.5, (1 - noise / variance).clip(min=0):
        yield from _gaussians((table * weights) @ (table * weights).T)


def _gaussians(inner):
    distances = np.add.outer(inner.diagonal(), inner.diagonal()) - 2 * inner
    return (np.exp(-width * distances / np.median(distances)) for width in WIDTHS)


def best_accuracy(grams, y, splits):
    """The mean over (labelled, held-out) `splits`, with the settings that do best on those."""

    def accuracy(gram, penalty, train, test):
        model = SVC(C=penalty, kernel="precomputed").fit(gram[np.ix_(train, train)], y[train])
        return np.mean(model.predict(gram[np.ix_(test, train)]) == y[test])

    return max(
        np.mean([accuracy(gram, penalty, *split) for split in splits])
        for gram, penalty in product(grams, PENALTIES)
    )
