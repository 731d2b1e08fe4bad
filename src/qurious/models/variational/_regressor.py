"""The variational quantum regressor."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.errors import check_choice
from qurious.models._evidence import Trend, standard_scale
from qurious.models._pool import PseudoLabels
from qurious.models._regressor import QuantumRegressor
from qurious.models.variational._model import VariationalModel
from qurious.models.variational._objective import LEAST_SQUARES, Objective

# Of the target's variance. A smaller noise would leave the weights with no prior to speak of.
_LEAST_NOISE = 1e-4


@dataclass(eq=False, repr=False)
class VariationalRegressor(VariationalModel, QuantumRegressor):
    r"""A regressor that trains the weights of a circuit.

    A row :math:`x` and the weights :math:`w` set the angles of the circuit :math:`U`. The weights,
    the scale :math:`a` and the offset :math:`b` minimise the squared error of

    .. math::

        f(x) = a \langle 0 | U^\dagger(x, w) \, O \, U(x, w) | 0 \rangle + b

    Parameters
    ----------
    circuit
        The circuit to train: a `Circuit` of your own, in which `feature(i)` is column i, or one of
        "reuploading", "angle", "zz", "heisenberg", "amplitude", "qcnn", "vqc" and "nevqc".
        `VariationalClassifier` describes them.
    observable
        What is measured: a Pauli string, a dictionary from strings to coefficients, or a
        `SparsePauliOp`. None reads Z on qubit 0.
    train_coefficients
        Whether the observable's coefficients are trained too, as the last entries of `weights_`.
    initial_weights
        Where training starts, in place of random draws. If they were trained on unscaled rows, give
        `scale=False` too.
    n_qubits
        The width of a named circuit, up to 1,000. The default suits the data and the device.
    n_layers
        The trainable layers of a named circuit, up to 1,000. The default suits its width.
    entangle
        False leaves out the entangling gates, as a control.
    scale
        Whether the columns are scaled, as `Scaler` describes. False hands them over as they are.
    loss
        "auto" or "squared_error", which are the same here.
    alpha
        How strongly the re-uploading weights are pulled towards a linear function, relative to the
        noise in the targets.
    optimizer
        "lbfgs", "natural" (the natural gradient), "rotosolve", "adam" or "spsa". "auto" chooses to
        suit the circuit and the device.
    max_iter
        The most steps of the optimiser. The default suits the optimiser and the device.
    tol
        Training without noise stops once a step lowers the loss by less than this. Adam stops once
        no derivative is larger.
    learning_rate
        The size of the steps of "adam" and "spsa".
    batch_size
        The rows that each step measures. The default suits the device.
    train_shots
        The shots for each circuit in training. The default suits the optimiser.
    robust
        Whether a target counts less if it is far from what the other rows foretell.
    device
        Where circuits run. None is the exact `Simulator`.
    budget
        Hard limits on what training spends. A spent budget ends training with the best model so
        far.
    warm_start
        Whether `fit` continues from the last fit. `cost_` then keeps adding up.
    callback
        A function that is called with the model after every step. If it returns True, training
        stops.
    reader
        A `PauliReader`, whose options say how `States` or `Shadows` are read.
    random_state
        The seed of the starting weights and the shots.

    Attributes
    ----------
    rmse_
        The root-mean-square error to expect, from a classical fit of the same rows.
    target_mean_, target_scale_
        The circuit is fitted to (target - `target_mean_`) / `target_scale_`.
    loss_curve_
        The mean squared error in those units, plus the penalty, after each step.
    circuit_
        The circuit that was trained.
    weights_
        Its trained weights.
    observables_
        What is measured, as a dictionary of coefficients for each observable.
    readout_
        The `Readout`, which holds the trained scales and offsets.
    cost_
        The `Cost` of training. Predictions add to the device's `cost` alone.
    simulated_circuits_
        The circuits that were simulated in place of the device, which `cost_` leaves out.
    n_iter_
        The steps that were taken.
    stop_reason_
        Why training ended: "converged", "max_iter", "budget" or "callback".

    Examples
    --------
    >>> X = np.linspace(0, 6, 40)[:, None]
    >>> model = VariationalRegressor(random_state=0).fit(X, np.sin(X[:, 0]))
    >>> print(model.predict([[1.0]]).round(1))
    [0.8]
    """

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Take ten small steps on one batch. The first fixes the scaling, of the target too.

        Parameters
        ----------
        X
            The rows, as an array or data frame of shape (n_rows, n_columns), or as `States` or
            `Shadows`.
        y
            The target of each row.
        sample_weight
            A weight for each row. A weight of 2 is the same as a repeated row.

        Returns
        -------
        Self
            The model.
        """
        return self._add(X, y, sample_weight, self._admit)

    def _update_pool(
        self, rows: NDArray, y: NDArray, weights: NDArray, pseudo: PseudoLabels | None
    ) -> None:
        """Train onwards on all the labelled rows. The loop has dealt with outliers already."""
        X = self._pool[rows]
        if not self.__sklearn_is_fitted__():
            self._start(1, self._pool, None)
        self._set_scale(y, weights, self._trend(X, y, weights, robust=False))
        self._train(X, y, weights)

    def _admit(self, X: NDArray, y: NDArray, weights: NDArray) -> NDArray:
        trend = self._trend(X, y, weights, self.robust)
        if not self.__sklearn_is_fitted__():
            if isinstance(self.circuit, str) and self.scale and not self._takes_complex_rows():
                self._memory.relevance = trend.relevance
            self._start(1, X, weights)
        if not vars(self).get("target_scale_"):  # a batch of equal targets shows no scale
            self._set_scale(y, weights * trend.trust, trend)
        return weights * trend.trust

    def _start(self, n_scores: int, X: NDArray, sample_weight: NDArray | None) -> None:
        super()._start(n_scores, X, sample_weight)
        self.curved_ = True  # the prior keeps it linear unless the targets ask for more

    def _set_scale(self, y: NDArray, weights: NDArray, trend: Trend) -> None:
        self.target_mean_, self.target_scale_ = standard_scale(y, weights)
        self.rmse_ = float(np.sqrt(np.average(trend.errors**2, weights=weights)))

    def _loss(self, n_scores: int) -> str:
        check_choice("loss", self.loss, ["auto", "squared_error"])
        return LEAST_SQUARES

    def _targets(self, y: NDArray) -> NDArray:
        return (y - self.target_mean_) / (self.target_scale_ or 1)

    def _objective(self, X: NDArray, y: NDArray, weights: NDArray, alpha: float) -> Objective:
        noise = max((self.rmse_ / (self.target_scale_ or 1)) ** 2, _LEAST_NOISE)
        return replace(super()._objective(X, y, weights, alpha), noise=noise)
