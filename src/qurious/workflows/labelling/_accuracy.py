"""An estimate of accuracy that the choice of questions cannot bias.

The rows that a learner chooses are its hardest, so they say little about the others. Some
questions are therefore drawn at random from the unlabelled rows, and what the model predicted for
them beforehand is compared with the answers.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from qurious.report import wilson_interval

# With fewer, the interval spans more than half of the scale.
_MIN_CHECKS = 5


class Accuracy(NamedTuple):
    """The share of `n_checks` predictions that were right, and its 95% Wilson interval.

    `majority` is the share that always naming the commonest of their answers would have got right.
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


def estimate(checks: Sequence[tuple[str, str]]) -> Accuracy | None:
    """From (answer, prediction) pairs, oldest first. The first quarter tested a weaker model."""
    recent = checks[len(checks) // 4 :]
    if (n := len(recent)) < _MIN_CHECKS:
        return None
    share = sum(answer == prediction for answer, prediction in recent) / n
    majority = max(Counter(answer for answer, _ in recent).values()) / n
    return Accuracy(share, *wilson_interval(share, n), n, majority)
