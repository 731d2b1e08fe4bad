"""The ask/tell loop: questions, answers, training and what they cost."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import FitFailedWarning

from qurious.active._inputs import Rows, as_answers, as_questions, as_rows
from qurious.active._limits import (
    EXHAUSTED,
    SPENT,
    is_unlimited,
    label_limit,
    measuring_stopped,
    watch,
)
from qurious.active._opening import Strategy
from qurious.active._tasks import Task
from qurious.devices import Budget, Cost, Ledger
from qurious.errors import BudgetExceededError, InputError, check_index
from qurious.models import GuidedModel

_BATCH_SHARE = 2  # a round that waits for jobs adds half as many labels again, so ten reach 100


class Loop:
    """One run on one pool. `ActiveLearner` describes its methods and publishes its state."""

    def __init__(
        self,
        task: Task,
        model: Any,
        X: Any,
        seed: int,
        weights: NDArray | None,
        budget: Budget | None,
        pseudo_labels: bool | str,
    ) -> None:
        own = model.pool_traits().budget if isinstance(model, GuidedModel) else None
        self.task, self._budget = task, watch(budget, own)
        self.ledger, self._model = Ledger(self._budget), model
        with self.ledger:
            self.pool = pool = task.pool(X, model, seed, weights)
            pool.trainee.start_pool(X)
        traits = pool.traits
        budgets = filter(None, (self._budget, traits.budget))
        limited = any(each.circuits is not None for each in budgets)
        pool.more_rows_are_free = not (traits.costs_shots or limited)
        cheap = pool.more_rows_are_free and traits.suits_pseudo_labels and not traits.is_bayesian
        pool.uses_pseudo_labels = cheap if pseudo_labels == "auto" else bool(pseudo_labels)
        self.teacher = task.teacher(pool)
        self.stop_reason: str | None = None
        self.max_labels: int | None = None
        self._awaits_device = False

    @property
    def is_behind(self) -> bool:
        """Whether there are labels that the model has not been trained on."""
        return self._awaits_device or bool(self.pool.lessons)

    @property
    def has_model(self) -> bool:
        """Whether there is a model, or will be once it has caught up."""
        return self.is_behind or (bool(self.pool.labels) and self.pool.is_trained)

    def rounds(
        self,
        strategy: Strategy,
        oracle: Callable[[Rows], Any],
        max_labels: int | None,
        batch_size: int,
        is_watched: bool,
    ) -> Iterator[None]:
        """Ask and tell until a limit or the advice ends the run, and pause after each round.

        Unless the run `is_watched`, a model that can wait is trained only when a strategy needs it.
        """
        pool, task = self.pool, self.task
        stops_itself = max_labels is None and self._budget.labels is None
        # Stopping needs spot checks, which the default strategy makes in any case.
        if stops_itself and strategy is not task.strategies["auto"]:
            strategy = task.with_spot_checks(strategy)
        can_wait = not is_watched and self._can_wait()
        while True:
            self.max_labels, reason = label_limit(
                pool, max_labels, self._budget, task.default_limit
            )
            if stops_itself and (enough := task.advice(pool)):
                self.stop_reason, self.max_labels = enough, len(pool.labels)
                break
            if (room := self.max_labels - len(pool.labels)) <= 0:
                self.stop_reason = reason
                break
            if not len(rows := self.ask(strategy, min(self._round_size(batch_size), room))):
                break
            # The first true training is not put off, so a fault shows before more labels are paid.
            known, waits = len(pool.labels), can_wait and len(set(pool.labels.values())) > 1
            self.tell(rows, oracle(rows.copy()), waits)
            if len(pool.labels) > known and self.has_model:
                yield
        self._finish()

    def ask(self, strategy: Strategy, n: int) -> Rows:
        check_index("n", n, least=1)
        pool, limit = self.pool, self._budget.labels
        affordable = n if limit is None else int(min(n, limit - self.ledger.cost.labels))
        if reason := measuring_stopped(pool, self._budget):
            self.stop_reason = reason
        elif not affordable:
            self.stop_reason = SPENT.format(limit)
        elif not (available := int(np.count_nonzero(is_open := pool.is_open))):
            self.stop_reason = EXHAUSTED
        else:
            self.stop_reason = None
            with self._spending():
                return as_questions(strategy(pool, min(affordable, available)), is_open)
        return np.empty(0, dtype=np.intp)

    def tell(self, rows: ArrayLike, labels: Any, waits: bool = False) -> None:
        pool = self.pool
        rows = as_rows(rows, len(pool.order))
        answers = dict(zip(rows.tolist(), as_answers(labels, len(rows)), strict=True))
        given = {row: label for row, label in answers.items() if label is not None}
        if given:
            cost = Cost(labels=len(given.keys() - pool.labels.keys()))
            self.ledger.check(cost)
            pool.record(given)
            self.ledger.charge(cost)
            pool.skipped[list(given)] = False
            self._train(waits)
        if missing := list(answers.keys() - given.keys()):
            self.skip(missing)

    def skip(self, rows: ArrayLike) -> None:
        pool = self.pool
        pool.skipped[np.setdiff1d(as_rows(rows, len(pool.order)), pool.rows)] = True

    def forget(self, rows: ArrayLike) -> None:
        pool = self.pool
        rows = as_rows(rows, len(pool.order))
        pool.skipped[rows] = False if pool.weights is None else pool.weights[rows] == 0
        if removed := pool.labels.keys() & rows.tolist():
            pool.labels = {row: label for row, label in pool.labels.items() if row not in removed}
            self._train()

    def catch_up(self) -> None:
        if not self.is_behind:
            return
        pool = self.pool
        try:
            with self.ledger:
                pool.catch_up()
                if pool.deferred:
                    pool.deferred.catch_up()
        except BudgetExceededError as refusal:
            self._budget.refusals.append(str(refusal))
            if not pool.is_trained:
                raise
        finally:
            self.stop_reason = measuring_stopped(pool, self._budget) or self.stop_reason
        self._awaits_device = False

    def _can_wait(self) -> bool:
        """Whether one training at the end gives what one in every round would.

        It does for a Gaussian process on exact values, unless a budget could run out on the way.
        """
        pool = self.pool
        is_free = pool.more_rows_are_free and is_unlimited(self._model)
        return is_free and pool.is_gaussian_process and not pool.deferred

    def _round_size(self, batch_size: int) -> int:
        """Where each round has to wait for jobs, rounds grow with the labels."""
        pool = self.pool
        waits = pool.deferred is not None and not pool.deferred.has_stand_in
        return max(batch_size, len(pool.labels) // _BATCH_SHARE if waits else 0)

    def _finish(self) -> None:
        self.catch_up()
        n_labels = len(self.pool.labels)
        if not self.has_model:
            raise InputError(f"No model was trained, on {n_labels} labels. {self.stop_reason}")
        if self.pool.failure:
            warnings.warn(
                f"The model cannot fit {n_labels} labels, so {self.task.fallback} is "
                f"predicted. Allow more labels. The model said: {self.pool.failure}",
                FitFailedWarning,
                stacklevel=4,
            )

    def _train(self, waits: bool = False) -> None:
        self._awaits_device = bool(self.pool.deferred and self.pool.labels)
        self.teacher.prepare()
        if not waits:
            with self._spending():
                self.pool.catch_up()

    @contextmanager
    def _spending(self) -> Iterator[None]:
        """Charge what is done inside. A budget that refuses it ends the questions."""
        try:
            with self.ledger:
                yield
        except BudgetExceededError as refusal:
            self.stop_reason = str(refusal)
            self._budget.refusals.append(str(refusal))
