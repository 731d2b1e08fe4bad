"""What the kernel models share: the kernel, the rows measured so far, and the solve."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from qurious._blas import few_threads
from qurious.circuits import Circuit
from qurious.devices import Device, Ledger
from qurious.errors import ConcentrationWarning, InputError, check_choice, check_index, check_number
from qurious.models._base import QuantumModel
from qurious.models._pool import PseudoLabels, check_pool, for_linear_model
from qurious.models._rows import takes_states
from qurious.models._scaling import Scaler
from qurious.models._simulation import SIMULATED_CIRCUITS
from qurious.models.kernel._alignment import aligned
from qurious.models.kernel._build import equip, moved_to, plan_kernel, tuning_gram
from qurious.models.kernel._design import KERNELS, KernelConfig
from qurious.models.kernel._diagnosis import (
    CHECKED_ROWS,
    DIAGNOSED_ROWS,
    LEAST_CHECKED_ROWS,
    Diagnosis,
    concentration,
    diagnose,
)
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._landmarks import solve_on_landmarks, usual_landmarks
from qurious.models.kernel._local import LocalKernel, on_states
from qurious.models.kernel._lssvm import LEAST_GAMMA, GammaSearch, Solution, spread_out
from qurious.models.kernel._probes import Overlaps
from qurious.models.kernel._shots import (
    Scorer,
    measure_affordable,
    measure_scores,
    scan,
    scorer,
)
from qurious.models.kernel._solver import IncrementalSolver, Posterior
from qurious.models.quantum import Guide, PauliReader, ShadowReader, order_parameters

_MOST_FULL_ROWS = 5000  # the whole matrix is then 200 MB, and its solve takes seconds


class Batch(NamedTuple):
    """All the labelled rows, as positions in the kernel's readings, with their labels and weights.

    They are `pooled` in the active loop, and `growing` if earlier rounds have solved for most.
    """

    rows: NDArray
    y: NDArray
    weights: NDArray
    pooled: bool
    growing: bool
    pseudo: PseudoLabels | None = None


@dataclass(eq=False, repr=False)
class KernelModel(QuantumModel):
    """f(x) = b + sum_i alpha_i k(x_i, x), fitted by least squares to each column of targets.

    A task turns its labels into those columns, and calls `_fit_targets` from its `_learn`.
    `KernelClassifier` describes the parameters.
    """

    kernel: str = "auto"
    _: KW_ONLY
    encoding: str | Circuit = "auto"
    n_qubits: int | None = None
    n_layers: int | None = None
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
    _is_checked = False
    _most_observables = None
    concentration_ = ""
    _gamma_search: ClassVar[GammaSearch]
    _training_state = ("_pool", "_solver", "_training_set", "_loo", "_support", "_simulated")

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train afresh. A budget that is too small for all the rows leaves a model of some."""
        self._reset()
        return self._add(X, y, sample_weight, self._learn)

    def weigh_columns(self, relevance: NDArray | None) -> None:
        """Fix the kernel anew, unless the user chose its angles. Rows are then measured again."""
        X = self.kernel_.readings.X[check_pool(self._pool)]
        chosen = isinstance(self.encoding, Circuit) or self.angle_scale or self.weights is not None
        relevance = for_linear_model(relevance) if self.kernel == "linear" else relevance
        scaled = isinstance(self.kernel_.encoding.scaler, Scaler)
        if not chosen and (self._has_reader or (scaled and self._can_afford_restart())):
            with self._spending():
                self._start(X, None, relevance=relevance)
            self._pool = self.kernel_.readings.locate(X)

    def pool_posterior(self, rows: ArrayLike, others: ArrayLike = ()) -> Posterior:
        """The posterior at these pool rows, and their covariance with the pool rows `others`.

        With m labels it takes about len(rows) m (m + len(others)) operations. No entry costs a
        circuit: on a sampled device a row is measured when it is first named, here or in
        `pool_proba`, in a few circuits of a few shots, and after that it is free.
        """
        places = self._scanned(np.append(rows, np.asarray(others, int)), refine=False)
        with self._spending(), few_threads(len(self.dual_coef_)):
            return self._solver.posterior(*np.split(places, [np.size(rows)]))

    def diagnose(self) -> Diagnosis:
        """How quantum the kernel is: its geometric difference from a Gaussian kernel.

        It is found on up to 100 of the training rows, by simulation where that is quick and
        otherwise from their readings, so it costs no circuit. `Diagnosis` gives the definition.
        Raises `InputError` for a model that read States or Shadows, which encodes no columns.
        """
        check_is_fitted(self)
        if isinstance(self.kernel_, LocalKernel):
            raise InputError("This model compares measured observables, by a classical kernel.")
        some = spread_out(len(self.support_vectors_), DIAGNOSED_ROWS)
        readings = None if self.support_readings_ is None else self.support_readings_[some]
        with few_threads(len(some)):
            return diagnose(self.kernel_, self.support_vectors_[some], readings)

    def explain(self, n: int = 3) -> Any:
        """The `n` observables that best account for each score, in a model of quantum rows.

        Returns a DataFrame. `score` is a class, or "target". `share` is how much of that score's
        variance over the training states the `observable` accounts for alone. `when` says whether
        the score is large where the observable is "high", "low", "extreme" or "middling".
        `weight` is how far the observable moves the kernel, from 0 to 1. The rank goes by both.
        """
        check_is_fitted(self)
        if not self._has_reader:
            raise InputError("Only a model that read States or Shadows has observables to name.")
        rows = self.support_vectors_
        scores = self._scores(rows, self._generator())
        titles = self.classes_.tolist() if hasattr(self, "classes_") else ["target"]
        points = self.kernel_.read(rows)[0][:, 0]
        return order_parameters(points, self.reader_.names_, scores, titles, check_index("n", n, 1))

    @abstractmethod
    def _targets(self, y: NDArray) -> NDArray:
        """(n_rows, n_scores): what the scores of rows with these labels should be."""

    @abstractmethod
    def _learn(self, batch: Batch) -> None:
        """Call `_fit_targets`, and set the task's own attributes."""

    @abstractmethod
    def _publish_loo(self, scores: NDArray) -> None:
        """Keep the training rows' leave-one-out scores in the task's public attribute."""

    def _measure_again(self, rows: NDArray, targets: NDArray, weights: NDArray) -> bool:
        """Give more shots to the training rows that need them. Return whether all were paid for."""
        return True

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
            self._learn(Batch(places, y, weights, pooled=True, growing=True, pseudo=pseudo))
        self._publish_loo(self._loo)

    def _pool_scores(self, rows: ArrayLike) -> NDArray:
        places = self._scanned(rows, refine=True)
        with self._spending(), few_threads(len(self.dual_coef_)):
            return self._solver.scores(places)

    def _simulated_readings(self, places: NDArray) -> NDArray:
        if self._simulated is None or not np.array_equal(self._simulated[0], places):
            with self.kernel_.simulated() as simulation:
                self._simulated = places, simulation.read(self.kernel_.readings.X[places])[0]
                self.simulated_circuits_ += simulation.device.cost.circuits
        return self._simulated[1]

    def _takes_complex_rows(self) -> bool:
        if self._has_reader:
            return False
        return not hasattr(self, "kernel_") or self.kernel_.encoding.is_complex

    def _reads_amplitudes(self) -> bool:
        if self._has_reader or self.kernel == "linear":
            return False
        if self.preparation_:
            return bool(self.preparation_.loads)
        is_complex = hasattr(self, "kernel_") and self.kernel_.encoding.is_complex
        return is_complex or takes_states(self.encoding)

    def _acts_on_states(self) -> bool:
        if self.kernel != "fidelity" and self.encoding == "auto":
            return False
        if not self._device.exact:
            raise InputError(
                "This kernel needs the states' amplitudes, but a sampled device can only measure "
                "States. Leave kernel and encoding out. If the amplitudes are known, give them as "
                'an array, with encoding="amplitude".'
            )
        return True

    def _new_reader(self) -> PauliReader:
        reader = super()._new_reader()
        return ShadowReader(copies=reader.copies) if self.kernel == "shadow" else reader

    @property
    def _device(self) -> Device:
        """Once a reader has measured the states, what is left to do is classical."""
        return self._default_device if self._has_reader else super()._device

    def _guide(self, rng: np.random.Generator) -> Guide:
        def doubt(values: NDArray, draws: NDArray) -> NDArray:
            scores, *moved = (self._scores(self._table(each), rng) for each in (values, *draws))
            return self._needs_more_shots(scores, np.std(moved, axis=0))

        assert isinstance(self.kernel_, LocalKernel)
        return Guide(self.kernel_.scales**2, doubt)

    def _check_rows(self, X: Any, reset: bool = False) -> NDArray:
        rows = super()._check_rows(X, reset)
        # States that come later may be complex, though these are not.
        is_complex = (
            self.preparation_ and self._reads_amplitudes() if reset else self._takes_complex_rows()
        )
        return rows.astype(complex) if is_complex else rows

    def _start(
        self,
        X: NDArray,
        weights: NDArray | None,
        labels: NDArray | None = None,
        relevance: NDArray | None = None,
    ) -> None:
        if self.gamma is not None:
            check_number("gamma", self.gamma, least=LEAST_GAMMA)
        config = self._config(relevance)
        if self._has_reader:
            return self._adopt(LocalKernel.of(self.reader_, config), 0)
        with Ledger() as tuning:
            kernel = plan_kernel(config, X, weights, self._device, self.budget, self.seed_)
            if check_index("align", self.align) and labels is not None and weights is not None:
                targets, gram = self._targets(labels), partial(tuning_gram, config)
                kernel = aligned(kernel, X, targets, weights, self.align, gram)
            kernel = equip(kernel, config, X)
        return self._adopt(kernel, int(tuning.other_costs.get(SIMULATED_CIRCUITS, 0)))

    def _adopt(self, kernel: QuantumKernel, n_simulated: int) -> None:
        self.simulated_circuits_ = vars(self).get("simulated_circuits_", 0) + n_simulated
        self.kernel_, self.concentration_, self._is_checked = kernel, "", False
        self._solver = IncrementalSolver(self.kernel_, self._gamma_search)
        self._simulated = None

    def _config(self, relevance: NDArray | None) -> KernelConfig:
        names = {each.name for each in fields(KernelConfig)} & vars(self).keys()
        options = {name: vars(self)[name] for name in names}
        check_choice("kernel", self.kernel, ["auto", *KERNELS, "shadow"])
        if self.kernel == "shadow" and not self._has_reader:
            raise InputError('kernel="shadow" takes States or Shadows, with encoding left out.')
        if self.kernel in ("auto", "shadow"):
            options["kernel"] = "projected" if self._has_reader else "fidelity"
        if self.preparation_:
            options |= on_states(self.preparation_, self.encoding)
        return KernelConfig(**options, relevance=relevance)

    def _admit(self, X: NDArray, y: NDArray, weights: NDArray, first: bool) -> NDArray:
        """Call `_start` if these rows are the `first`, and return the weights to fit them with."""
        if first:
            self._start(X, weights, y)
        return weights

    def _resume(self) -> None:
        """Prepare for `partial_fit`."""
        if not self.__sklearn_is_fitted__():
            self._reset()
        elif not hasattr(self, "_training_set"):
            raise InputError("A model file keeps no training labels; fit this model afresh.")

    def _add(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        learn: Callable[[Batch], None],
    ) -> Self:
        """`learn` from these rows and all the earlier ones."""
        first = not self.__sklearn_is_fitted__()
        X = self._read_to_train(X, first, y)
        rows, labels, weights = self._check_training_set(X, y, sample_weight, first)
        given = self._check_targets(np.asarray(y).ravel())
        n_labels = self.cost_.labels + len(given)
        with self._spending(n_labels), few_threads(n_labels):
            weights = self._admit(rows, labels, weights, first)
            places = self.kernel_.readings.locate(rows)
            if not first:
                pairs = zip(self._training_set, (places, labels, weights), strict=True)
                places, labels, weights = map(np.concatenate, pairs)
            learn(Batch(places, labels, weights, pooled=False, growing=not first))
        self._publish_loo(self._in_given_order(self._check_rows(X), given))
        return self

    def _fit_targets(self, batch: Batch, targets: NDArray, weights: NDArray) -> NDArray:
        """Measure the batch's rows and solve. Return a mask of those that the budgets paid for."""
        kernel, rows, growing = self.kernel_, batch.rows, batch.growing
        kept, refused = measure_affordable(kernel, rows, targets)
        training = rows[kept], targets[kept], weights[kept]
        if kernel.has_second_round and not (growing or refused):
            refused = not self._measure_again(*training)
        n_kept = len(training[0])
        most = n_kept if batch.pooled else self._n_support(n_kept)
        solution = self._solve(*training, most, growing)
        self.dual_coef_, self.intercept_ = solution.alpha, solution.offset
        self.stop_reason_ = "budget" if refused else "solved"
        self._training_set = rows, batch.y, batch.weights
        self._loo = np.full(targets.shape, np.nan)
        self._loo[kept] = solution.loo
        self._check_concentration(training[0])
        return kept

    def _check_concentration(self, rows: NDArray) -> None:
        """Warn once for a kernel, as soon as it has enough rows to judge by."""
        if self._is_checked or len(rows := np.unique(rows)) < LEAST_CHECKED_ROWS:
            return
        self._is_checked = True
        if found := concentration(self.kernel_, rows[spread_out(len(rows), CHECKED_ROWS)]):
            self.concentration_ = found
            warnings.warn(found, ConcentrationWarning, stacklevel=2)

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
                kernel, every, self._support, targets, weights, self.gamma, self._gamma_search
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
        loo = self._loo[found]
        loo[found < 0] = np.nan
        return loo

    def _scanned(self, rows: ArrayLike, refine: bool) -> NDArray:
        check_is_fitted(self)
        places = check_pool(self._pool)[np.asarray(rows, int)]
        score = self._scorer(self.kernel_, self._support)
        with self._spending():
            scan(self.kernel_, places, score, self._needs_more_shots, refine)
        return places

    def _scorer(self, kernel: QuantumKernel, support: NDArray) -> Scorer:
        return scorer(kernel, support, self.dual_coef_, self.intercept_)

    def _scores(self, X: NDArray, rng: np.random.Generator) -> NDArray:
        return self._measured(X, self._scorer, rng)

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
