"""Train in the background, so that a person never waits for the model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import astuple
from functools import partial
from inspect import signature
from itertools import groupby
from queue import SimpleQueue
from threading import Thread
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.devices import Budget, Cost, Device, Ledger, journalled
from qurious.errors import BudgetExceededError, QuriousError
from qurious.store import Measurements, log_event, logged_events

if TYPE_CHECKING:
    from qurious.active import ActiveLearner

Step = dict[str, Any]

# Questions chosen by each training: enough for the answers that come during the next one.
_N_AHEAD = 6
# On a sampled device a prediction costs shots, so fewer are made ahead of their questions.
_N_AHEAD_SAMPLED = 2


class TrainingData(NamedTuple):
    """The labels so far, rows not to ask about, the next random rows, and `History.naming`."""

    labels: dict[int, Any]
    withheld: frozenset[int]
    upcoming: Sequence[int]
    naming: int = 0


class Proposals(NamedTuple):
    """From the latest training: rows to ask about, best first, and predictions for random rows.

    The predictions name the classes as they were called at `naming`.
    """

    queue: list[int]
    predictions: dict[int, str]
    naming: int = 0
    advice: str | None = None
    stop_reason: str | None = None


class BackgroundTrainer:
    """Owns a learner, and the one thread that may touch it.

    How answers are grouped into steps depends on how fast they come. So for a sampled device each
    step is logged before it is taken. A resumed run takes the same steps and sends the same jobs,
    whose results are already in the run file. Limits shape those jobs, so on a paid device a step
    is taken again under the limits that it had, unless they ran out.
    """

    def __init__(
        self,
        learner: ActiveLearner,
        device: Device,
        X: NDArray,
        budget: Budget,
        journal: Measurements,
        model_id: str | None,
        log: Sequence[Step],
    ) -> None:
        """`model_id` marks the steps of this model in `log`. An exact device needs none."""
        self.learner, self.X, self._file, self._model_id = learner, X, journal.file, model_id
        self.proposals = Proposals([], {})
        self.failure: BaseException | None = None
        self._predicted: Any = None
        self.step_seconds = 0.0
        self._ledger, self._journal = Ledger(budget), journal
        self._device, self._budget = device, budget
        self._measured, self._computed = journal.spent, self._file.fact("exact_circuits") or 0
        self._known = self._wanted = TrainingData({}, frozenset(), ())
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future] | None] = SimpleQueue()
        self._closed = self._asked = False
        # A daemon, so that Ctrl-C need not wait for a long training.
        self._thread = Thread(target=self._work, name="qurious-trainer", daemon=True)
        self._thread.start()
        self._latest = self._submit(lambda: learner.start(X))
        for step, limits in _with_limits([s for s in log if s["lineage"] == model_id], budget):
            self._latest = self._submit(partial(self._take_again, step, limits))

    @property
    def cost(self) -> Cost:
        """All that the run has spent on circuits, in any process."""
        exact = 0 if self._model_id else self._ledger.cost.circuits
        return self._measured + Cost(circuits=self._computed + exact)

    def update(self, data: TrainingData) -> None:
        """Return at once. If training is under way, the next one takes the newest data."""
        self._wanted = data
        self._latest = self._submit(self._catch_up)

    def wait(self, seconds: float | None) -> bool:
        """Wait at most `seconds`, and say whether training has caught up."""
        return bool(wait([self._latest], seconds).done)

    def call(self, job: Callable[[], Any]) -> Any:
        """Do `job` in the learner's thread once that has caught up, or raise what stopped it."""
        try:
            return self._submit(job).result()
        except KeyboardInterrupt as interruption:  # which the waiting thread never sees
            for text in self._device.waiting_jobs:
                interruption.add_note(text)
            raise

    def ask(self, n: int, checks: Sequence[int]) -> Proposals:
        """A batch of `n` questions that were chosen together, and predictions for `checks`."""
        self.call(lambda: self._step(ask=n, guess=checks))
        return self.proposals

    def predict_all(self) -> Any:
        """Every row's probabilities, or else the values and their deviations.

        They are measured once for each training. None if a budget cannot pay.
        """
        self.call(lambda: self._step(predict=True) if self._predicted is None else None)
        return self._predicted

    def trained_model(self) -> Any | None:
        """The model, once any training that was put off is done. None if the budget allows none."""

        def train() -> Any | None:
            if "model_" not in vars(self.learner):
                self._step(train=True)
            return vars(self.learner).get("model_")

        return self.call(train)

    def close(self) -> None:
        self._closed = True
        self._jobs.put(None)
        self._thread.join(0.5)
        # Exact circuits are in no journal. A run with no events must leave no file behind.
        if logged_events(self._file):
            with suppress(QuriousError):
                self._file.note("exact_circuits", self.cost.circuits - self._measured.circuits)

    def _submit(self, job: Callable[[], Any]) -> Future:
        self._jobs.put((job, future := Future[Any]()))
        return future

    def _work(self) -> None:
        with journalled(self._journal), self._ledger:
            for job, future in iter(self._jobs.get, None):
                try:
                    # After a failure the learner is half trained, and a replay would differ.
                    if self.failure:
                        raise self.failure
                    result = None if self._closed else job()
                    self._measured = self._journal.spent
                    future.set_result(result)
                except BaseException as error:
                    self.failure = error
                    future.set_exception(error)

    def _catch_up(self) -> None:
        known, wanted = self._known, self._wanted
        same_names = self.proposals.naming == wanted.naming
        if self._asked and same_names and known[:2] == wanted[:2]:
            return
        # A sampled prediction is kept, though it is an older model's, so that it is paid for once.
        kept = self.proposals.predictions if self._model_id and same_names else {}
        upcoming = wanted.upcoming[: _N_AHEAD_SAMPLED if self._model_id else _N_AHEAD]
        self._step(
            forget=sorted({*known.labels, *known.withheld} - {*wanted.labels, *wanted.withheld})
            + sorted(known.labels.keys() & wanted.withheld),
            tell=[(r, name) for r, name in wanted.labels.items() if known.labels.get(r) != name],
            skip=sorted(wanted.withheld - known.withheld),
            guess=[r for r in upcoming if r not in kept],
            ask=_N_AHEAD,
            naming=wanted.naming,
        )

    def _step(self, **step: Any) -> None:
        self._log(step)
        began = monotonic()
        self._take(step)
        self.step_seconds = monotonic() - began
        if self._device.paid and (self.proposals.stop_reason or self.learner.stop_reason_):
            self._log({"ran_out": True})

    def _log(self, step: Step) -> None:
        limits = {"limits": astuple(self._budget)} if self._device.paid else {}
        if self._model_id:
            log_event(self._file, {"do": "step", "lineage": self._model_id, **step, **limits})

    def _take_again(self, step: Step, budget: Budget) -> None:
        self._ledger.budget = budget
        self._take(step)
        self._ledger.budget = self._budget

    def _take(self, step: Step) -> None:
        learner, proposals = self.learner, self.proposals
        if (naming := step.get("naming", proposals.naming)) != proposals.naming:
            proposals = proposals._replace(predictions={}, naming=naming)
        if forget := step.get("forget"):
            learner.forget(forget)
        if tell := step.get("tell"):
            learner.tell(*zip(*tell, strict=True))
        if skip := step.get("skip"):
            learner.skip(skip)
        if forget or tell:
            self._predicted = None
        labels = dict(zip(learner.queried_.tolist(), learner.labels_.tolist(), strict=True))
        self._known = TrainingData(labels, frozenset(learner.skipped_.tolist()), ())
        if n := step.get("ask"):
            queue, self._asked = learner.ask(n).tolist(), True
            # Exported rows may still be asked about, so only a spent budget ends the questions.
            is_spent = not queue and len(labels) + len(learner.skipped_) < len(self.X)
            reason = learner.stop_reason_ if is_spent else None
            proposals = proposals._replace(queue=queue, advice=learner.advice_, stop_reason=reason)
        try:
            if (rows := step.get("guess")) and learner.__sklearn_is_fitted__():
                predictions = dict(zip(rows, map(str, learner.preview(self.X[rows])), strict=True))
                proposals = proposals._replace(predictions=proposals.predictions | predictions)
            if step.get("train"):
                learner.catch_up()
            if step.get("predict"):
                self._predicted = _predict(learner, self.X)
        except BudgetExceededError as refusal:
            proposals = proposals._replace(stop_reason=str(refusal))
        self.proposals = proposals


def _predict(learner: ActiveLearner, X: NDArray) -> Any:
    if hasattr(learner, "predict_proba"):
        return learner.predict_proba(X)
    if "return_std" in signature(learner.model_.predict).parameters:
        return learner.predict(X, return_std=True)
    return learner.predict(X), np.full(len(X), np.nan)


def _with_limits(log: list[Step], budget: Budget) -> list[tuple[Step, Budget]]:
    """Each step with the limits that it had or, from where those ran out, with the next ones."""
    steps = []
    for limits, group in groupby(reversed(log), key=lambda step: step.get("limits")):
        newest_first = [*group]
        # An entry that says so follows each step in which they ran out.
        marks = (place for place, step in enumerate(newest_first) if "ran_out" in step)
        n_cut_short = max((place + 2 for place in marks), default=0)
        for place, step in enumerate(newest_first):
            if limits and place >= n_cut_short:
                budget = Budget(*limits)
            steps.append((step, budget))
    return steps[::-1]
