"""All that a strategy may know: the rows, the answers so far, and the model's opinion."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.active._geometry import standardise
from qurious.active._guide import SAMPLE_SIZE, Belief, Guide
from qurious.active._inputs import Rows, as_classes
from qurious.active._ranking import highest, lead
from qurious.active._refit import Refitted
from qurious.devices import Device
from qurious.models import PoolModel, TakesGuesses

_YOUNG_LABELS_PER_CLASS = 20
_SHORTLIST = 256


class Pool:
    """The state of one active-learning run.

    Attributes:
        X: the rows, as the user gave them.
        model: speaks the pool protocol, natively or through the refitting adapter.
        order: every row number, shuffled by the seed. Ties go to the row that comes first.
        labels: the answer for each labelled row, oldest first.
        skipped: a mask of the rows that must not be asked about.
        guessing: whether, while labels are few, the model also learns from the guide's guesses.
        guessed: the rows whose labels were guessed in the last training.
    """

    def __init__(self, X: Any, model: Any, seed: int, may_guess: bool = False) -> None:
        self.X = X
        self.seed = seed
        self.model: Any = model if isinstance(model, PoolModel) else Refitted(model)
        self.order: Rows = np.random.default_rng(seed).permutation(X.shape[0])
        self.labels: dict[int, Any] = {}
        self.skipped = np.zeros(X.shape[0], dtype=bool)
        self._scan: tuple[Rows, NDArray[np.float64]] | None = None
        self._belief: Belief | None = None
        self.guessed: Rows = self.order[:0]
        self.model.start_pool(X)
        cheap = isinstance(model, TakesGuesses) and not self.scans_cost_shots
        self.guessing = may_guess and cheap and not self.is_bayesian

    @property
    def rows(self) -> Rows:
        """The labelled rows, oldest first."""
        return np.array(list(self.labels), dtype=np.intp)

    @property
    def y(self) -> NDArray[Any]:
        """The labels of `rows`."""
        return np.array(list(self.labels.values()))

    @property
    def is_open(self) -> NDArray[np.bool_]:
        """A mask of the rows that may be asked about."""
        mask = ~self.skipped
        mask[self.rows] = False
        return mask

    @property
    def candidates(self) -> Rows:
        """The rows that may be asked about, in the seed's order."""
        return self.order[self.is_open.take(self.order)]

    @cached_property
    def features(self) -> NDArray[np.float64]:
        """Standardised real features of every row, for distances and classical helpers."""
        return standardise(self.X)

    @property
    def fitted(self) -> Any:
        """The classifier that predicts new rows."""
        return self.model.fitted if isinstance(self.model, Refitted) else self.model

    @property
    def failure(self) -> Exception | None:
        """Why the model cannot fit the labels so far, if it cannot."""
        return self.model.failure if isinstance(self.model, Refitted) else None

    @property
    def is_bayesian(self) -> bool:
        """Whether `proba` is a posterior that is useful before two classes have been met."""
        return getattr(self.model, "pool_is_bayesian", False)

    @property
    def scans_cost_shots(self) -> bool:
        device = getattr(self.model, "device", None)
        return isinstance(device, Device) and not device.exact

    def proba(self) -> NDArray[np.float64]:
        """Return class probabilities for `candidates`, measured once per training.

        There is a column for each class met so far, and two even ones before any.
        """
        candidates = self.candidates
        if not (self.labels or self.is_bayesian):
            return np.full((len(candidates), 2), 0.5)
        # Kept with the classes first, so that strategies' sums over them run along whole rows.
        if self._scan is None:
            self._scan = candidates, np.ascontiguousarray(self.model.pool_proba(candidates).T)
        rows, proba = self._scan
        if not np.array_equal(rows, candidates):
            table = np.full((len(proba), len(self.order)), np.nan)
            table[:, rows] = proba
            if len(unseen := candidates[np.isnan(table[0, candidates])]):
                table[:, unseen] = self.model.pool_proba(unseen).T
                self._scan = (rows := np.r_[rows, unseen]), table[:, rows]
            proba = table[:, candidates]
        return proba.copy().T

    def margins(self) -> NDArray[np.float64]:
        """Return the gap between each candidate's two highest probabilities."""
        return lead(self.proba())

    @cached_property
    def guide(self) -> Guide:
        return Guide(self.features, self.order[:SAMPLE_SIZE])

    @property
    def is_young(self) -> bool:
        """Whether labels are still so few that the pool's shape knows more than the model does."""
        most = _YOUNG_LABELS_PER_CLASS * max(len(set(self.labels.values())), 2)
        # Later, the best questions of a large pool would mostly lie outside the guide's sample.
        return len(self.labels) <= min(most, SAMPLE_SIZE // 4) and bool(self.features.any())

    def guide_belief(self) -> Belief:
        """Return the guide's belief, given the labels so far."""
        if self._belief is None:
            self._belief = self.guide.belief(self.rows, self.y)
        return self._belief

    def belief(self) -> Belief:
        """Return the model's posterior at its most doubtful rows, or else the guide's."""
        if not hasattr(self.model, "pool_posterior"):
            return self.guide_belief()
        rows, posterior = self.best(-self.margins(), _SHORTLIST), self.model.pool_posterior
        mean, variance, _, noise = posterior(rows, rows[:0])
        return Belief(rows, mean, variance, lambda i: posterior(rows, rows[i]).covariance, noise)

    def best(self, scores: NDArray[np.float64], n: int) -> Rows:
        """Return the `n` candidates with the highest scores."""
        # Rounding lets the seed, and not the last bit of a sum, decide between equals.
        return self.candidates[highest(np.round(scores, 12), n)]

    def filled(self, rows: Rows, n: int) -> Rows:
        """Return the first `n` of `rows`, with random candidates to make up any that are short."""
        if len(rows) < n:
            candidates = self.candidates
            rows = np.r_[rows, candidates[~np.isin(candidates, rows)]]
        return rows[:n]

    def record(self, answers: dict[int, Any]) -> None:
        """Add or replace labels: all of them, or none if one cannot name a class."""
        labels = self.labels | answers
        as_classes(list(labels.values()))
        self.labels = labels

    def train(self) -> None:
        """Bring the model up to date with the labels."""
        self._scan = self._belief = None
        self.guessed = self.order[:0]
        if self.guessing and self.is_young and len(set(self.labels.values())) > 1:
            self._train_with_guesses(self.guide_belief())
        elif self.labels:
            self.model.update_pool(self.rows, self.y)
        else:
            self.model.start_pool(self.X)

    def _train_with_guesses(self, belief: Belief) -> None:
        """The guide's sample comes first and keeps its order, so the model can reuse its work."""
        guesses = np.unique(self.y)[belief.mean.argmax(axis=1)]
        labels = dict(zip(belief.rows.tolist(), guesses.tolist(), strict=True)) | self.labels
        rows, y = np.array(list(labels)), np.array(list(labels.values()), guesses.dtype)
        self.model.update_pool_with_guesses(rows, y, len(self.labels), belief.expected_accuracy)
        self.guessed = np.array([row for row in labels if row not in self.labels], np.intp)
