"""Train a model on the answers, and on the guide's guesses for other rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import softmax

from qurious.active._guide import Belief
from qurious.active._inputs import Rows

_HOTTEST = 30.0


def train_with_guesses(model: Any, belief: Belief, answers: dict[int, Any]) -> Rows:
    """Return the guessed rows. The sample keeps its order, so the model can reuse work."""
    guesses = np.unique(list(answers.values()))[belief.mean.argmax(axis=1)]
    labels = dict(zip(belief.rows.tolist(), guesses, strict=True)) | answers
    rows = np.array(list(labels))
    model.update_pool(rows, np.array(list(labels.values())))
    model.cost_ = replace(model.cost_, labels=len(answers))
    # Guesses are cleaner than true labels, so the model would be surer than anyone has a right to.
    model.temperature_ = _temperature(model.pool_proba(belief.rows), belief.expected_accuracy)
    return rows[~np.isin(rows, list(answers))]


def _temperature(proba: NDArray, confidence: float) -> float:
    """The divisor of the logits that brings the mean confidence down to `confidence`."""
    logits = np.log(np.maximum(proba, 1e-300))

    def excess(temperature: float) -> float:
        return softmax(logits / temperature, axis=1).max(axis=1).mean() - confidence

    if excess(1.0) <= 0:
        return 1.0
    return _HOTTEST if excess(_HOTTEST) >= 0 else brentq(excess, 1.0, _HOTTEST, xtol=1e-3)
