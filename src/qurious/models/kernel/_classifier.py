"""The quantum kernel classifier."""

from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted

from qurious._blas import few_threads
from qurious.circuits import Circuit
from qurious.devices import Ledger
from qurious.engine import row_chunks
from qurious.errors import InputError, check_index, check_number
from qurious.models._classifier import QuantumClassifier
from qurious.models._pool import PseudoLabels, check_pool, for_linear_model
from qurious.models._scaling import Scaler
from qurious.models._weights import weigh_classes
from qurious.models.kernel._alignment import aligned
from qurious.models.kernel._build import equip, moved_to, plan_kernel, tuning_gram
from qurious.models.kernel._calibration import fit_sharpness
from qurious.models.kernel._design import KernelConfig
from qurious.models.kernel._kernel import SIMULATED_CIRCUITS, QuantumKernel
from qurious.models.kernel._landmarks import solve_on_landmarks, usual_landmarks
from qurious.models.kernel._lssvm import LEAST_GAMMA, Solution, spread_out
from qurious.models.kernel._probes import Overlaps
from qurious.models.kernel._shots import (
    measure_affordable,
    measure_again,
    measure_scores,
    scan,
    scorer,
)
from qurious.models.kernel._solver import IncrementalSolver, Posterior

_MOST_FULL_ROWS = 5000  # the whole matrix is then 200 MB, and its solve takes seconds
_ROUGH_LANDMARKS = 600  # enough to tell which rows are near a boundary


@dataclass(eq=False, repr=False)
class KernelClassifier(QuantumClassifier):
    """f_c(x) = b_c + sum_i alpha_ic k(x_i, x): a least-squares SVM over a quantum kernel.

    Parameters
    ----------
    kernel : "fidelity", "projected" or "linear"
    encoding : "angle", "zz", "amplitude" or a Circuit; "auto" is the first, but for complex rows
    n_qubits : the width of one register, which is all that a device needs at a time
    n_registers : None gives every column an angle, or as many as a sampled device can afford
    entangle : False gives the entanglement-free control
    scale : False hands the columns to the circuit as they are
    angle_scale : radians for one standard deviation; None chooses it from the unlabelled rows
    gamma : one over the ridge; None chooses it by leave-one-out
    weights, align : the encoding's weights (ones by default), and steps of alignment to train them
    method : how a sampled device measures fidelities: "tomography", "overlap" or "auto"
    n_landmarks : rows that stand for the rest; None uses them past 5,000 rows, and for overlaps
    train_shots : the first round's shots for a circuit; None suits them to the encoding
    class_weight : "balanced", or a dictionary from classes to the weights of their rows
    device, budget : where circuits run, and hard limits on what training spends

    Attributes
    ----------
    kernel_ : the fitted `QuantumKernel`, which gives matrices when called
    loo_decision_ : `decision_function` of each training row, had it been left out, in the order
        given; NaN for a row that has no weight or that a budget left unmeasured
    simulated_circuits_ : those simulated for tuning and calibration, which `cost_` leaves out
    support_vectors_, dual_coef_, intercept_, gamma_, classes_, cost_, stop_reason_
    """

    kernel: str = "fidelity"
    _: KW_ONLY
    encoding: str | Circuit = "auto"
    n_qubits: int | None = None
    n_registers: int | None = None
    entangle: bool = True
    angle_scale: float | None = None
    gamma: float | None = None
    weights: ArrayLike | None = None
    align: int = 0
    method: str = "auto"
    n_landmarks: int | None = None
    train_shots: int | None = None
    _pool: NDArray | None = field(init=False, default=None)
    _training_set: tuple[NDArray, NDArray, NDArray] = field(init=False)
    _simulated: tuple[NDArray, NDArray] | None = field(init=False, default=None)
    _training_state = ("_pool", "_solver", "_training_set", "_loo", "_support", "_simulated")

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train afresh. A budget that is too small for all the rows leaves a model of some."""
        self._reset()
        return self._add(X, y, sample_weight, None)

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add rows, and measure only those. The first batch fixes the scaling and the encoding."""
        if not hasattr(self, "classes_"):
            self._reset()
        elif not hasattr(self, "_training_set"):
            raise InputError("A model file keeps no training labels; fit this model afresh.")
        return self._add(X, y, sample_weight, classes)

    def decision_function(self, X: ArrayLike) -> NDArray:
        """f_c(x) for each class; with two classes, only that of `classes_[1]`."""
        scores = self._checked_scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def weigh_columns(self, relevance: NDArray | None) -> None:
        """Fix the kernel anew, unless the user chose its angles. Rows are then measured again."""
        X = self.kernel_.readings.X[check_pool(self._pool)]
        chosen = isinstance(self.encoding, Circuit) or self.angle_scale or self.weights is not None
        relevance = for_linear_model(relevance) if self.kernel == "linear" else relevance
        scaled = isinstance(self.kernel_.encoding.scaler, Scaler)
        if scaled and not chosen and self._can_afford_restart():
            with self._spending():
                self._start(X, None, relevance=relevance)
            self._pool = self.kernel_.readings.locate(X)

    def calibrate_pool(self, rows: NDArray, chances: NDArray) -> None:
        """Rows that were trained on count by their leave-one-out scores, as new rows would.

        The others are simulated and not measured, so a register too wide for that is left as it is.
        """
        kernel, trained = self.kernel_, self._training_set[0]
        some = row_chunks(len(rows), kernel.row_bytes)[0]
        places = check_pool(self._pool)[rows[some]]
        scores = np.full((len(kernel.readings.X), len(self.classes_)), np.nan)
        if not np.isin(places, trained).all():
            if not kernel.can_be_simulated:
                return
            score = scorer(kernel, self._support, self.dual_coef_, self.intercept_)
            scores[places] = score(self._simulated_readings(places))
        scores[trained] = self._loo
        self._calibrate(scores[places], chances[some])

    def pool_proba(self, rows: ArrayLike) -> NDArray:
        """The probabilities of these pool rows. What has to be measured is charged to `cost_`."""
        places = self._scanned(rows, refine=True)
        with self._spending(), few_threads(len(self.dual_coef_)):
            return self._probabilities(self._solver.scores(places))

    def pool_posterior(self, rows: ArrayLike, others: ArrayLike = ()) -> Posterior:
        """The posterior at these pool rows, and their covariance with the pool rows `others`.

        With m labels it takes about len(rows) m (m + len(others)) operations. No entry costs a
        circuit: on a sampled device a row is measured when it is first named, here or in
        `pool_proba`, in a few circuits of a few shots, and after that it is free.
        """
        places = self._scanned(np.append(rows, np.asarray(others, int)), refine=False)
        with self._spending(), few_threads(len(self.dual_coef_)):
            return self._solver.posterior(*np.split(places, [np.size(rows)]))

    def _start_pool(self, X: NDArray) -> None:
        if self.align:
            raise InputError("align needs all its labels at once; use fit, or leave align out.")
        self._start(X, None)
        self._pool = self.kernel_.readings.locate(X)

    def _update_pool(
        self, rows: NDArray, y: NDArray, weights: NDArray, pseudo: PseudoLabels | None
    ) -> None:
        """Each new label takes one rank-one update."""
        places = check_pool(self._pool)[rows]
        with few_threads(len(y)):
            self._learn(places, y, weights, np.unique(y), True, pseudo=pseudo)

    def _simulated_readings(self, places: NDArray) -> NDArray:
        if self._simulated is None or not np.array_equal(self._simulated[0], places):
            with self.kernel_.simulated() as simulation:
                self._simulated = places, simulation.read(self.kernel_.readings.X[places])[0]
                self.simulated_circuits_ += simulation.device.cost.circuits
        return self._simulated[1]

    def _takes_complex_rows(self) -> bool:
        return not hasattr(self, "kernel_") or self.kernel_.encoding.is_complex

    def _check_rows(self, X: ArrayLike, reset: bool = False) -> NDArray:
        rows = super()._check_rows(X, reset)
        return rows if reset or not self._takes_complex_rows() else rows.astype(complex)

    def _start(
        self,
        X: NDArray,
        weights: NDArray | None,
        labels: NDArray | None = None,
        relevance: NDArray | None = None,
    ) -> None:
        if self.gamma is not None:
            check_number("gamma", self.gamma, least=LEAST_GAMMA)
        options = {**vars(self), "relevance": relevance}
        config = KernelConfig(**{each.name: options[each.name] for each in fields(KernelConfig)})
        with Ledger() as tuning:
            kernel = plan_kernel(config, X, weights, self._device, self.budget, self.seed_)
            if check_index("align", self.align) and labels is not None and weights is not None:
                targets, gram = _targets(labels, np.unique(labels)), partial(tuning_gram, config)
                kernel = aligned(kernel, X, targets, weights, self.align, gram)
        earlier = vars(self).get("simulated_circuits_", 0)
        self.simulated_circuits_ = earlier + int(tuning.other_costs.get(SIMULATED_CIRCUITS, 0))
        self.kernel_ = equip(kernel, config, X, self.budget)
        self._solver = IncrementalSolver(self.kernel_)
        self._simulated = None

    def _add(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, classes: ArrayLike | None
    ) -> Self:
        first = not hasattr(self, "classes_")
        rows, labels, weights = self._check_training_set(X, y, sample_weight, first)
        met = [labels, *([] if classes is None else [classes]), *([] if first else [self.classes_])]
        if len(met) > 1:
            unique_labels(*met)  # refuses a mix of text and numbers
        given = self._check_targets(np.asarray(y).ravel())
        n_labels = self.cost_.labels + len(given)
        with self._spending(n_labels), few_threads(n_labels):
            if first:
                self._start(rows, weights, labels)
            places = self.kernel_.readings.locate(rows)
            if not first:
                pairs = zip(self._training_set, (places, labels, weights), strict=True)
                places, labels, weights = map(np.concatenate, pairs)
            known = np.unique(np.concatenate(met))
            self._learn(places, labels, weights, known, pooled=False, growing=not first)
        self.loo_decision_ = self._in_given_order(self._check_rows(X), given)
        return self

    def _learn(
        self,
        rows: NDArray,
        labels: NDArray,
        weights: NDArray,
        classes: NDArray,
        pooled: bool,
        growing: bool = True,
        pseudo: PseudoLabels | None = None,
    ) -> None:
        kernel, all_targets = self.kernel_, pseudo.targets if pseudo else _targets(labels, classes)
        # Pseudo-labels were drawn with the classes' weights in mind already.
        weighed = weights if pseudo else weigh_classes(self.class_weight, labels, weights)
        kept, refused = measure_affordable(kernel, rows, all_targets)
        training = rows[kept], all_targets[kept], weighed[kept]
        if not (growing or refused or not kernel.is_noisy):
            # A rough solve is enough to tell which rows are near a boundary.
            most = _ROUGH_LANDMARKS if len(rows) > 2 * _ROUGH_LANDMARKS else len(rows)
            rough = self._solve(*training, min(most, self._n_support(len(rows))), growing)
            refused = not measure_again(kernel, rows, rough.loo)
        n_kept = len(training[0])
        solution = self._solve(*training, n_kept if pooled else self._n_support(n_kept), growing)
        self.dual_coef_, self.intercept_, self.classes_ = solution.alpha, solution.offset, classes
        self.sharpness_ = 1.0 if pseudo else fit_sharpness(solution.loo, *training[1:])
        self.stop_reason_ = "budget" if refused else "solved"
        loo = np.full(all_targets.shape, np.nan)
        loo[kept] = solution.loo
        self.loo_decision_ = loo[:, 1] if len(classes) == 2 else loo
        self._training_set, self._loo = (rows, labels, weights), loo

    def _n_support(self, n_rows: int) -> int:
        most = usual_landmarks(n_rows) if n_rows > _MOST_FULL_ROWS else n_rows
        # Where overlaps are measured, the user's landmarks have gone into the kernel already.
        return most if isinstance(self.kernel_.probe, Overlaps) else self.n_landmarks or most

    def _solve(
        self, rows: NDArray, targets: NDArray, weights: NDArray, most: int, growing: bool
    ) -> Solution:
        """Past `most` rows, that many stand for the rest."""
        kernel, n = self.kernel_, len(rows)
        if most >= n:
            solution = self._solver.solve(rows, targets, weights, self.gamma, growing)
            self._support, self.gamma_ = self._solver.support, self._solver.gamma
        else:
            every, rows = rows, rows[spread_out(n, most)]
            self._support = kernel.embedded(rows)
            solution, self.gamma_ = solve_on_landmarks(
                kernel, every, self._support, targets, weights, self.gamma
            )
        self.support_vectors_ = kernel.readings.X[rows]
        self.support_readings_ = None if kernel.probe is None else kernel.readings.values[rows]
        return solution

    def _in_given_order(self, X: NDArray, labels: NDArray) -> NDArray:
        """Training merges and sorts its rows; find each of the user's among them."""
        rows, trained_on, _ = self._training_set
        pairs = zip(rows.tolist(), trained_on.tolist(), strict=True)
        places = {pair: i for i, pair in enumerate(pairs)}
        asked = zip(self.kernel_.readings.find(X), labels.tolist(), strict=True)
        found = np.array([places.get(pair, -1) for pair in asked])
        loo = self.loo_decision_[found]
        loo[found < 0] = np.nan
        return loo

    def _scanned(self, rows: ArrayLike, refine: bool) -> NDArray:
        check_is_fitted(self)
        places = check_pool(self._pool)[np.asarray(rows, int)]
        score = scorer(self.kernel_, self._support, self.dual_coef_, self.intercept_)
        with self._spending():
            scan(self.kernel_, places, score, refine)
        return places

    def _scores(self, X: NDArray, rng: np.random.Generator) -> NDArray:
        kernel = self.kernel_
        if self._device.capabilities.sampler and not kernel.is_noisy:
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
        score = scorer(kernel, support, self.dual_coef_, self.intercept_)
        with few_threads(len(X)):
            return measure_scores(kernel, X, score, rng)

    def _logits(self, scores: NDArray) -> NDArray:
        return self.sharpness_ * scores


def quantum_kernel(X: ArrayLike, kernel: str = "fidelity", **options: Any) -> QuantumKernel:
    """The kernel that `KernelClassifier(kernel, **options)` would fit to these unlabelled rows."""
    model = KernelClassifier(kernel, **options)
    model.start_pool(X)
    return model.kernel_


def _targets(labels: NDArray, classes: NDArray) -> NDArray:
    """One machine for each class against the rest."""
    return np.where(labels[:, None] == classes, 1.0, -1.0)
