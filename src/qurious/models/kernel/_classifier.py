"""The quantum kernel classifier."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import unique_labels

from qurious.engine import row_chunks
from qurious.models._classifier import QuantumClassifier, union_of_classes
from qurious.models._pool import check_pool
from qurious.models._weights import weigh_classes
from qurious.models.kernel._calibration import fit_sharpness
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._lssvm import FOR_CLASSES
from qurious.models.kernel._model import KernelModel
from qurious.models.kernel._shots import measure_again
from qurious.models.kernel._training import Batch

_ROUGH_LANDMARKS = 600  # enough to tell which rows are near a boundary


@dataclass(eq=False, repr=False)
class KernelClassifier(KernelModel, QuantumClassifier):
    r"""A least-squares support vector machine over a quantum kernel.

    Each class has a score, fitted to +1 for its own rows and to -1 for the rest:

    .. math:: f_c(x) = b_c + \sum_i \alpha_{ic} \, k(x_i, x)

    The highest score gives the class. Probabilities are a softmax of the scores, with one factor
    that is fitted to their leave-one-out values. The model takes raw rows of any width, and
    chooses its own angle scale and regularisation.

    Parameters
    ----------
    kernel
        "fidelity" is the squared overlap of two rows' states. "projected" is a Gaussian of the
        distances between the states of single qubits. "linear" is the dot product, read from
        amplitude encodings. "shadow" is the shadow kernel, for `States` or `Shadows`. "auto" is
        "fidelity" for a table; for quantum rows it is a Gaussian kernel of local observables.
    encoding
        The circuit that turns a row into a state. "angle" is ry(x / 2) on each qubit, cz on pairs
        of qubits, and ry(x / 2) again. "zz" is Qiskit's `zz_feature_map` with
        `entanglement="pairwise"`. "heisenberg" evolves a chain of spins whose couplings are the
        columns. "amplitude" loads the unscaled row as the state. In a `Circuit` of your own,
        `feature(i)` is a scaled column. "auto" is "angle", or "amplitude" for complex rows.
    n_qubits
        The width of one register, which is all that a device runs at a time, up to 1,000. A wider
        row is shared among several registers, and columns are repeated to fill a wide register.
        By default it is 4, or up to 8 where a sampled device can read the qubits side by side.
    n_layers
        The repetitions of "zz", or the Trotter steps of "heisenberg". The default is one.
    n_registers
        The copies of the circuit that share a row. With fewer than the columns need, they take
        principal components. By default every column gets an angle, but on a sampled device a
        wide table is cut to the components that hold at least 80% of its variance.
    entangle
        False leaves the cz gates out of "angle", as an entanglement-free control.
    scale
        False hands the columns to the circuit as they are, and does not repeat them.
    angle_scale
        The radians for one standard deviation of a column. By default it is chosen from the
        unlabelled rows, so that typical pairs have a fidelity near 0.3, or less if sampled.
    gamma
        One over the ridge penalty. By default it is chosen by leave-one-out.
    weights
        The encoding's weights, for one register or for each. They are ones by default.
    align
        The steps of kernel-target alignment with which to train `weights`.
    method
        How a sampled device measures fidelities. "tomography" reads each group of entangled
        qubits in a few bases, and suits groups of up to four. "overlap" compares each row with
        some landmark rows, and suits any circuit. "auto" is the first if the circuit entangles
        pairs at most.
    n_landmarks
        The rows that stand for the rest. With overlaps, as many as there are rows measures each
        pair once. Otherwise the default is to use landmarks only past 5,000 rows, where they make
        the time grow in step with the rows. Every label is still used.
    train_shots
        The shots for a circuit of a training row. By default they suit the encoding, up to the
        device's own number.
    class_weight
        "balanced", or a dictionary from classes to the weights of their rows.
    reader
        A `PauliReader`, whose options say how `States` or `Shadows` are read.
    device
        Where circuits run. The default is the exact simulator.
    budget
        Hard limits on what training spends.
    random_state
        Seeds the shots.

    Attributes
    ----------
    classes_
        The classes, in the order of the scores and probabilities.
    kernel_
        The fitted `QuantumKernel`, which gives matrices when called.
    support_vectors_, dual_coef_, intercept_, gamma_
        The rows, coefficients and intercepts of the equation, and the gamma that was used.
    loo_decision_
        `decision_function` of each training row, had it been left out, in the order given. It is
        NaN for a row that has no weight, or that a budget left unmeasured.
    cost_
        What training spent.
    stop_reason_
        "solved", or "budget" if a budget took shots or rows away.
    simulated_circuits_
        The circuits that were simulated for tuning and calibration, which `cost_` leaves out.
    concentration_
        The text of the `ConcentrationWarning` that training gave, or "". On a sampled device it
        means that half of the variation among the entries is shot noise. On an exact one, it
        means that a typical row's fidelity with its nearest neighbour is under 0.001.

    Notes
    -----
    Tuning the angle scale, the projected kernel's bandwidth and the weights takes trial matrices,
    which are simulated. A register of over 20 qubits that is slow to simulate is tuned on the
    device instead, and charged. Alignment then takes noisier steps, so it needs more of them, and
    each search ends once it has spent a quarter of what a budget had left.

    A model that was trained exactly can predict on a sampled device after `set_params`, if
    tomography suits its encoding.

    References
    ----------
    Havlíček et al., arXiv:1804.11326, for the fidelity kernel. Huang et al., arXiv:2011.01938, for
    the projected kernel, and arXiv:2106.12627, for the shadow kernel.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> KernelClassifier().fit(X, y).predict(X[[0, 60, 120]])
    array([0, 1, 2])
    """

    _gamma_search = FOR_CLASSES

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add labelled rows, measure only those, and return the model.

        The first batch fixes the scaling and the encoding. `classes` may announce classes that
        have no rows yet.
        """
        self._resume()
        return self._add(X, y, sample_weight, partial(self._learn, announced=classes))

    def decision_function(self, X: ArrayLike) -> NDArray:
        """Return each row's score for each class; with two classes, only that of `classes_[1]`."""
        scores = self._checked_scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def calibrate_pool(self, rows: NDArray, chances: NDArray) -> None:
        """Make the probabilities of these pool rows as sure as `chances`, for the active loop.

        Rows that were trained on count by their leave-one-out scores, as new rows would. The
        others are simulated and not measured, so a register too wide for that is left as it is.
        """
        kernel, trained = self.kernel_, self._training_set[0]
        some = row_chunks(len(rows), kernel.row_bytes)[0]
        places = check_pool(self._pool)[rows[some]]
        scores = np.full((len(kernel.readings.X), len(self.classes_)), np.nan)
        if not np.isin(places, trained).all():
            if not kernel.can_be_simulated:
                return
            scores[places] = self._scorer(kernel, self._support)(self._simulated_readings(places))
        scores[trained] = self._loo
        self._calibrate(scores[places], chances[some])

    def pool_proba(self, rows: ArrayLike) -> NDArray:
        """Return the probabilities of these pool rows. What is measured is charged to `cost_`."""
        return self._probabilities(self._pool_scores(rows))

    def _check_training_set(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, reset: bool
    ) -> tuple[NDArray, NDArray, NDArray]:
        rows, labels, weights = super()._check_training_set(X, y, sample_weight, reset)
        if not reset:
            unique_labels(labels, self.classes_)  # refuses a mix of text and numbers
        return rows, labels, weights

    def _targets(self, y: NDArray) -> NDArray:
        return _one_against_rest(y, np.unique(y))

    def _learn(self, batch: Batch, announced: ArrayLike | None = None) -> None:
        classes = np.unique(batch.y)
        if announced is not None:
            classes = union_of_classes(classes, announced)
        if batch.growing and not batch.pooled:
            classes = np.union1d(classes, self.classes_)
        if batch.pseudo:  # they were drawn with the classes' weights in mind already
            self._fit_targets(batch, batch.pseudo.targets, batch.weights)
            self.classes_, self.sharpness_ = classes, 1.0
            return
        targets = _one_against_rest(batch.y, classes)
        weights = weigh_classes(self.class_weight, batch.y, batch.weights)
        kept = self._fit_targets(batch, targets, weights)
        self.classes_ = classes
        self.sharpness_ = fit_sharpness(self._loo[kept], targets[kept], weights[kept])

    def _measure_again(self, rows: NDArray, targets: NDArray, weights: NDArray) -> bool:
        # A rough solve is enough to tell which rows are near a boundary.
        most = _ROUGH_LANDMARKS if len(rows) > 2 * _ROUGH_LANDMARKS else len(rows)
        rough = self._solve(rows, targets, weights, min(most, self._n_support(len(rows))), False)
        return measure_again(self.kernel_, rows, rough.loo)

    def _publish_loo(self, scores: NDArray) -> None:
        self.loo_decision_ = scores[:, 1] if scores.shape[1] == 2 else scores

    def _logits(self, scores: NDArray) -> NDArray:
        return self.sharpness_ * scores


def quantum_kernel(X: ArrayLike, kernel: str = "auto", **options: Any) -> QuantumKernel:
    """Build a quantum kernel from unlabelled rows, for use outside `KernelClassifier`.

    Parameters
    ----------
    X
        The rows from which the scaling and the circuit are fixed.
    kernel
        The kind of kernel, as for `KernelClassifier`.
    **options
        Any other parameter of `KernelClassifier`, such as `encoding` or `device`.

    Returns
    -------
    QuantumKernel
        Call it for a kernel matrix, or pass it to scikit-learn's `SVC` as `kernel`.

    Examples
    --------
    >>> X = [[0.0], [np.pi / 2]]
    >>> quantum_kernel(X, scale=False, n_qubits=1)(X).round(2)
    array([[1. , 0.5],
           [0.5, 1. ]])
    """
    model = KernelClassifier(kernel, **options)
    model._by_label = False  # every row's entries will be wanted
    model.start_pool(X)
    return model.kernel_


def _one_against_rest(labels: NDArray, classes: NDArray) -> NDArray:
    return np.where(labels[:, None] == classes, 1.0, -1.0)
