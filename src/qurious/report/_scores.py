"""How well predictions match the true classes."""

from dataclasses import dataclass
from math import sqrt
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_Z_95 = 1.959964  # 95% of a normal distribution lies within this many deviations


def wilson_interval(share: float, n: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a `share` of successes in `n` independent trials."""
    prior = _Z_95**2 / n
    middle = (share + prior / 2) / (1 + prior)
    half = sqrt(prior * share * (1 - share) + prior**2 / 4) / (1 + prior)
    return max(min(middle - half, share), 0.0), min(max(middle + half, share), 1.0)


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix, and the scores that follow from it.

    Attributes
    ----------
    classes
        Every class that is true or predicted, in order.
    counts
        `counts[i, j]` rows were of `classes[i]`, and were predicted to be of `classes[j]`.

    Examples
    --------
    >>> from qurious.report import Confusion
    >>> confusion = Confusion.of(["a", "a", "a", "b"], ["a", "a", "a", "a"])
    >>> confusion.accuracy, confusion.balanced_accuracy
    (0.75, 0.5)
    """

    classes: list[Any]
    counts: NDArray[np.intp]

    @classmethod
    def of(cls, truth: NDArray, predictions: NDArray) -> Self:
        """Return the matrix of these true and predicted classes."""
        classes = np.union1d(truth, predictions)
        counts = np.zeros((len(classes), len(classes)), np.intp)
        np.add.at(counts, tuple(np.searchsorted(classes, [truth, predictions])), 1)
        return cls(classes.tolist(), counts)

    @property
    def accuracy(self) -> float:
        """The share of the rows that were predicted correctly."""
        return float(self.counts.trace() / self.counts.sum())

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have rows."""
        rows = self.counts.sum(axis=1)
        return float(np.mean(self.counts.diagonal()[rows > 0] / rows[rows > 0]))

    def balanced_interval(self, copies: float = 1) -> tuple[float, float]:
        """Return a 95% interval on the balanced accuracy, where `copies` rows count as one.

        It is a normal interval on the mean recall, after two right and two wrong rows are shared
        out among the classes. So a class of few rows widens it, even if all or none were found.
        """
        rows, score = self.counts.sum(axis=1), self.balanced_accuracy
        trials = rows[rows > 0] / copies + 4 * self.chance
        recalls = (self.counts.diagonal()[rows > 0] / copies + 2 * self.chance) / trials
        middle = float(recalls.mean())
        half = _Z_95 * sqrt(np.sum(recalls * (1 - recalls) / trials)) / len(trials)
        return max(min(middle - half, score), 0.0), min(max(middle + half, score), 1.0)

    @property
    def majority_accuracy(self) -> float:
        """The accuracy of always naming the commonest class."""
        return float(self.counts.sum(axis=1).max() / self.counts.sum())

    @property
    def chance(self) -> float:
        """The balanced accuracy of always naming one class."""
        return 1 / int(np.count_nonzero(self.counts.sum(axis=1)))

    @property
    def scores(self) -> tuple[float, float]:
        """The accuracy and the balanced accuracy."""
        return self.accuracy, self.balanced_accuracy

    @property
    def trivial_scores(self) -> tuple[float, float]:
        """The `scores` of always naming the commonest class."""
        return self.majority_accuracy, self.chance

    @property
    def per_class(self) -> dict[Any, dict[str, Any]]:
        """Each class's `rows`, `recall` and `precision`. A share of no rows is None."""
        totals = self.counts.diagonal(), self.counts.sum(axis=1), self.counts.sum(axis=0)
        return {
            name: {
                "rows": rows,
                "recall": right / rows if rows else None,
                "precision": right / predicted if predicted else None,
            }
            for name, (right, rows, predicted) in zip(
                self.classes, np.transpose(totals).tolist(), strict=True
            )
        }
