"""A classical surrogate of the pool, which costs no measurement.

It is an average of Gaussian-process classifiers, each weighted by its evidence. They differ in
length scale, in how sharp the boundary is, in the columns that they read, and in how strongly
neighbours in the unlabelled pool must agree. So clusters and columns count only while the answers
bear them out. It takes the answers one by one, and depends on nothing else, so a run can resume.
"""

from functools import cached_property
from itertools import pairwise
from math import ceil

import numpy as np
from numpy.typing import NDArray

from qurious._blas import few_threads
from qurious.active._covariance import Covariances, Kernel, shared_length
from qurious.active._inputs import Rows
from qurious.active._process import Prior, Processes
from qurious.active._record import TrackRecord
from qurious.active._relevance import choose_columns, log_prior, with_echoes
from qurious.active._sites import softmax

WATCHED = 1500  # the most rows of the pool that it has an opinion of
SAMPLE = 400  # the first of those, which stand for the pool
_MOST_LABELS = 1024  # more would add little but quadratic work
_BLOCK = 48  # answers that share one pass over the earlier ones

# Rates are per mean squared difference of the columns, from nearly linear to a fine pattern.
_FOCUSED = [Kernel(rate) for rate in (0.04, 0.3, 1.5, 5, 15)]
_PLAIN = [Kernel(rate) for rate in (0.04, 0.15, 0.5, 1.5, 5, 15)]
_PLAIN += [Kernel(0.15, graph=30), Kernel(0.5, graph=100), Kernel(0.5, graph=3000)]
_NARROW = 5  # the lowest rate that a model's own length scale cannot follow
_FEW_COLUMNS = 4.5  # on more, a narrow kernel sees no neighbours, and only memorises
# The scores' variances, from nearly random classes to a sharp boundary, with their log priors.
_AMPLITUDES = {0.4: -3.0, 3.0: -2.0, 25.0: -1.0, 300.0: 0.0}
_NO_SIGNAL = 0.01, 1.5  # the same for classes that have nothing to do with the columns
_FEWEST_TO_FOCUS = 18  # labels; fewer cannot bear out a choice of columns or a narrow kernel
_CAUTION = 1.0  # log evidence by which chosen columns must win, beyond the price of the search
_GROWTH, _LAST_REFIT = 1.3, 320  # it is fitted afresh whenever the labels grow by this factor

# A class with under half an even share of the rows has its odds raised, by the root of the
# shortfall. That costs a few tenths of a point of accuracy, and gains several of recall.
_SMALL_SHARE, _TILT = 0.5, 0.5


class Surrogate:
    """Has an opinion of the `watched` rows, given labels for any rows of `features`.

    Attributes
    ----------
    rows
        The labelled rows that it has taken in.
    processes
        The posteriors behind it.
    logits
        (classes, watched rows).
    decisions
        The logits plus each class's `tilt`. The highest is the class to predict.
    history
        The class of each watched row after each answer.
    relevance
        A weight for each column, or None while a broad kernel on all of them fits best.
    """

    def __init__(self, features: NDArray, watched: Rows) -> None:
        self.watched, self.rows, self._features = watched, watched[:0], features
        self.history: list[NDArray] = []
        self._forecasts: list[NDArray] = []
        self._truth = np.empty((0, 0))
        self._focused: Covariances | None = None
        self._columns: dict[int, tuple[int, ...]] = {}  # those chosen at each refit
        self._places = np.full(len(features), -1)
        self._places[watched] = np.arange(len(watched))

    def learn(self, rows: Rows, y: NDArray) -> None:
        """Catch up with these answers, of two classes or more. Changed ones are taken again."""
        rows, truth = _thinned(rows, y)
        had, kept = len(self.rows), self._n_known(rows, truth)
        self.rows, self._truth = rows, truth
        for name in "record", "left_out", "unseen", "_outlook":
            vars(self).pop(name, None)
        with few_threads():
            if kept < had or not had:
                kept = max(n for n in _REFITS if n <= max(kept, 1))
                self._forecasts = [np.zeros(len(truth)), *self._forecasts[1:kept]]
                del self.history[kept - 1 :]
                self._refit(kept)
                self._decide()
            stops = {*_REFITS, *range(kept, len(rows), _BLOCK), len(rows)}
            for start, end in pairwise(sorted(n for n in stops if kept <= n <= len(rows))):
                for family in {prior.family for prior in self.processes.priors}:
                    family.meet(rows[:end])
                for n, forecast in enumerate(self.processes.add(truth[:, start:end]), start + 1):
                    self._forecasts.append(forecast)
                    if n in _REFITS:
                        self._refit(n)
                    self._decide()

    def only_adds(self, rows: Rows, y: NDArray) -> bool:
        """Whether `learn` would just add answers to the present fit."""
        had, known = len(self.rows), self._n_known(*_thinned(rows, y))
        return 0 < had == known and not any(had < n <= len(rows) for n in _REFITS)

    def places(self, rows: Rows) -> Rows:
        """Where these rows stand among the watched ones, or -1."""
        return self._places[rows]

    @cached_property
    def record(self) -> TrackRecord:
        """How well it foresaw the answers."""
        return TrackRecord.of(np.array(self._forecasts).T, self._truth)

    @cached_property
    def left_out(self) -> NDArray:
        """The logits of each of `rows`, without its own answer."""
        return self.processes.logits(*self.processes.sites.left_out())

    @cached_property
    def unseen(self) -> NDArray:
        """The sample's logits, with labelled rows left out, so that all stand for new rows."""
        unseen, places = self.logits[:, :SAMPLE].copy(), self.places(self.rows)
        inside = (places >= 0) & (places < SAMPLE)
        unseen[:, places[inside]] = self.left_out[:, inside]
        return unseen

    @property
    def chances(self) -> NDArray:
        """The calibrated probabilities of `unseen`."""
        return self._outlook[0]

    @property
    def accuracy(self) -> tuple[float, float]:
        """The accuracy to expect on new rows, and its standard error."""
        return self._outlook[1:]

    @property
    def class_shares(self) -> NDArray:
        """The share of the pool that each class is expected to have."""
        return self.chances.mean(axis=1)

    @cached_property
    def _outlook(self) -> tuple[NDArray, float, float]:
        return self.record.outlook(self.unseen)

    def _n_known(self, rows: Rows, truth: NDArray) -> int:
        """How many of these answers, from the first on, it has taken in already."""
        if len(truth) != len(self._truth):
            return 0
        same_classes = shared_length(truth.argmax(axis=0), self._truth.argmax(axis=0))
        return min(shared_length(rows, self.rows), same_classes)

    def _decide(self) -> None:
        self.logits = self.processes.logits(self.processes.mean, self.processes.variance)
        shares = softmax(self.logits).mean(axis=1) * len(self.logits)
        self.tilt = -_TILT * np.log(np.minimum(shares / _SMALL_SHARE, 1))
        self.decisions = self.logits + self.tilt[:, None]
        self.history.append(self.decisions.argmax(axis=0))

    @cached_property
    def _plain(self) -> Covariances:
        variances = self._features[self.watched].var(axis=0)
        even = (variances > 0) / variances.sum() if variances.any() else np.ones(len(variances))
        return Covariances(self._features, self.watched, even, _PLAIN)

    def _refit(self, n: int) -> None:
        """Fit every prior to the first `n` answers."""
        truth, features, can_focus = self._truth[:, :n], self._features, n >= _FEWEST_TO_FOCUS
        families, sample = {self._plain: 0.0}, features[self.watched[:SAMPLE]]
        earlier = self._columns.get(max(m for m in (0, *_REFITS) if m < n), ())
        chosen = choose_columns(features[self.rows[:n]], truth, earlier) if can_focus else ()
        self._columns[n] = chosen
        if chosen:
            shares = with_echoes(chosen, sample)
            if not (self._focused and np.array_equal(shares, self._focused.shares)):
                self._focused = Covariances(features, self.watched, shares, _FOCUSED)
            families[self._focused] = log_prior(len(chosen), len(shares)) - _CAUTION
        for family in families:
            family.meet(self.rows[:n])
        priors = [
            Prior(family, k, amplitude, of_family + of_amplitude)
            for family, of_family in families.items()
            for k, kernel in enumerate(family.kernels)
            for amplitude, of_amplitude in _AMPLITUDES.items()
            if kernel.rate < _NARROW or (can_focus and family.n_columns < _FEW_COLUMNS)
        ]
        self.processes = Processes([*priors, Prior(self._plain, 0, *_NO_SIGNAL)], truth)
        family, k, *_ = self.processes.priors[self.processes.evidence.argmax()]
        rate = family.kernels[k].rate
        is_usual = family is self._plain and rate < _NARROW
        self.relevance = None if is_usual else np.sqrt(rate * family.shares)


def _refits() -> list[int]:
    counts = [1]
    while (following := max(ceil(_GROWTH * counts[-1]), counts[-1] + 2)) <= _LAST_REFIT:
        counts.append(following)
    return counts


_REFITS = _refits()


def _thinned(rows: Rows, y: NDArray) -> tuple[Rows, NDArray]:
    """At most `_MOST_LABELS` of the answers, in order, and their classes as one-hot columns."""
    stride = 1 << ((len(rows) - 1) // _MOST_LABELS).bit_length()
    # One from each stride, at a place that follows no pattern in the order of the answers.
    starts = np.arange(0, len(rows), stride)
    places = np.random.default_rng(0).integers(stride, size=len(starts)) if stride > 1 else 0
    some = np.minimum(starts + places, len(rows) - 1)
    return rows[some], (np.unique(y)[:, None] == y[some]).astype(float)
