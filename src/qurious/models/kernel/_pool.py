"""A kernel model in the active loop, where what has been measured stays good between labels."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from qurious._blas import few_threads
from qurious.circuits import Circuit
from qurious.errors import InputError
from qurious.models._pool import PseudoLabels, check_pool, for_linear_model
from qurious.models._scaling import Scaler
from qurious.models.kernel._prediction import KernelPrediction
from qurious.models.kernel._shots import (
    scan,
)
from qurious.models.kernel._solver import Posterior
from qurious.models.kernel._training import Batch


@dataclass(eq=False, repr=False)
class KernelPool(KernelPrediction):
    """`_pool` holds each pool row's position in the kernel's readings.

    `_by_label` is as in `KernelConfig`. Without it, the whole pool's overlaps are surveyed at once.
    """

    _pool: NDArray | None = field(init=False, default=None)
    _by_label = True

    def weigh_columns(self, relevance: NDArray | None) -> None:
        """Rebuild the kernel with a weight for each column, unless the user chose its angles.

        The active loop calls this. The pool's rows are then measured again.
        """
        X = self.kernel_.readings.X[check_pool(self._pool)]
        chosen = isinstance(self.encoding, Circuit) or self.angle_scale or self.weights is not None
        relevance = for_linear_model(relevance) if self.kernel == "linear" else relevance
        scaled = isinstance(self.kernel_.encoding.scaler, Scaler)
        if not chosen and (self._has_reader or (scaled and self._can_afford_restart())):
            with self._spending():
                self._start_pool(X, relevance)

    def pool_posterior(self, rows: ArrayLike, others: ArrayLike = ()) -> Posterior:
        """Return the `Posterior` at these pool rows, with their covariance with the rows `others`.

        With m labels it takes about len(rows) m (m + len(others)) operations. No entry costs a
        circuit: on a sampled device a row is measured when it is first named, here or in
        `pool_proba`, and after that it is free.
        """
        places = self._scanned(np.append(rows, np.asarray(others, int)), refine=False)
        with self._spending(), few_threads(len(self.dual_coef_)):
            return self._solver.posterior(*np.split(places, [np.size(rows)]))

    def _start_pool(self, X: NDArray, relevance: NDArray | None = None) -> None:
        if self.align:
            raise InputError("align needs all its labels at once; use fit, or leave align out.")
        self._start(X, None, relevance=relevance, by_label=self._by_label)
        self._pool = self.kernel_.readings.locate(X)

    def _update_pool(
        self, rows: NDArray, y: NDArray, weights: NDArray, pseudo: PseudoLabels | None
    ) -> None:
        """Each new label takes one rank-one update."""
        places = check_pool(self._pool)[rows]
        with few_threads(len(y)):
            self._learn(Batch(places, y, weights, pooled=True, growing=True, pseudo=pseudo))
        self._publish_loo(self._loo)

    def _pool_scores(self, rows: ArrayLike) -> NDArray:
        places = self._scanned(rows, refine=True)
        with self._spending(), few_threads(len(self.dual_coef_)):
            return self._solver.scores(places)

    def _scanned(self, rows: ArrayLike, refine: bool) -> NDArray:
        check_is_fitted(self)
        places = check_pool(self._pool)[np.asarray(rows, int)]
        score = self._scorer(self.kernel_, self._support)
        with self._spending():
            scan(self.kernel_, places, score, self._needs_more_shots, refine)
        return places

    def _simulated_readings(self, places: NDArray) -> NDArray:
        if self._simulated is None or not np.array_equal(self._simulated[0], places):
            with self.kernel_.simulated() as simulation:
                self._simulated = places, simulation.read(self.kernel_.readings.X[places])[0]
                self.simulated_circuits_ += simulation.device.cost.circuits
        return self._simulated[1]
