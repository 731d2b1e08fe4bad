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
    """What one prediction of an `HHLClassifier` takes.

    Attributes
    ----------
    circuits
        One for each pair of classes.
    qubits
        Those of the largest circuit. With n rows, d columns and the default clock, they are
        9 + ceil(log2(n + 1)) + ceil(log2(d + 1)).
    gates
        Those of the largest circuit, where a dense or many-controlled gate counts as one. On
        hardware, a dense gate on k qubits takes on the order of 4^k two-qubit gates.
    least_shots
        The shots of all the circuits together, for a row whose class is clear.
    most_shots
        The same for a row that stays uncertain.
    """

    circuits: int
    qubits: int
    gates: int
    least_shots: int
    most_shots: int


@dataclass(eq=False, repr=False)
class HHLClassifier(QuantumClassifier):
    r"""A least-squares support vector machine whose linear system is solved by the HHL circuit.

    Each pair of classes has the decision value :math:`f(x) = b + \sum_i \alpha_i \, x_i \cdot x`,
    where :math:`K` is the matrix of the training rows' dot products, :math:`y` holds their classes
    as -1 and 1, and

    .. math::

        \begin{pmatrix} 0 & 1^T \\ 1 & K + I / \gamma \end{pmatrix}
        \begin{pmatrix} b \\ \alpha \end{pmatrix} = \begin{pmatrix} 0 \\ y \end{pmatrix}

    Every prediction runs the whole algorithm on the device, and the solution exists only as a
    quantum state. The matrix exponentials are computed classically, so there is no quantum
    speed-up.

    Parameters
    ----------
    n_clock_qubits
        The size of the clock, which is the register that reads the eigenvalues, from 2 to 16. None
        takes what `gamma` needs, which is 7 for the default.
    gamma
        A larger one fits the rows more closely, and needs a finer clock and more shots. None is 16
        over the centred kernel's largest eigenvalue, or less for a clock of under 6 qubits.
    precision
        With shots, the standard error to which an uncertain decision value is measured.
    shots
        A fixed number of shots for each circuit and row, in place of what `precision` needs.
    memory_gib
        The most memory that the circuits' gates may take. The default allows 2,047 rows of few
        columns in a pair of classes. A density matrix, for depolarising noise, counts too.
    scale
        Whether the columns are scaled, as `Scaler` describes, and divided by the root of their
        number.
    class_weight
        "balanced", or a dictionary from classes to the weights of their rows.
    device
        Where circuits run. None is the exact `Simulator`.
    budget
        Hard limits on what training spends.
    reader
        A `PauliReader`, whose options say how `States` or `Shadows` are read.
    random_state
        The seed of the shots.

    Attributes
    ----------
    classes_
        The classes, in sorted order.
    systems_
        A `PairSystem` for each pair of classes, in the order (0, 1), (0, 2), ..., (1, 2), and so
        on. The later class of a pair is +1.
    scaler_
        The function from raw rows to those that the systems hold.
    success_probabilities_
        How often each system's inversion succeeds.
    temperature_
        The divisor of the log odds, which calibrates `predict_proba`.
    cost_
        The `Cost` of training. Predictions add to the device's `cost` alone.

    Notes
    -----
    **Several classes.** Each pair has its own system, because least squares of one class against
    the rest hides a class that lies between two others. Class i has the score
    :math:`-\ln(1 + \sum_j \exp(5 f_{ji})) / 5`, where :math:`f_{ji}` is positive for class j over
    class i. The limit is 64 classes.

    **Probabilities.** The log odds are 5 f / `temperature_`. The chance of success shows how
    closely the training rows are fitted, and `fit` sets the temperature from that.

    **Shots.** The signal is about 0.01, so the model chooses its own shots. Every row is first
    measured to a standard error of about 0.4. A row within 2.5 errors of the boundary gets four
    times the shots, and so on until a typical row's error is `precision`. Scans of a pool stop at
    0.2, and skip the pairs with no new label. On a device with a queue, a prediction is one job
    with equal shots.

    **Budgets.** A prediction's later rounds shrink to fit a budget, and one that cannot afford its
    first round is refused before it spends anything. A round of a pool's scan takes at most 3% of
    what is left, so a small budget makes the questions noisier and does not end the run.

    **Simulation.** The exact simulator follows the circuit stage by stage, in the matrix's
    eigenbasis. `Simulator(method="state_vector")` gives the same values gate by gate.

    References
    ----------
    Z. Li, X. Liu, N. Xu and J. Du, "Experimental realization of a quantum support vector machine",
    Phys. Rev. Lett. 114, 140504 (2015).

    Examples
    --------
    >>> X, y = [[0.0, 1.0], [1.0, 3.0], [4.0, 0.0], [5.0, 1.0]], ["a", "a", "b", "b"]
    >>> model = HHLClassifier().fit(X, y)
    >>> model.predict([[0.5, 2.0], [4.0, 1.0]]).tolist(), model.resources_.qubits
    (['a', 'b'], 14)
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
        """Set up a system for each pair of classes, and measure how often its inversion succeeds.

        That takes one circuit for each pair. The model warns if its clock is too coarse for
        `gamma`.

        Parameters
        ----------
        X
            The rows, as an array or data frame of shape (n_rows, n_columns), or as `States` or
            `Shadows`.
        y
            The class of each row.
        sample_weight
            A weight for each row. A weight of 2 is the same as a repeated row.

        Returns
        -------
        Self
            The model.

        Raises
        ------
        InputError
            If the rows or an option are not valid.
        TooLargeError
            If there are more than 64 classes, or the circuits would need more than `memory_gib`.
        """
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
        """Match the model's confidence on these pool rows to `chances`, their likely classes.

        With shots, this waits until the labels have grown by half since the last time.
        """
        if self._is_calibration_due():
            self._pool_scores(rows)
            pool = check_pool(self._pool)
            pairs = zip(self.systems_, pool.values[rows].T, strict=True)
            values = np.column_stack(
                [system.left_out(pool.X[rows], each) for system, each in pairs]
            )
            self._calibrate(class_scores(values, len(self.classes_)), chances)

    def pool_proba(self, rows: ArrayLike) -> NDArray:
        """Return the class probabilities of these pool rows, given by their positions.

        What is not yet known of them is measured, and charged to `cost_`.
        """
        check_is_fitted(self)
        return self._probabilities(self._pool_scores(rows))

    def exact_decision_function(self, X: ArrayLike) -> NDArray:
        """Return what `decision_function` would, by a classical solve. No prediction uses it.

        Parameters
        ----------
        X
            The rows, as an array or data frame of shape (n_rows, n_columns), or as `States` or
            `Shadows`.

        Returns
        -------
        ndarray
            The scores, in the shape that `decision_function` gives.
        """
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
        """The circuits, qubits, gates and shots that one prediction takes, as `HHLResources`."""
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
