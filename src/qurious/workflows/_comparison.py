"""Train with active learning, and set the result beside its controls."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from qurious.active import STRATEGIES, ActiveLearner
from qurious.data import Dataset
from qurious.devices import Cost, Device, Ledger, emulator
from qurious.errors import InputError, check_choice
from qurious.store import RunFile, save, write_atomically
from qurious.workflows._baseline import logistic_accuracy
from qurious.workflows._catalogue import make_device, make_model
from qurious.workflows._output import MODEL_FILE, REPORT_FILE
from qurious.workflows._rehearsal import is_costly, training_share
from qurious.workflows._result import LearnResult, Score
from qurious.workflows._resume import train_once
from qurious.workflows._run import Run, run
from qurious.workflows._settings import Settings
from qurious.workflows._split import Split

_ACTIVE, _RANDOM = "Active learning", "Random selection"
_FEW_HELD_OUT = 30


def compare(
    file: RunFile,
    dataset: Dataset,
    data: Split,
    settings: Settings,
    resume: bool,
    on_note: Callable[[str], object],
    on_round: Callable[[str, ActiveLearner], object],
) -> LearnResult:
    """Do what is left of the run in `file`, and write the model and the report beside it."""
    check_choice("strategy", settings.strategy, STRATEGIES)
    device = make_device(settings.device, shots=settings.shots)
    if is_costly(device) and device.budget is None:
        device = replace(device, budget=settings.budget)
    notes = [*dataset.notes, *(data.preprocessor.notes if data.preprocessor else ())]
    if device.exact and settings.budget and settings.budget.shots is not None:
        notes.append("The exact simulator spends no shots. To sample, give --shots too.")
    for note in notes:
        on_note(note)

    model = make_model(settings.model, data.X[data.pool], device=device, n_qubits=settings.n_qubits)
    both = partial(_train_both, data, model, settings, on_round)
    recorded = {"label": dataset.label, **settings.recorded()}
    trained = train_once(file, both, dataset, recorded, resume=resume, on_note=on_note)
    active, random = trained.runs
    for note in _caveats(data, active, device):
        notes.append(note)
        on_note(note)

    result = LearnResult(
        name=dataset.name,
        label=str(dataset.label),
        model=settings.model,
        device=device.description,
        data=data,
        active=active,
        random=random,
        scores=_scores(data, active, random),
        notes=tuple(notes),
        model_path=file.path.with_name(MODEL_FILE),
        report_path=file.path.with_name(REPORT_FILE),
        resumed_circuits=trained.resumed_circuits,
        lost_cost=trained.lost_cost,
    )
    if not (trained.reported and result.model_path.exists() and result.report_path.exists()):
        save(active.learner.model_, result.model_path, preprocessor=data.preprocessor)
        write_atomically(result.report_path, result.to_html().encode(errors="backslashreplace"))
        file.note("reported", True)
    return result


def _train_both(
    data: Split, model: Any, settings: Settings, on_round: Callable[[str, ActiveLearner], object]
) -> tuple[Run, Run]:
    costly, report = is_costly(model.device), partial(on_round, _ACTIVE)
    budget = training_share(settings.budget or model.device.budget) if costly else settings.budget
    train = partial(run, data, batch_size=settings.batch_size, budget=budget)
    active = train(
        model, settings.strategy, max_labels=settings.max_labels, curve=not costly, callback=report
    )
    if len(active.learner.classes_) > 1 and active.cost.circuits < 2:
        raise InputError(f"The budget is too small to train at all. {active.learner.stop_reason_}")
    report(active.learner)  # its limit on labels is now where it chose to stop
    if settings.strategy == "random":
        return active, active
    control = clone(model).set_params(device=emulator(model.device)) if costly else model
    with Ledger(apart=True):
        n_labels, report = len(active.queried), partial(on_round, _RANDOM)
        return active, train(control, "random", max_labels=n_labels, callback=report)


def _scores(data: Split, active: Run, random: Run) -> dict[str, Score]:
    def logistic(which: str, rows: Any) -> Score:
        name = f"Logistic regression, {which} {len(rows):,} labels"
        return Score(name, logistic_accuracy(data, rows), Cost(labels=len(rows)))

    return {
        "active": Score(_ACTIVE, active.accuracy, active.cost),
        "random": Score(_RANDOM, random.accuracy, random.cost),
        "logistic_same_labels": logistic("the same", active.queried),
        "logistic_all_labels": logistic("all", data.pool[~np.isin(data.pool, data.unlabelled)]),
    }


def _caveats(data: Split, active: Run, device: Device) -> Iterator[str]:
    """Say what limits the model, or the trust that its accuracy deserves."""

    def listed(classes: Any) -> str:
        more = f" and {len(classes) - 5:,} more" if len(classes) > 5 else ""
        return ", ".join(map(repr, classes[:5].tolist())) + more

    if is_costly(device) and active.learner.strategy != "random":
        yield f"Random selection ran on the {emulator(device).description}, not on the device."
    if active.n_guessed:
        yield (
            f"While labels were few, the model also learnt from up to {active.n_guessed:,} rows "
            "whose labels a classical guide guessed. Random selection uses no guesses."
        )
    classes = np.sort(pd.unique(np.delete(data.y, data.unlabelled)))
    if len(unmet := np.setdiff1d(classes, data.y[active.queried])):
        yield f"Never met among the labels asked for, so never predicted: {listed(unmet)}."
    if len(unscored := np.setdiff1d(classes, data.y[data.held_out])):
        yield f"Too rare to hold a row out, so not scored: {listed(unscored)}."
    if len(data.held_out) < _FEW_HELD_OUT:
        yield f"Few rows are held out ({len(data.held_out)}), so the accuracy is a rough guide."
