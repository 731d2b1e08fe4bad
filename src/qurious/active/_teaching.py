"""Train the model: on the answers, and with what the surrogate has made of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from qurious.active._inputs import Rows
from qurious.active._pool import Pool
from qurious.active._state import BasePool
from qurious.active._surrogate import SAMPLE
from qurious.models import PseudoLabels

_FEW_ROWS = 32  # to calibrate on, where each has a price

_Pool = TypeVar("_Pool", bound=BasePool)


class BaseTeacher(ABC, Generic[_Pool]):
    """Brings a pool's model up to date with its labels.

    `pseudo_labelled` is the rows that had a pseudo-label in the last training, and `relevance` the
    weights of the columns that the model was last given.
    """

    def __init__(self, pool: _Pool) -> None:
        self.pool = pool
        self.pseudo_labelled: Rows = pool.order[:0]
        self.relevance: NDArray | None = None

    def prepare(self) -> None:
        """Set the pool's lessons for its present labels. They run when the pool catches up."""
        pool = self.pool
        pool.refresh()
        self.pseudo_labelled = pool.order[:0]
        pool.lessons = self._lessons() if pool.labels else [self._restart]

    def _lessons(self) -> list[Callable[[], None]]:
        return [self._teach]

    def _restart(self) -> None:
        self.pool.trainee.start_pool(self.pool.X)
        self.relevance = None

    @abstractmethod
    def _teach(self) -> None:
        """Call `_update` with the labels, of which there is one at least."""

    def _update(
        self,
        rows: Rows,
        y: NDArray,
        factors: NDArray | None = None,
        relevance: NDArray | None = None,
        pseudo: PseudoLabels | None = None,
    ) -> None:
        """Train on these rows. Only a guided model takes the rest; `factors` multiply weights."""
        pool = self.pool
        weights = None if pool.weights is None else pool.weights[rows]
        if not pool.is_guided:
            options = {} if weights is None else {"sample_weight": weights}
            pool.trainee.update_pool(rows, y, **options)
            return
        if factors is not None:
            weights = factors * (1.0 if weights is None else weights)
        if not np.array_equal(relevance, self.relevance):  # type: ignore[arg-type]
            pool.trainee.weigh_columns(relevance)
        self.relevance = relevance
        pool.trainee.update_pool(rows, y, weights, pseudo)


class Teacher(BaseTeacher[Pool]):
    """For classes: with pseudo-labels, a tilt towards a rare class, and a calibration."""

    def _lessons(self) -> list[Callable[[], None]]:
        return [self._teach, self._calibrate]

    def _teach(self) -> None:
        pool = self.pool
        rows, y, pseudo = pool.rows, pool.y, None
        if pool.uses_pseudo_labels and pool.surrogate_teaches:
            rows, y, pseudo = self._with_pseudo_labels()
        if pool.is_guided and pool.can_judge:
            self._update(rows, y, None if pseudo else self._tilt(), pool.relevance, pseudo)
        else:
            self._update(rows, y, pseudo=pseudo)

    def _tilt(self) -> NDArray | None:
        """A weight for each answer, which does for a rare class what its pseudo-labels would.

        Regularisation takes back much of a weight, so it is the square of the surrogate's tilt,
        but never more than would balance the answers. Weights are rounded so that they seldom
        change, and the model can reuse its work.
        """
        pool = self.pool
        _, codes, counts = np.unique(pool.y, return_inverse=True, return_counts=True)
        most = (counts.max() / counts).round()
        if most.max() == 1 or pool.traits.class_weight is not None or not pool.has_rare_class:
            return None
        return np.minimum(np.exp(2 * pool.surrogate.tilt).round(), most)[codes]

    def _calibrate(self) -> None:
        pool = self.pool
        if not (pool.is_guided and pool.can_judge) or pool.traits.ran_out:
            return
        # A kernel model calibrates without measuring.
        n = SAMPLE if pool.more_rows_are_free or pool.is_gaussian_process else _FEW_ROWS
        pool.trainee.calibrate_pool(pool.surrogate.watched[:n], pool.surrogate.chances[:, :n].T)

    def _with_pseudo_labels(self) -> tuple[Rows, NDArray, PseudoLabels]:
        """The surrogate's sample comes first and keeps its order, so the model can reuse work."""
        pool = self.pool
        surrogate, answered, answers = pool.surrogate, pool.rows, pool.y
        sample, decisions, classes = surrogate.watched[:SAMPLE], pool.decisions, np.unique(answers)
        places, y = surrogate.places(answered), classes[decisions[:, :SAMPLE].argmax(axis=0)]
        inside = (places >= 0) & (places < SAMPLE)
        y[places[inside]] = answers[inside]
        rows, y = np.concatenate([sample, answered[~inside]]), np.concatenate([y, answers[~inside]])
        self.pseudo_labelled = np.delete(sample, places[inside])

        # Each class's lead over the best of the others, squashed gently enough to keep the ranking.
        second, first = np.sort(decisions, axis=0)[-2:]
        gaps = decisions - np.where(decisions == first, second, first)
        soft = np.tanh(gaps / ((first - second).mean() + 1e-12)).T
        places, hard = surrogate.places(rows), np.where(y[:, None] == classes, 1.0, -1.0)
        targets = np.where(places[:, None] < 0, hard, soft[places])
        return rows, y, PseudoLabels(len(pool.labels), targets)
