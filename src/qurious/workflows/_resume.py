"""Decide whether `learn` starts afresh, goes on, or only reports, so that no work is lost."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from math import inf
from typing import Any

from qurious.active import ActiveLearner
from qurious.data import Dataset
from qurious.devices import Budget
from qurious.errors import DamagedFileError, InputError
from qurious.store import Measurements, RunFile, kept_result
from qurious.workflows._changes import changed_data, changed_settings, fingerprint, plain_settings
from qurious.workflows._output import MODEL_FILE, RESULT, REVISION, is_whole
from qurious.workflows._record import Record, restore
from qurious.workflows._settings import Settings


def begin(
    file: RunFile,
    dataset: Dataset,
    settings: dict[str, Any],
    resume: bool,
    on_note: Callable[[str], object],
) -> Record | None:
    """Return the record of a finished run, or else make `file` ready for the work that is left.

    Settings whose names begin with `max_` are limits, and may be raised.
    """
    data = fingerprint(dataset)
    if not (resume and (file.has_work or _holds(file, settings=settings, data=data))):
        file.restart(command="learn", revision=REVISION, settings=settings, data=data)
        return None
    kept, damage = _kept(file)
    n_labels = len(kept["runs"][0]["queried"]) if kept else 0
    raised = _check_changes(file, settings, n_labels, dataset.name, data)
    if kept and not changed_settings(kept["settings"], settings):
        return restore(file, kept, dataset)
    if damage:  # said only now, since a run that is refused computes nothing
        on_note(damage)
    if raised:
        on_note(f"Going on with {'higher' if kept else 'new'} limits: {raised}.")
    if not _holds(file, revision=REVISION):
        spent = Measurements(file).spent
        on_note(
            "Another version of qurious began this run. This one may hold out and ask about other "
            "rows, so it starts its questions again."
            + (
                f" It reuses those of the {spent.circuits:,} circuits and {spent.shots:,} shots "
                "so far that still match. The others are kept, and count against the limits of a "
                "paid device or a real bench; on any other device they come on top."
                if spent.circuits
                else ""
            )
        )
    for name, value in ("settings", settings), ("reported", False):
        if not _holds(file, **{name: value}):
            file.note(name, value)
    return None


def as_planned(file: RunFile, settings: Settings, on_note: Callable[[str], object]) -> Settings:
    """The settings to resume with. While a paid job waits, raised limits are put back.

    Limits shape the jobs, so under others the run would have no use for that one.
    """
    if not Measurements(file).waiting:
        return settings
    then, now = file.fact("settings"), plain_settings(settings.recorded())
    limits = [name for name in changed_settings(then, now) if name.startswith("max_")]
    if not (limits and all(_is_raised(name, then, now, 0) for name in limits)):
        return settings
    on_note(
        "A job that is paid for is still in the queue, so the run first finishes under the limits "
        "that it had. To go on with the higher ones, resume once more."
    )
    old = {field.name: then.get(f"max_{field.name}") for field in fields(Budget)}
    budget = settings.budget and Budget(**old | {"labels": then.get("max_labels_in_budget")})
    return replace(settings, budget=budget, max_labels=old["labels"])


class Trainings:
    """The numbers of labels at which a run that puts off its training has ended before.

    When it goes on to more labels it trains there again, so that it sends the jobs that the run
    file can answer. Another budget would shape other jobs, and a limit on jobs leaves no room.
    """

    def __init__(self, file: RunFile, budget: Budget | None) -> None:
        self._file, self._budget = file, repr(budget)
        then, n_labels = file.fact("trainings") or (None, [])
        reusable = then == self._budget and (budget is None or budget.jobs is None)
        self._n_labels: list[int] = n_labels if reusable else []

    def repeat(self, learner: ActiveLearner) -> None:
        if len(learner.queried_) in self._n_labels:
            learner.catch_up()

    def keep(self, learner: ActiveLearner) -> None:
        if learner.defers_training:
            self._file.note("trainings", [self._budget, [*self._n_labels, len(learner.queried_)]])


def _holds(file: RunFile, **facts: Any) -> bool:
    return all(file.fact(name) == value for name, value in facts.items())


def _kept(file: RunFile) -> tuple[dict[str, Any] | None, str]:
    """The result of the run when it last finished, or else a note if that is damaged."""
    try:
        return kept_result(file, RESULT), ""
    except DamagedFileError as error:
        damaged = f"The result in {str(file.path)!r} is damaged"
        if is_whole(model := file.path.with_name(MODEL_FILE)):
            raise DamagedFileError(
                f"{damaged}, but {str(model)!r} is whole. To compute the result again from the "
                "run's measurements, which writes a new model, move that file away first."
            ) from error
        return None, f"{damaged}, so it is computed again, with the measurements that are whole."


def _check_changes(
    file: RunFile, now: dict[str, Any], n_labels: int, name: str, data: dict[str, Any]
) -> str:
    """Refuse any change but to raise a limit, and describe those."""
    then, run = file.fact("settings"), f"the run in {str(file.path.parent)!r} began"
    changes = changed_settings(then, now)
    if "max_labels" in changes and "max_labels" not in then and n_labels:
        changes["max_labels"] += f", and the run has {n_labels:,} labels"
    refused = [text for key, text in changes.items() if not _is_raised(key, then, now, n_labels)]
    otherwise = "Or start afresh, in another folder with --out or in this one with --force alone."
    if refused:
        raise InputError(
            f"The settings have changed since {run}: {'; '.join(refused)}. "
            f"To resume, give the old ones or a higher limit. {otherwise}"
        )
    if change := changed_data(file.fact("data"), data):
        raise InputError(
            f"{name} has changed since {run}: {change}. Restore it to resume. {otherwise}"
        )
    return "; ".join(changes.values())


def _is_raised(name: str, then: Mapping[str, Any], now: Mapping[str, Any], n_labels: int) -> bool:
    # With no limit on labels a run stops by itself, so any limit past that point is a higher one.
    before = then.get(name, n_labels if name == "max_labels" else inf)
    # A limit that is now left out was more likely forgotten than lifted.
    return name.startswith("max_") and now.get(name, 0) > before
