"""Train the model: on the answers, and with what the surrogate has made of them."""

import numpy as np
from numpy.typing import NDArray

from qurious.active._inputs import Rows
from qurious.active._pool import Pool
from qurious.active._surrogate import SAMPLE
from qurious.models._pool import GuidedModel, Pseudo

_FEW_ROWS = 32  # to calibrate on, where each has a price


class Teacher:
    """Brings a pool's model up to date with its labels.

    Attributes:
        more_rows_are_free: whether the model may be run on rows that have no label.
        pseudo_labelled: the rows that had a pseudo-label in the last training.
        relevance: the weights of the columns that the model was last given.
    """

    def __init__(self, pool: Pool, more_rows_are_free: bool) -> None:
        self.pool, self.more_rows_are_free = pool, more_rows_are_free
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
        if pool.uses_pseudo_labels and pool.surrogate_leads:
            rows, y, pseudo = self._with_pseudo_labels()
        weights = None if pool.weights is None else pool.weights[rows]
        if model is None:
            pool.model.update_pool(
                rows, y, **({} if weights is None else {"sample_weight": weights})
            )
            return
        relevance = pool.surrogate.relevance if pool.can_judge else None
        if relevance is not self.relevance and not np.array_equal(relevance, self.relevance):  # type: ignore[arg-type]
            model.weigh_columns(relevance)
        self.relevance = relevance
        model.update_pool(rows, y, weights, pseudo)
        if pool.can_judge and not pool.traits.ran_out:
            self._calibrate(model)

    def _calibrate(self, model: GuidedModel) -> None:
        surrogate = self.pool.surrogate
        n = SAMPLE if self.more_rows_are_free else _FEW_ROWS
        rows, logits = surrogate.watched[:n], surrogate.unseen[:, :n]
        if self.pool.gaussian_process and not self.more_rows_are_free:
            # Its leave-one-out scores are known in closed form, so no other row need be run.
            rows, logits = surrogate.rows, surrogate.left_out
        model.calibrate_pool(rows, surrogate.record.chances(logits).T)

    def _with_pseudo_labels(self) -> tuple[Rows, NDArray, Pseudo]:
        """The surrogate's sample comes first and keeps its order, so the model can reuse work."""
        pool, surrogate = self.pool, self.pool.surrogate
        sample, decisions, classes = surrogate.watched[:SAMPLE], pool.decisions, np.unique(pool.y)
        guesses = classes[decisions[:, :SAMPLE].argmax(axis=0)]
        labels = dict(zip(sample.tolist(), guesses.tolist(), strict=True)) | pool.labels
        rows, y = np.array(list(labels)), np.array(list(labels.values()), classes.dtype)
        self.pseudo_labelled = sample[~np.isin(sample, pool.rows)]

        # Each class's lead over the best of the others, squashed gently enough to keep the ranking.
        second, first = np.sort(decisions, axis=0)[-2:]
        leads = decisions - np.where(decisions == first, second, first)
        soft = np.tanh(leads / ((first - second).mean() + 1e-12)).T
        places, hard = surrogate.places(rows), np.where(y[:, None] == classes, 1.0, -1.0)
        return rows, y, Pseudo(len(pool.labels), np.where(places[:, None] < 0, hard, soft[places]))
