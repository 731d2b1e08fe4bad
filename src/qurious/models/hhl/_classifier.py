"""The least-squares support vector machine that a circuit solves."""

import warnings
from dataclasses import KW_ONLY, dataclass, field
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from qurious._blas import few_threads
from qurious.circuits import expand_loads
from qurious.devices import Request
from qurious.errors import check_index, check_number
from qurious.measurement import affordable_shots
from qurious.models._classifier import QuantumClassifier
from qurious.models._pool import PseudoLabels, check_pool, for_linear_model
from qurious.models._weights import weigh_classes
from qurious.models.hhl._decisions import (
    LOG_ODDS,
    DecisionValues,
    ShotPlan,
    class_scores,
    measure_together,
    shot_schedule,
)
from qurious.models.hhl._limits import check_classes, check_density, check_memory
from qurious.models.hhl._solver import check_clock
from qurious.models.hhl._system import PairSystem

# Choosing a question needs only to know which rows are near the boundary.
_POOL_PRECISION = 0.2
# A step of training takes this much of a budget at most, so that one lasts for many labels.
_BUDGET_SHARE = 0.03
# A smaller squared error would make a model very sure, on the word of one noisy measurement.
_LEAST_ERROR = 0.1


@dataclass(frozen=True)
class HHLResources:
    """What one prediction takes. It runs a circuit for each pair of classes.

    `qubits` and `gates` are of the largest circuit, where a dense or many-controlled gate counts
    as one. The shots are for all circuits: for a clear row, and for one that stays uncertain.
    """

    circuits: int
    qubits: int
    gates: int
    least_shots: int
    most_shots: int


@dataclass(eq=False, repr=False)
class HHLClassifier(QuantumClassifier):
    """f(x) = b + sum_i alpha_i x_i . x, where the HHL circuit finds (b, alpha) for each query.

    Each pair of classes has a least-squares SVM of its own. Its matrix exponentials are computed
    classically; its solution exists only as a quantum state.

    Parameters
    ----------
    n_clock_qubits : the size of phase estimation's register; None takes what gamma needs
    gamma : larger fits the rows more closely, and needs a finer clock and more shots;
        None is 16 over the norm of the centred kernel, or less for a clock of under 6 qubits
    scale : False leaves the columns as they are
    precision : with shots, the standard error to which an uncertain decision value is measured
    shots : a fixed number for each circuit and row, instead of what `precision` needs
    memory_gib : the most that the circuits may take, which sets the limit on rows
    class_weight : "balanced", or a dictionary from classes to the weights of their rows
    device, budget : where circuits run, and hard limits on what training spends

    Attributes
    ----------
    scaler_, systems_, success_probabilities_, success_probability_, resources_, classes_, cost_
    """

    n_clock_qubits: int | None = None
    _: KW_ONLY
    gamma: float | None = None
    precision: float = 0.05
    shots: int | None = None
    memory_gib: float = 2.0
    _pool: DecisionValues | None = field(init=False, default=None)
    _training_state = ("_pool", "_pool_rows")
    _suits_pseudo_labels = False  # each row widens the circuit

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Pose the systems, and measure how often each one's inversion succeeds."""
        self._reset()
        rows, labels, weights = self._check_training_set(X, y, sample_weight, reset=True)
        self._scale_columns(rows, weights)
        with self._spending(len(np.asarray(y))), few_threads(len(rows)):
            weights = weigh_classes(self.class_weight, labels, weights)
            self._pose(self.scaler_(rows), labels, weights)
            self._measure_success()
        if self.systems_:
            # For normal classes, a least-squares value f with the error e has log odds of 2 f / e.
            errors = map(PairSystem.squared_error, self.systems_, self.success_probabilities_)
            error = sum(min(max(each, _LEAST_ERROR), 1) for each in errors) / len(self.systems_)
            self.temperature_ = LOG_ODDS * error / 2
        return self

    def weigh_columns(self, relevance: NDArray | None) -> None:
        """Scale the pool anew. What has been measured of it no longer holds."""
        if self._pool is None or (self.scale and self._can_afford_restart()):
            self._scale_columns(self._pool_rows, None, for_linear_model(relevance))
            self._pool = DecisionValues(self.scaler_(self._pool_rows), 0)
            self.__dict__.pop("systems_", None)
            self._n_when_calibrated = 0

    def calibrate_pool(self, rows: NDArray, chances: NDArray) -> None:
        """Measure these rows, unless that costs shots and was done lately."""
        if self._is_calibration_due():
            self._pool_scores(rows)
            pool = check_pool(self._pool)
            pairs = zip(self.systems_, pool.values[rows].T, strict=True)
            values = np.column_stack(
                [system.left_out(pool.X[rows], each) for system, each in pairs]
            )
            self._calibrate(class_scores(values, len(self.classes_)), chances)

    def pool_proba(self, rows: ArrayLike) -> NDArray:
        """Measure what is not yet known of these pool rows, and charge it to `cost_`."""
        check_is_fitted(self)
        return self._probabilities(self._pool_scores(rows))

    def exact_decision_function(self, X: ArrayLike) -> NDArray:
        """`decision_function` by a classical solve, to compare with. No prediction uses it."""
        check_is_fitted(self)
        rows = self.scaler_(self._check_rows(X))
        values = np.empty((len(rows), len(self.systems_)))
        for pair, system in enumerate(self.systems_):
            solution = np.linalg.solve(system.matrix, system.right_side)
            values[:, pair] = system.queries(rows) @ solution
        return values[:, 0] if len(self.classes_) == 2 else class_scores(values, len(self.classes_))

    @property
    def success_probability_(self) -> float:
        """The chance that the inversion succeeds, for the pair of classes where it is least."""
        return float(self.success_probabilities_.min(initial=1))

    @property
    def resources_(self) -> HHLResources:
        circuits = [expand_loads(s.circuit, s.features(s.rows[:1]))[0] for s in self.systems_]
        schedules = self._plan(self.precision).schedules
        return HHLResources(
            circuits=len(circuits),
            qubits=max((circuit.n_qubits for circuit in circuits), default=0),
            gates=max((sum(not g.post_selects for g in c.gates) for c in circuits), default=0),
            least_shots=sum(schedule[0] for schedule in schedules),
            most_shots=sum(map(sum, schedules)),
        )

    def _start_pool(self, X: NDArray) -> None:
        self._pool_rows = X
        self.weigh_columns(None)

    def _update_pool(
        self, rows: NDArray, y: NDArray, weights: NDArray, pseudo: PseudoLabels | None
    ) -> None:
        """Pose the systems anew. A pair of classes with no new label keeps all its readings."""
        pool, order = check_pool(self._pool), np.argsort(rows)
        weights = weights if pseudo else weigh_classes(self.class_weight, y, weights)
        with few_threads(len(rows)):
            kept = self._pose(pool.X[rows[order]], y[order], weights[order])
            self._pool = pool.rearranged(len(self.systems_), kept)
            self._measure_success()

    def _scores(self, X: NDArray, rng: np.random.Generator) -> NDArray:
        readings = DecisionValues(self.scaler_(X), len(self.systems_))
        return readings.measure(self._plan(self.precision), np.arange(len(X)), rng)

    def _logits(self, scores: NDArray) -> NDArray:
        return LOG_ODDS * scores

    def _pool_scores(self, rows: ArrayLike) -> NDArray:
        plan = self._plan(max(self.precision, _POOL_PRECISION), _BUDGET_SHARE)
        with self._spending():
            return check_pool(self._pool).measure(plan, np.asarray(rows, int), self._generator())

    def _plan(self, precision: float, share: float | None = None) -> ShotPlan:
        schedules = [shot_schedule(system, precision, self.shots) for system in self.systems_]
        return ShotPlan(self._device, self.systems_, schedules, len(self.classes_), share)

    def _reset(self) -> None:
        super()._reset()
        check_clock(self.n_clock_qubits)
        if self.shots is not None:
            check_index("shots", self.shots, least=1)
        if self.gamma is not None:
            check_number("gamma", self.gamma, least=1e-30)
        check_number("precision", self.precision, least=1e-6)
        check_number("memory_gib", self.memory_gib, least=1e-9)

    def _scale_columns(
        self, X: NDArray, weights: NDArray | None, relevance: NDArray | None = None
    ) -> None:
        """Scaled rows have a mean square length of about 1, so gamma is on the paper's scale."""
        width = X.shape[1] if relevance is None else int(np.count_nonzero(relevance))
        self.scaler_ = self._fit_scaler(X, weights, relevance, width, width**-0.5)

    def _pose(self, X: NDArray, y: NDArray, weights: NDArray) -> dict[int, int]:
        """Set `systems_`. Return the earlier position of each one that has not changed."""
        classes, codes = np.unique(y, return_inverse=True)
        check_classes(len(classes))
        pairs = list(combinations(range(len(classes)), 2))
        counts = np.bincount(codes)
        sizes = [int(counts[i] + counts[j]) for i, j in pairs]
        # Before any work, and again once each clock's size is known.
        check_memory(sizes, X.shape[1], [self.n_clock_qubits or 7] * len(pairs), self.memory_gib)
        before = getattr(self, "systems_", [])
        known = {_key(s.rows, s.signs, s.weights): old for old, s in enumerate(before)}
        systems, kept = list[PairSystem](), {}
        for new, (i, j) in enumerate(pairs):
            members = (codes == i) | (codes == j)
            rows, signs = X[members], np.where(codes[members] == j, 1.0, -1.0)
            if (old := known.get(_key(rows, signs, weights[members]))) is None:
                options = self.gamma, self.n_clock_qubits
                systems.append(PairSystem.pose(rows, signs, weights[members], *options))
            else:
                systems.append(before[old])
                kept[new] = old
        clocks = [system.clock.n_qubits for system in systems]
        check_memory(sizes, X.shape[1], clocks, self.memory_gib)
        if self._device.simulates_mixed_states:
            check_density(sizes, X.shape[1], clocks, self.memory_gib)
        if not all(system.clock.resolves(1 / system.gamma) for system in systems):
            warnings.warn(
                "The clock is too coarse for this gamma, so the circuit damps the smallest "
                "eigenvalues and departs from the exact solve. Lower gamma, or leave gamma or "
                "n_clock_qubits as None.",
                ConvergenceWarning,
                stacklevel=3,
            )
        chances = np.full(len(pairs), np.nan)
        for new, old in kept.items():
            chances[new] = self.success_probabilities_[old]
        self.success_probabilities_: NDArray = chances
        self.classes_, self.systems_ = classes, systems
        return kept

    def _measure_success(self) -> None:
        device, requests = self._device, []
        for pair in (pairs := np.flatnonzero(np.isnan(self.success_probabilities_))):
            # The rarer success is, the more shots a prediction needs, and the more this does too.
            shots = shot_schedule(self.systems_[pair], self.precision, self.shots)[0]
            if device.capabilities.sampler:
                shots = affordable_shots(device, 1, shots, _BUDGET_SHARE)
            circuit = self.systems_[pair].flag_circuit()
            requests.append((Request(circuit, [circuit.observable]), shots))
        found = measure_together(device, requests, self._generator())
        for pair, estimates in zip(pairs, found, strict=True):
            self.success_probabilities_[pair] = estimates.values[0, 0]


def _key(*arrays: NDArray) -> tuple[bytes, ...]:
    return tuple(array.tobytes() for array in arrays)
