"""The base of the kernel models, and what it can say of its trained kernel."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from qurious._blas import few_threads
from qurious.errors import InputError, check_index
from qurious.models.kernel._diagnosis import (
    DIAGNOSED_ROWS,
    Diagnosis,
    diagnose,
)
from qurious.models.kernel._local import LocalKernel
from qurious.models.kernel._lssvm import spread_out
from qurious.models.kernel._pool import KernelPool
from qurious.models.quantum import order_parameters


class KernelModel(KernelPool):
    """What `KernelClassifier` and `KernelRegressor` share: a least-squares fit over a kernel."""

    _training_state = ("_pool", "_solver", "_training_set", "_loo", "_support", "_simulated")

    def diagnose(self) -> Diagnosis:
        """Return a `Diagnosis`, which says how far the kernel is from a classical one.

        It is found on up to 100 of the training rows, by simulation where that is quick and
        otherwise from their readings, so it runs no circuit on the device.

        Raises
        ------
        InputError
            For a model that read `States` or `Shadows`, which encodes no columns.
        """
        check_is_fitted(self)
        if isinstance(self.kernel_, LocalKernel):
            raise InputError("This model compares measured observables, by a classical kernel.")
        some = spread_out(len(self.support_vectors_), DIAGNOSED_ROWS)
        readings = None if self.support_readings_ is None else self.support_readings_[some]
        with few_threads(len(some)):
            return diagnose(self.kernel_, self.support_vectors_[some], readings)

    def explain(self, n: int = 3) -> Any:
        """Name the observables that best account for each score, in a model of quantum rows.

        Parameters
        ----------
        n
            The number of observables for each class, or for the target of a regressor.

        Returns
        -------
        DataFrame
            `score` is a class, or "target". `share` is how much of that score's variance over the
            training states a parabola in the `observable` explains. `when` says whether the score
            is large where the observable is "high", "low", "extreme" or "middling". `weight` is
            how far the observable moves the kernel, from 0 to 1. The rank goes by share times
            weight.

        Raises
        ------
        InputError
            For a model that was trained on a table.
        """
        check_is_fitted(self)
        if not self._has_reader:
            raise InputError("Only a model that read States or Shadows has observables to name.")
        rows = self.support_vectors_
        scores = self._scores(rows, self._generator())
        titles = self.classes_.tolist() if hasattr(self, "classes_") else ["target"]
        points = self.kernel_.read(rows)[0][:, 0]
        return order_parameters(points, self.reader_.names_, scores, titles, check_index("n", n, 1))
