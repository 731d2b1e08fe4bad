"""The main job: from a table to a model, a report, and an honest comparison."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from qurious.active import STRATEGIES, ActiveLearner
from qurious.data import load_dataset
from qurious.devices import Budget, Cost, Device, Ledger
from qurious.errors import InputError, check_choice
from qurious.store import save, write_atomically
from qurious.workflows._baseline import logistic_accuracy
from qurious.workflows._catalogue import DEFAULT_MODEL, MODELS, make_device, make_model
from qurious.workflows._rehearsal import is_costly, stand_in, training_share
from qurious.workflows._result import LearnResult, Score
from qurious.workflows._resume import open_run, train_once
from qurious.workflows._run import Run, run
from qurious.workflows._split import Split, split

_ACTIVE, _RANDOM = "Active learning", "Random selection"
_FEW_HELD_OUT = 30


def learn(
    source: str | os.PathLike[str],
    label: str | None = None,
    *,
    model: str = DEFAULT_MODEL,
    n_qubits: int | None = None,
    strategy: str = "auto",
    max_labels: int | None = None,
    batch_size: int = 1,
    budget: Budget | None = None,
    device: str | Device = "simulator",
    shots: int | None = None,
    seed: int = 0,
    held_out: float = 0.3,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    resume: bool = False,
    read_options: Mapping[str, Any] | None = None,
    on_note: Callable[[str], object] = lambda note: None,
    on_round: Callable[[str, ActiveLearner], object] = lambda stage, learner: None,
) -> LearnResult:
    """Learn from a file or a built-in set, and write `out`/model.qurious and `out`/report.html.

    `out` defaults to the source's name followed by `-run`. Random selection trains the same model
    on as many labels, under a budget of the same size but counted apart. `on_note` hears each
    note as it arises, and `on_round` follows each round of either run. On a paid device or a
    real bench the budget covers all that runs there: random selection uses a simulator, and the
    model is scored only once.

    Each sampled measurement goes into `out`/run.sqlite as it arrives. With `resume`, a run that
    is there is continued, or only reported if it has finished.
    """
    check_choice("model", model, MODELS)
    check_choice("strategy", strategy, STRATEGIES)
    hardware = make_device(device, shots=shots)
    if (costly := is_costly(hardware)) and hardware.budget is None:
        hardware = replace(hardware, budget=budget)
    folder = Path(f"{Path(source).stem}-run" if out is None else out).expanduser()
    model_path, report_path = folder / "model.qurious", folder / "report.html"
    settings = {
        "label": label,
        "model": model,
        "qubits": n_qubits,
        "strategy": strategy,
        "batch_size": batch_size,
        "device": str(device),
        "shots": shots,
        "seed": seed,
        "held_out": held_out,
        **{f"max_{name}": limit for name, limit in vars(budget or Budget()).items()},
        "max_labels_in_budget": budget and budget.labels,
        "max_labels": max_labels,
        **(read_options or {}),
    }
    with open_run(folder, [model_path, report_path], resume=resume, force=force) as file:
        dataset = load_dataset(source, label, **(read_options or {}))
        data = split(dataset, seed, held_out)
        notes = [*dataset.notes, *(data.preprocessor.notes if data.preprocessor else ())]
        for note in notes:
            on_note(note)

        estimator = make_model(model, data.X[data.pool], device=hardware, n_qubits=n_qubits)
        allowed = training_share(budget or hardware.budget) if costly else budget
        train = partial(run, data, batch_size=batch_size, budget=allowed)
        both = partial(_train_both, train, estimator, strategy, max_labels, on_round)
        trained = train_once(file, both, dataset, settings, resume=resume, on_note=on_note)
        active, random = trained.runs
        for note in _caveats(data, active, costly):
            notes.append(note)
            on_note(note)

        result = LearnResult(
            name=dataset.name,
            label=str(dataset.label),
            model=model,
            device=hardware.description,
            data=data,
            active=active,
            random=random,
            scores=_scores(data, active, random),
            notes=tuple(notes),
            model_path=model_path,
            report_path=report_path,
            resumed_circuits=trained.resumed_circuits,
            lost_cost=trained.lost_cost,
        )
        if not (trained.reported and model_path.exists() and report_path.exists()):
            save(active.learner.model_, model_path, preprocessor=data.preprocessor)
            write_atomically(report_path, result.to_html().encode(errors="backslashreplace"))
            file.note("reported", True)
    return result


def _train_both(
    train: Callable[..., Run],
    model: Any,
    strategy: str,
    max_labels: int | None,
    on_round: Callable[[str, ActiveLearner], object],
) -> tuple[Run, Run]:
    costly, report = is_costly(model.device), partial(on_round, _ACTIVE)
    active = train(model, strategy, max_labels=max_labels, curve=not costly, callback=report)
    if len(active.learner.classes_) > 1 and active.cost.circuits < 2:
        raise InputError(f"The budget is too small to train at all. {active.learner.stop_reason_}")
    report(active.learner)  # its limit on labels is now where it chose to stop
    if strategy == "random":
        return active, active
    control = clone(model).set_params(device=stand_in(model.device)) if costly else model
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
        "logistic_all_labels": logistic("all", np.setdiff1d(data.pool, data.unlabelled)),
    }


def _caveats(data: Split, active: Run, costly: bool) -> Iterator[str]:
    """Say what limits the model, or the trust that its accuracy deserves."""

    def listed(classes: Any) -> str:
        more = f" and {len(classes) - 5:,} more" if len(classes) > 5 else ""
        return ", ".join(map(repr, classes[:5].tolist())) + more

    if costly and active.learner.strategy != "random":
        yield "Random selection ran on a noiseless sampled simulator, not on the device."
    if active.n_guessed:
        yield (
            f"While labels were few, the model also learnt from up to {active.n_guessed:,} rows "
            "whose labels a classical guide guessed. Random selection uses no guesses."
        )
    classes = np.unique(np.delete(data.y, data.unlabelled))
    if len(unmet := np.setdiff1d(classes, data.y[active.queried])):
        yield f"Never met among the labels asked for, so never predicted: {listed(unmet)}."
    if len(unscored := np.setdiff1d(classes, data.y[data.held_out])):
        yield f"Too rare to hold a row out, so not scored: {listed(unscored)}."
    if len(data.held_out) < _FEW_HELD_OUT:
        yield f"Few rows are held out ({len(data.held_out)}), so the accuracy is a rough guide."
