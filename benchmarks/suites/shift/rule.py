"""The shift rule for the peers: the weights as they are, then each moved up, then each down."""

import numpy as np


def shifted(problem):
    moves = np.pi / 2 * np.eye(problem.w.size).reshape(-1, *problem.w.shape)
    return problem.w + np.concatenate([0 * moves[:1], moves, -moves])


def from_counts(problem, exact, shots, rng):
    values = 2 * rng.binomial(shots, np.clip((1 + exact) / 2, 0, 1)) / shots - 1
    up, down = np.hsplit(values[:, 1:], 2)
    return problem.results(values[:, 0], (up - down) / 2)
