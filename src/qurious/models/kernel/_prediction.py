"""Score new rows with a trained kernel model, on whichever device it has now."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qurious._blas import few_threads
from qurious.models.kernel._build import moved_to
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._local import LocalKernel
from qurious.models.kernel._shots import (
    Scorer,
    measure_scores,
    scorer,
)
from qurious.models.kernel._training import KernelTraining
from qurious.models.quantum import Guide


class KernelPrediction(KernelTraining):
    """Measures new rows, with more shots for those whose score is uncertain."""

    def _scores(self, X: NDArray, rng: np.random.Generator) -> NDArray:
        return self._measured(X, self._scorer, rng)

    def _scorer(self, kernel: QuantumKernel, support: NDArray) -> Scorer:
        return scorer(kernel, support, self.dual_coef_, self.intercept_)

    @property
    def _is_moved(self) -> bool:
        """Whether the model was trained on exact values, and now has to predict from samples."""
        return self._device.capabilities.sampler is not None and not self.kernel_.is_noisy

    def _measured(
        self,
        X: NDArray,
        scorer_for: Callable[[QuantumKernel, NDArray], Scorer],
        rng: np.random.Generator,
        with_noise: bool = False,
    ) -> NDArray:
        """Measure new rows on the present device. `scorer_for` takes its kernel and support."""
        kernel = self.kernel_
        if self._is_moved:
            kernel, support = moved_to(self._device, kernel, self.support_vectors_)
        else:
            if self._device is not kernel.device:
                kernel = replace(kernel, device=self._device)
            if not hasattr(self, "_support"):
                readings = self.support_readings_
                if readings is None:  # a model file leaves out states, which training has paid for
                    with kernel.simulated() as simulation:
                        readings = simulation.read(self.support_vectors_)[0]
                self._support = kernel.embed(readings)
            support = self._support
        score = scorer_for(kernel, support)
        with few_threads(len(X)):
            return measure_scores(kernel, X, score, self._needs_more_shots, rng, with_noise)

    def _guide(self, rng: np.random.Generator) -> Guide:
        def is_uncertain(values: NDArray, draws: NDArray) -> NDArray:
            scores, *moved = (self._scores(self._table(each), rng) for each in (values, *draws))
            return self._needs_more_shots(scores, np.std(moved, axis=0))

        assert isinstance(self.kernel_, LocalKernel)
        return Guide(self.kernel_.scales**2, is_uncertain)
