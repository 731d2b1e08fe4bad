"""What the other libraries do with a sampled kernel, at their best.

They estimate an entry as the share of all zeros among its shots. On an ideal device that is a
binomial draw from the exact entry, so these draw it directly.
"""

from itertools import product

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifierCV
from sklearn.svm import SVC

SHOTS = 2 ** np.arange(11)
_PENALTIES, _LANDMARKS = (1, 10), (4, 8, 16, 32, 64, 128)


def full_gram(problems, wanted):
    """The fewest shots in all with which a repaired Gram matrix reaches this mean accuracy."""
    n = len(problems[0][0])
    for shots in SHOTS:
        scores = [_svc_scores(*each, shots, seed) for seed, each in enumerate(problems)]
        if np.mean(scores, axis=0).max() >= wanted:
            return shots * n * (n - 1) // 2
    return np.nan


def nystroem(problems, wanted, most):
    """The same for scikit-learn's `Nystroem`, over landmarks and shots, up to `most` in all."""
    n = len(problems[0][0])
    plans = [(s * (m * (m - 1) // 2 + (n - m) * m), m, s) for m, s in product(_LANDMARKS, SHOTS)]
    for cost, m, shots in sorted(plan for plan in plans if plan[1] <= n and not plan[0] > most):
        scores = [_nystroem_score(*each, m, shots, seed) for seed, each in enumerate(problems)]
        if np.mean(scores) >= wanted:
            return cost
    return np.nan


def _svc_scores(gram, a, cross, b, shots, seed):
    """Negative eigenvalues are clipped, as by Qiskit ML's `enforce_psd`."""
    rng = np.random.default_rng(seed)
    values, vectors = np.linalg.eigh(_sampled_gram(gram, shots, rng))
    gram, cross = vectors * values.clip(min=0) @ vectors.T, _sampled(cross, SHOTS[-1], rng)
    return [SVC(C=c, kernel="precomputed").fit(gram, a).score(cross, b) for c in _PENALTIES]


def _nystroem_score(gram, a, cross, b, m, shots, seed):
    """The rows are shuffled, so the first are random landmarks. Their matrix is displaced."""
    rng = np.random.default_rng(seed)
    among = _sampled_gram(gram[:m, :m], shots, rng)
    rows = np.vstack([among, _sampled(gram[m:, :m], shots, rng)])
    among = among + (max(-np.linalg.eigvalsh(among)[0], 0) + 1 / shots) * np.eye(m)
    features = Nystroem("precomputed", n_components=m, random_state=0).fit(among).transform
    model = RidgeClassifierCV(np.logspace(-3, 2, 6)).fit(features(rows), a)
    return model.score(features(_sampled(cross[:, :m], SHOTS[-1], rng)), b)


def _sampled(entries, shots, rng):
    return rng.binomial(shots, entries.clip(0, 1)) / shots


def _sampled_gram(gram, shots, rng):
    upper = _sampled(np.triu(gram, 1), shots, rng)
    return upper + upper.T + np.eye(len(gram))
