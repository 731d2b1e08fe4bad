"""How far the surrogate can be trusted, from how it predicted each answer before it was told.

Such forecasts are a fair test however the rows were chosen (Dawid's prequential principle),
which leave-one-out is not. A class's calibrated probability is softmax(slope * logits), and the
record is a posterior over that one slope. Arrays are (classes, rows).
"""

from dataclasses import dataclass
from math import lgamma

import numpy as np
from numpy.typing import NDArray

from qurious.active._sites import softmax

_SLOPES = np.geomspace(0.1, 8, 15)
# The surrogate's approximations make it too modest, the more so while it has few labels.
_USUAL_SLOPE, _MODESTY, _SPREAD = 1.1, 25.0, 0.4


@dataclass(frozen=True)
class TrackRecord:
    """`shares` is the posterior over the slopes.

    `skill` is the logarithm of the Bayes factor against guessing by the classes' frequencies.
    """

    shares: NDArray
    skill: float

    @staticmethod
    def of(forecasts: NDArray, truth: NDArray) -> "TrackRecord":
        """From the logits that each answer had before it was given, and its class, one-hot."""
        n_classes, n = truth.shape
        fair = np.ones(n, bool)
        fair[truth.argmax(axis=1)] = False  # nothing could foresee the first of a class
        forecasts, truth = forecasts[:, fair], truth[:, fair]
        chances = (softmax(_SLOPES[:, None, None] * forecasts) * truth).sum(axis=1)
        usual = _USUAL_SLOPE + _MODESTY * (n_classes - 1) / (n + 5)
        # Long tails, so that a few confident misses can overrule it.
        prior = -2 * np.log1p((np.log(_SLOPES / usual) / _SPREAD) ** 2 / 3)
        joint = prior - np.logaddexp.reduce(prior) + np.log(chances + 1e-300).sum(axis=1)
        evidence, counts = np.logaddexp.reduce(joint), truth.sum(axis=1)
        guessing = sum(map(lgamma, counts + 1)) + lgamma(n_classes) - lgamma(fair.sum() + n_classes)
        return TrackRecord(np.exp(joint - evidence), float(evidence - guessing))

    @property
    def slope(self) -> float:
        return float(self.shares @ _SLOPES)

    def chances(self, logits: NDArray) -> NDArray:
        """The probability of each class, for rows with these logits."""
        return np.einsum("s,scn->cn", self.shares, softmax(_SLOPES[:, None, None] * logits))

    def outlook(self, logits: NDArray) -> tuple[NDArray, float, float]:
        """`chances`, then how often the likeliest class is right, and its standard error."""
        odds = np.exp(_SLOPES[:, None, None] * (logits - logits.max(axis=0)))
        confidence = 1 / odds.sum(axis=1)
        each = confidence.mean(axis=1)
        mean = self.shares @ each
        chances = np.einsum("sn,scn->cn", self.shares[:, None] * confidence, odds)
        return chances, float(mean), float(np.sqrt(self.shares @ (each - mean) ** 2))
