"""The ask/tell loop as a scikit-learn estimator."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.utils import RegressorTags, Tags, check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from qurious.active._inputs import Rows, as_oracle, as_table, as_weights, seeded_copy
from qurious.active._loop import Loop
from qurious.active._refit import fitted_of, probabilities
from qurious.active._strategies import Strategy
from qurious.active._tasks import CLASSIFICATION, REGRESSION, Task
from qurious.devices import Budget
from qurious.errors import TooLargeError, check_index


class ActiveLearner(ClassifierMixin, BaseEstimator):
    """Train a classifier or a regressor on the few labels that it asks for.

    The learner is given a pool of unlabelled rows. In each round a strategy chooses the rows whose
    labels would teach the most, and the model is trained on the answers. `fit` runs the whole loop.
    With `start`, `ask` and `tell` you run it yourself.

    Parameters
    ----------
    model
        Any scikit-learn classifier or regressor. It is copied. None is a `KernelClassifier`.
    strategy
        How questions are chosen: a name in `qurious.active.STRATEGIES` or, for a regressor, in
        `qurious.active.REGRESSION_STRATEGIES`, or else a function of your own.
    batch_size
        The number of questions in a round.
    pseudo_labels
        Whether the model also trains on 400 rows of the pool that a classical surrogate labels.
        "auto" does so for a kernel or variational classifier on the exact simulator with no limit
        on circuits. They are used up to 500 labels, and are never counted as labels.
    budget
        Hard limits on labels, circuits, shots, device time and jobs.
    random_state
        Fixes the questions, and seeds a model that has no seed of its own.

    Attributes
    ----------
    classes_
        The classes met so far. A regressor has none.
    queried_, labels_
        The labelled rows' numbers, oldest first, and their labels.
    skipped_
        The rows that will not be asked about.
    pseudo_labels_, guessed_
        Whether pseudo-labels are in use, and the rows that had one in the last training.
    relevance_
        The weight that the labels gave each column, or None while all count alike.
    max_labels_
        The most labels that `fit` or `steps` will go on to, as things stand.
    cost_
        The `Cost` of the labels, the training and the choice of questions, but not of predictions.
    stop_reason_
        A sentence that says why there are no more questions, or None while there are.

    Notes
    -----
    Beside the model runs the surrogate, a classical Gaussian process that costs no measurement.
    Whatever the strategy, it tells this library's models which columns matter, and their circuit
    is then built again on those, unless a budget could not pay to measure the rows again. Your own
    `Circuit`, `angle_scale` or `weights` are never rescaled.

    For classes, the surrogate sets the model's confidence by how well each answer was forecast
    before it was given. It also raises the odds of a rare class, which trades a little accuracy for
    recall. To choose that trade yourself, give the model a `class_weight`. With pseudo-labels, the
    kernel model may overrule an answer that looks like noise.

    Any other estimator is refitted on the labelled rows in each round, so the pool may be whatever
    it takes: a DataFrame, a sparse matrix or a list of documents. While there are too few labels
    for it, the commonest class or the mean is predicted.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> learner = ActiveLearner(random_state=0).fit(X, y, max_labels=12)
    >>> learner.cost_.labels, learner.score(X, y) > 0.9
    (12, True)
    """

    def __init__(
        self,
        model: Any = None,
        strategy: str | Strategy = "auto",
        *,
        batch_size: int = 1,
        pseudo_labels: bool | str = "auto",
        budget: Budget | None = None,
        random_state: Any = None,
    ) -> None:
        self.model = model
        self.strategy = strategy
        self.batch_size = batch_size
        self.pseudo_labels = pseudo_labels
        self.budget = budget
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        max_labels: int | None = None,
        callback: Callable[[Self], object] | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Start afresh on the pool `X`, run the loop to its end, and return the learner.

        Parameters
        ----------
        X
            The pool: one row for each thing that could be labelled.
        y
            A sequence of labels, which is read by position and only where asked, or a function
            from an array of row numbers to their labels. None or NaN skips a row at no cost.
        max_labels
            The most labels to ask for. With no limit here or in `budget`, the loop ends when
            `advice_` says so. It then asks for at most 100 labels a class (300 in all if that is
            more and a class is rare) and 500 in all, or 300 for a numeric target.
        callback
            Called with the learner after each round. Without one, an exact kernel model is trained
            only when the strategy needs it, which is quicker and gives the same model.
        sample_weight
            Each row's weight in training. A row of weight 0 is never asked about. Weights do not
            change the pool's shape, so they are not the same as repeating rows.

        Raises
        ------
        InputError
            If an argument is not valid, or the loop ended before any model was trained.
        """
        for _ in self.start(X, sample_weight)._steps(y, max_labels, callback is not None):
            if callback is not None:
                callback(self)
        return self

    def start(self, X: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Forget everything, take `X` as the pool, and return the learner.

        Row numbers are from now on positions in `X`. `sample_weight` is as for `fit`.
        """
        check_index("batch_size", self.batch_size, least=1)
        self._task.check_options(self.strategy, self.pseudo_labels)
        seed = int(check_random_state(self.random_state).randint(2**31))
        model, X = seeded_copy(self.model, seed), as_table(X)
        weights = as_weights(sample_weight, X.shape[0], model)
        self._loop = Loop(self._task, model, X, seed, weights, self.budget, self.pseudo_labels)
        validate_data(self, X, skip_check_array=True)
        self._publish()
        return self

    def steps(self, y: Any, max_labels: int | None = None) -> Iterator[Self]:
        """Go on from the labels so far as `fit` would, and yield the learner after each round."""
        return self._steps(y, max_labels, is_watched=True)

    def ask(self, n: int | None = None) -> Rows:
        """Return the numbers of up to `n` rows to label next, best first.

        `n` is `batch_size` by default. The array is empty once the pool or a budget is used up, and
        `stop_reason_` then says which. A question stays open until it is told or skipped.
        """
        with self._running() as loop:
            return loop.ask(self._strategy, self.batch_size if n is None else n)

    def tell(self, rows: ArrayLike, labels: Any) -> Self:
        """Give labels for any rows, train on them, and return the learner.

        Telling a row again corrects it at no cost, and None or NaN skips it. If the new labels
        would pass the budget, it records none of them and raises `BudgetExceededError`.
        """
        with self._running() as loop:
            loop.tell(rows, labels)
        return self

    def skip(self, rows: ArrayLike) -> Self:
        """Never ask about these rows, and return the learner. They can still be told."""
        with self._running() as loop:
            loop.skip(rows)
        return self

    def forget(self, rows: ArrayLike) -> Self:
        """Undo `tell` or `skip` for these rows, and return the learner. Nothing is refunded."""
        with self._running() as loop:
            loop.forget(rows)
        return self

    def catch_up(self) -> Self:
        """Do any training that was put off, and return the learner.

        Raises `BudgetExceededError` if a budget leaves the learner with no model at all.
        """
        if hasattr(self, "_loop") and self._loop.is_behind:
            with self._running() as loop:
                loop.catch_up()
        return self

    @cached_property
    def model_(self) -> Any:
        """The fitted copy of `model`. Training that was put off is done first."""
        if "model_" not in vars(self.catch_up()):
            raise AttributeError("This ActiveLearner has no model_ until it has had a label.")
        return vars(self)["model_"]

    @property
    def advice_(self) -> str | None:
        """A sentence that says why more labels are not worth asking for, or None if they may be.

        It needs no test set and no measurement. The surrogate's predictions must have settled and
        been borne out by the answers, and no scarce class may still be turning up. If the columns
        never foretell the answers, it begins "Nothing could be learnt".
        """
        return self._task.advice(self._started().pool)

    @property
    def defers_training(self) -> bool:
        """Whether the model is trained on its device only when it is needed, to save jobs.

        That is so on a device with a queue, and under a budget of jobs.
        """
        return hasattr(self, "_loop") and self._loop.pool.deferred is not None

    def predict(self, X: Any, **options: Any) -> Any:
        """Return each row's class or value. `options`, such as `return_std`, go to the model."""
        X = self._checked(X)
        return self.model_.predict(X, **options)

    @available_if(lambda self: self._task is CLASSIFICATION)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each row's probabilities, in the order of `classes_`.

        For a model that has none, they are scores that rank the rows but are not calibrated.
        """
        X = self._checked(X)
        return probabilities(self.model_, X)

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy on these rows, or R² if the model is a regressor."""
        if self._task is REGRESSION:
            return float(r2_score(y, self.predict(X), sample_weight=sample_weight))
        return super().score(X, y, sample_weight)

    def preview(self, X: Any, *, fall_back: bool = True) -> NDArray[Any]:
        """Return what `predict` would, but from an emulator if the learner `defers_training`.

        It then sends no job, so it suits a learning curve. A circuit that is too large to emulate
        runs on the device if `fall_back` is set, and otherwise raises `TooLargeError`.
        """
        rows, deferred = self._checked(X), self._started().pool.deferred
        found = deferred.emulate(lambda model: fitted_of(model).predict(rows)) if deferred else None
        if deferred and found is None and not fall_back:
            raise TooLargeError("The model's circuit is too large to emulate.")
        return self.predict(X) if found is None else found

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self) or (hasattr(self, "_loop") and self._loop.has_model)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.model, BaseEstimator):
            tags.input_tags = get_tags(self.model).input_tags
        if self._task is REGRESSION:
            tags.estimator_type, tags.classifier_tags = "regressor", None
            tags.regressor_tags = RegressorTags()
        return tags

    @property
    def _task(self) -> Task:
        regresses = isinstance(self.model, BaseEstimator) and is_regressor(self.model)
        return REGRESSION if regresses else CLASSIFICATION

    @property
    def _strategy(self) -> Strategy:
        return self.strategy if callable(self.strategy) else self._task.strategies[self.strategy]

    def _steps(self, y: Any, max_labels: int | None, is_watched: bool) -> Iterator[Self]:
        with self._running() as loop:
            oracle = as_oracle(y, len(loop.pool.order))
            if max_labels is not None:
                check_index("max_labels", max_labels, least=1)
            for _ in loop.rounds(self._strategy, oracle, max_labels, self.batch_size, is_watched):
                self._publish()
                yield self

    def _started(self) -> Loop:
        if not hasattr(self, "_loop"):
            raise NotFittedError("This ActiveLearner has no pool yet. Call start(X) first.")
        return self._loop

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self, msg="This %(name)s has no labels yet. Call fit, or start and tell.")
        return validate_data(self, as_table(X), reset=False, skip_check_array=True)

    @contextmanager
    def _running(self) -> Iterator[Loop]:
        loop = self._started()
        try:
            yield loop
        finally:
            self._publish()

    def _publish(self) -> None:
        """Copy the loop's state into attributes, which are what a model file keeps."""
        loop, pool = self._loop, self._loop.pool
        self.queried_, self.labels_, self.cost_ = pool.rows, pool.y, loop.ledger.cost
        self.skipped_, self.stop_reason_ = np.flatnonzero(pool.skipped), loop.stop_reason
        self.pseudo_labels_, self.guessed_ = pool.uses_pseudo_labels, loop.teacher.pseudo_labelled
        self.relevance_, self.max_labels_ = loop.teacher.relevance, loop.max_labels
        self.__dict__.pop("model_", None)
        self.__dict__.pop("classes_", None)
        if loop.has_model and not loop.is_behind:
            self.model_ = pool.fitted
        if loop.has_model and loop.task is CLASSIFICATION:
            self.classes_ = np.unique(pool.y) if loop.is_behind else pool.fitted.classes_
