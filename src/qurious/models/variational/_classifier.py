"""The variational quantum classifier."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious._blas import few_threads
from qurious.errors import InputError, check_choice
from qurious.models._classifier import QuantumClassifier, union_of_classes
from qurious.models._pool import PoolTraits, PseudoLabels
from qurious.models._weights import weigh_classes
from qurious.models.variational._bayes import posterior_of
from qurious.models.variational._model import VariationalModel
from qurious.models.variational._objective import GAINS


@dataclass(eq=False, repr=False)
class VariationalClassifier(VariationalModel, QuantumClassifier):
    r"""A classifier that trains the weights of a circuit.

    A row :math:`x` and the weights :math:`w` set the angles of the circuit :math:`U`. Each class
    has an observable :math:`O_c`, a trained scale :math:`a_c` and a trained offset :math:`b_c`, and
    the class with the highest score wins:

    .. math::

        s_c(x) = a_c \langle 0 | U^\dagger(x, w) \, O_c \, U(x, w) | 0 \rangle + b_c

    Parameters
    ----------
    circuit
        The circuit to train: a `Circuit` of your own, in which `feature(i)` is column i, or one of
        "reuploading", "angle", "zz", "heisenberg", "amplitude", "qcnn", "vqc" and "nevqc".
        The notes describe them.
    observable
        What is measured: a Pauli string, a dictionary from strings to coefficients, a
        `SparsePauliOp`, or a list with one for each class. With None, two classes share Z on qubit
        0, and more classes read Z on a qubit each, and then longer strings.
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
        "cross_entropy", or "squared_error" against -1 and 1 with no trained scale or offset. "auto"
        is the first, except for two classes with "vqc" or "nevqc".
    alpha
        How strongly the re-uploading weights and the read-out are pulled towards their start, like
        1 / C in logistic regression.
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
    class_weight
        "balanced", or a dictionary from classes to the weights of their rows.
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
    classes_
        The classes, in sorted order.
    curved_
        False if the re-uploading circuit kept to its linear boundary.
    loss_curve_
        The loss after each step.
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

    Notes
    -----
    **The named circuits.**

    - "reuploading" gives every column to every qubit, in each of three layers. It has a qubit for
      each class, from 4 to 10. Only the qubits that are read and their neighbours are run.
    - "angle" and "zz" encode one principal component on each qubit, and "heisenberg" one in each
      coupling of a chain. Trainable layers follow. Past 20 qubits there are two such layers, and
      the mean of Z over all the qubits is read.
    - "amplitude" takes the unscaled row, real or complex, as the state, and trainable layers
      follow. In "qcnn" a quantum convolutional network follows instead.
    - "vqc" and "nevqc" are the photonic circuits of Ding et al. They read a row of two columns as
      the vector (cos x, sin x). Other rows go to a form with more qubits, as principal components.
      "vqc" then reads a product over all its qubits, which fades towards 0 as they become many.

    **Linear first.** The re-uploading circuit starts where Z is nearly linear in the columns, with
    its later layers switched off. If that model gets more than 3% of the training rows wrong, it is
    cross-validated against one with all the layers, which is kept if it is clearly better. A device
    with shots tries that from 10%. "adam", "spsa", "natural" and "rotosolve" make no such trial.
    They train the later layers from the start where those have few weights, and otherwise only on
    the exact simulator, under a penalty.

    **The input scale of your own circuit.** Small angles give a nearly linear model, and large ones
    wrap round into noise. So `fit` tries twelve centres and spreads of the standardised columns, in
    short fits on a simulator, and counts them in `simulated_circuits_`. The active loop on an exact
    device chooses again whenever the labels have doubled. With fewer than 16 labels, or a circuit
    too large to simulate quickly, the features are centred on pi / 2, and a typical angle has a
    deviation of 0.8 radians.

    **Observables.** If Z on the first qubits would miss some columns, the default is the mean of Z
    over all the qubits that a column reaches. Where the scale and offset are trained, a weighted
    sum loses its constant and is normalised. With `train_coefficients`, three or more classes each
    get coefficients of their own.

    References
    ----------
    A. Pérez-Salinas et al., "Data re-uploading for a universal quantum classifier",
    arXiv:1907.02085.

    Ding et al., "Active learning on a programmable photonic quantum processor", arXiv:2208.02104.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(200, noise=0.05, factor=0.5, random_state=0)
    >>> model = VariationalClassifier(random_state=0).fit(X, y)
    >>> model.predict([[0.0, 0.1], [1.0, 0.0]]).tolist(), model.curved_
    ([1, 0], True)
    """

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Take ten small steps on one batch of rows. The first batch fixes the scaling.

        Parameters
        ----------
        X
            The rows, as an array or data frame of shape (n_rows, n_columns), or as `States` or
            `Shadows`.
        y
            The class of each row. A new class may turn up in any batch.
        classes
            Classes that are yet to come. Naming them all in the first batch gives each its own
            qubit.
        sample_weight
            A weight for each row. A weight of 2 is the same as a repeated row.

        Returns
        -------
        Self
            The model.

        Raises
        ------
        InputError
            If `class_weight` is "balanced", which one batch cannot judge.
        """
        if isinstance(self.class_weight, str):
            raise InputError(
                "partial_fit sees one batch, so it cannot balance the classes. "
                "Give class_weight as a dictionary."
            )
        return self._add(X, y, sample_weight, partial(self._admit, announced=classes))

    def calibrate_pool(self, rows: NDArray, chances: NDArray) -> None:
        """Match the model's confidence on these pool rows to `chances`, their likely classes.

        With shots, this waits until the labels have grown by half since the last time.
        """
        if self._memory.surrogate(self.curved_) or self._is_calibration_due():
            self._calibrate(self._pool_scores(rows), chances)

    def pool_traits(self) -> PoolTraits:
        """Return the `PoolTraits` that the active loop plans by."""
        return super().pool_traits()._replace(is_bayesian=self.pool_is_bayesian)

    def pool_proba(self, rows: ArrayLike) -> NDArray:
        """Return the class probabilities of these pool rows, given by their positions.

        What must be measured is charged to `cost_`. That is nothing once the circuit's Fourier
        surrogate is known.
        """
        if not self.pool_is_bayesian:
            return self._probabilities(self._pool_scores(rows))
        with self._spending(), few_threads():
            posterior = posterior_of(self._pool_objective(), self._memory, self.train_shots)
            chance = posterior.chance(self.ansatz_.scaler(self._pool[np.asarray(rows, int)]))
        return np.column_stack([1 - chance, chance])

    @property
    def pool_is_bayesian(self) -> bool:
        """Whether `pool_proba` is a posterior, which is useful with no labels at all.

        It then has two columns even before the second class has been met.
        """
        n_classes = len(getattr(self, "classes_", ()))
        return self._memory.pool is not None and self._options().infers(self.ansatz_, n_classes)

    def _update_pool(
        self, rows: NDArray, y: NDArray, weights: NDArray, pseudo: PseudoLabels | None
    ) -> None:
        """Train onwards on all the labelled rows, or afresh if they need another circuit."""
        X = self._pool[rows]
        classes, known = np.unique(y), getattr(self, "classes_", np.array([]))
        # Growing keeps what was learnt, which matters if the budget ends in this round.
        grows = len(known) and self.loss_ == "cross_entropy" and not self.ansatz_.observables
        if grows and set(known) < set(classes) and len(classes) <= self.circuit_.n_qubits:
            self._add_classes(classes, X, None)
        elif not np.array_equal(classes, known):
            self._start(len(classes), self._pool, None)
            self.classes_ = classes
        if pseudo is None:  # pseudo-labels were drawn with the classes' weights in mind already
            weights = weigh_classes(self.class_weight, y, weights)
        self._train(X, y, weights)

    def _admit(
        self, X: NDArray, y: NDArray, weights: NDArray, announced: ArrayLike | None = None
    ) -> NDArray:
        classes = np.unique(y) if announced is None else union_of_classes(y, announced)
        self._add_classes(classes, X, weights)
        return weigh_classes(self.class_weight, y, weights)

    def _add_classes(self, classes: NDArray, X: NDArray, sample_weight: NDArray | None) -> None:
        """Start, or make room for any class that is new."""
        if not hasattr(self, "classes_"):
            self._start(len(classes), X, sample_weight)
            self.classes_ = classes
            return
        classes, gain = union_of_classes(self.classes_, classes), GAINS[self.loss_]
        self._check_count(len(classes))
        if len(self.classes_) == 1:
            self.readout_ = self.ansatz_.readout(len(classes), gain)
        else:
            self.readout_ = self.readout_.grown(
                self.circuit_, np.isin(classes, self.classes_), gain, self.ansatz_.observables
            )
        self.classes_ = classes

    def _restart(self) -> None:
        super()._restart()
        self._n_when_calibrated = 0

    def _loss(self, n_scores: int) -> str:
        check_choice("loss", self.loss, ["auto", "cross_entropy", "squared_error"])
        if self.loss != "auto":
            return self.loss
        as_in_paper = self.circuit in ("vqc", "nevqc") and n_scores <= 2
        return "squared_error" if as_in_paper else "cross_entropy"

    def _targets(self, y: NDArray) -> NDArray:
        return np.searchsorted(self.classes_, y)

    def _logits(self, scores: NDArray) -> NDArray:
        # Under the squared error, 1 + score is twice the chance of the observable's +1 outcome.
        return scores if self.loss_ == "cross_entropy" else np.log(np.maximum(1 + scores, 1e-12))
