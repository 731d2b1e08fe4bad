"""An estimate of accuracy that the choice of questions cannot bias.

The rows that a learner chooses are its hardest, so they say little about the others. Some
questions are therefore drawn at random from the unlabelled rows, and what the model predicted for
them beforehand is compared with the answers.
"""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, pstdev
from typing import NamedTuple

from qurious.report import wilson_interval

Checks = Sequence[tuple[str, str]]  # (answer, prediction) pairs, oldest first

# With fewer, the interval spans more than half of the scale.
_MIN_CHECKS = 5


class Accuracy(NamedTuple):
    """How often the model was right about the rows that were drawn at random.

    Attributes
    ----------
    value, low, high
        The share of its predictions that were right, and the ends of the 95% Wilson interval.
    n_checks
        The number of those predictions.
    majority
        The share that always naming the commonest of the answers would have got right.
    """

    value: float
    low: float
    high: float
    n_checks: int
    majority: float

    def __str__(self) -> str:
        interval = f"{self.low:.0%} to {self.high:.0%}"
        return (
            f"{self.value:.0%} ({interval}), from {self.n_checks:,} random questions, "
            f"{self.majority:.0%} of them of one class"
        )


class RMSE(NamedTuple):
    """How far the model was from the numbers of the rows that were drawn at random.

    Attributes
    ----------
    value
        The root of the mean squared error of its predictions.
    n_checks
        The number of those predictions.
    spread
        The answers' standard deviation, which is the error of always predicting their mean.
    """

    value: float
    n_checks: int
    spread: float

    def __str__(self) -> str:
        return (
            f"{self.value:.3g} (root mean square), from {self.n_checks:,} random questions, whose "
            f"answers have a standard deviation of {self.spread:.3g}"
        )


def estimate(checks: Checks) -> Accuracy | None:
    if not (recent := _recent(checks)):
        return None
    n = len(recent)
    share = sum(answer == prediction for answer, prediction in recent) / n
    majority = max(Counter(answer for answer, _ in recent).values()) / n
    return Accuracy(share, *wilson_interval(share, n), n, majority)


def estimate_rmse(checks: Checks) -> RMSE | None:
    if not (recent := [(float(answer), float(guess)) for answer, guess in _recent(checks)]):
        return None
    rmse = fmean((answer - guess) ** 2 for answer, guess in recent) ** 0.5
    return RMSE(rmse, len(recent), pstdev(answer for answer, _ in recent))


def _recent(checks: Checks) -> Checks:
    """All but the first quarter, which tested a weaker model; none if they are too few."""
    recent = checks[len(checks) // 4 :]
    return recent if len(recent) >= _MIN_CHECKS else []
