"""Train the model: on the answers, and with what the surrogate has made of them."""

import numpy as np
from numpy.typing import NDArray

from qurious.active._inputs import Rows
from qurious.active._pool import Pool
from qurious.active._surrogate import SAMPLE
from qurious.models import GuidedModel, PseudoLabels

_FEW_ROWS = 32  # to calibrate on, where each has a price


class Teacher:
    """Brings a pool's model up to date with its labels.

    Attributes:
        pseudo_labelled: the rows that had a pseudo-label in the last training.
        relevance: the weights of the columns that the model was last given.
    """

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.pseudo_labelled: Rows = pool.order[:0]
        self.relevance: NDArray | None = None

    def train(self) -> None:
        pool, model = self.pool, self.pool.guided
        pool.refresh()
        self.pseudo_labelled = pool.order[:0]
        if not pool.labels:
            pool.model.start_pool(pool.X)
            self.relevance = None
            return
        rows, y, pseudo = pool.rows, pool.y, None
        if pool.uses_pseudo_labels and pool.surrogate_teaches:
            rows, y, pseudo = self._with_pseudo_labels()
        weights = None if pool.weights is None else pool.weights[rows]
        if model is None:
            pool.model.update_pool(
                rows, y, **({} if weights is None else {"sample_weight": weights})
            )
            return
        if pseudo is None and pool.traits.class_weight is None and pool.has_rare_class:
            weights = self._tilt() * (1.0 if weights is None else weights)
        relevance = pool.surrogate.relevance if pool.can_judge else None
        if not np.array_equal(relevance, self.relevance):  # type: ignore[arg-type]
            model.weigh_columns(relevance)
        self.relevance = relevance
        model.update_pool(rows, y, weights, pseudo)
        if pool.can_judge and not pool.traits.ran_out:
            self._calibrate(model)

    def _tilt(self) -> NDArray:
        """A weight for each answer, which does for a rare class what its pseudo-labels would.

        Regularisation takes back much of a weight, so it is the square of the surrogate's tilt,
        but never more than would balance the answers.
        """
        _, codes, counts = np.unique(self.pool.y, return_inverse=True, return_counts=True)
        factors = np.minimum(np.exp(2 * self.pool.surrogate.tilt), counts.max() / counts)
        return factors.round()[codes]  # so they seldom change, and the model can reuse its work

    def _calibrate(self, model: GuidedModel) -> None:
        surrogate = self.pool.surrogate
        # A kernel model calibrates without measuring.
        n = SAMPLE if self.pool.more_rows_are_free or self.pool.gaussian_process else _FEW_ROWS
        rows, logits = surrogate.watched[:n], surrogate.unseen[:, :n]
        model.calibrate_pool(rows, surrogate.record.chances(logits).T)

    def _with_pseudo_labels(self) -> tuple[Rows, NDArray, PseudoLabels]:
        """The surrogate's sample comes first and keeps its order, so the model can reuse work."""
        pool, surrogate = self.pool, self.pool.surrogate
        sample, decisions, classes = surrogate.watched[:SAMPLE], pool.decisions, np.unique(pool.y)
        likeliest = classes[decisions[:, :SAMPLE].argmax(axis=0)]
        labels = dict(zip(sample.tolist(), likeliest.tolist(), strict=True)) | pool.labels
        rows, y = np.array(list(labels)), np.array(list(labels.values()), classes.dtype)
        self.pseudo_labelled = sample[~np.isin(sample, pool.rows)]

        # Each class's lead over the best of the others, squashed gently enough to keep the ranking.
        second, first = np.sort(decisions, axis=0)[-2:]
        gaps = decisions - np.where(decisions == first, second, first)
        soft = np.tanh(gaps / ((first - second).mean() + 1e-12)).T
        places, hard = surrogate.places(rows), np.where(y[:, None] == classes, 1.0, -1.0)
        targets = np.where(places[:, None] < 0, hard, soft[places])
        return rows, y, PseudoLabels(len(pool.labels), targets)
