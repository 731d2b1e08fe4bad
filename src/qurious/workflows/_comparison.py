"""Train with active learning, and set the result beside its controls."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from qurious.active import STRATEGIES, ActiveLearner
from qurious.circuits import States
from qurious.data import Dataset
from qurious.devices import Device, Ledger, emulator, journalled
from qurious.errors import InputError, TooLargeError, check_choice
from qurious.store import Measurements, RunFile, check_storable, save, write_atomically
from qurious.workflows._baseline import baseline_predictions
from qurious.workflows._changes import plain_settings
from qurious.workflows._class_result import ClassResult
from qurious.workflows._diagram import diagram_of
from qurious.workflows._dry_run import narrower_than_asked
from qurious.workflows._numeric_result import NumericResult
from qurious.workflows._output import MODEL_FILE, REPORT_FILE, REVISION, is_whole
from qurious.workflows._quantum import observables_note
from qurious.workflows._record import Record, keep
from qurious.workflows._result import ACTIVE, RANDOM, LearnResult, listed
from qurious.workflows._resume import Trainings, as_planned, begin
from qurious.workflows._run import Run
from qurious.workflows._settings import Settings
from qurious.workflows._shares import Shares, is_costly, shares, uncovered
from qurious.workflows._split import Split

# With fewer, a 95% interval on the accuracy can be over 35 points wide.
_FEW_HELD_OUT = 30


def compare(
    file: RunFile,
    dataset: Dataset,
    split: Callable[[], Split],
    settings: Settings,
    resume: bool,
    on_note: Callable[[str], object],
    on_round: Callable[[str, ActiveLearner], object],
) -> LearnResult:
    """Do what is left of the run in `file`, and write the model and the report beside it."""
    notes: list[str] = []

    def note(*texts: str) -> None:
        for text in texts:
            notes.append(text)
            on_note(text)

    check_choice("strategy", settings.strategy, STRATEGIES)
    settings = as_planned(file, settings, note) if resume else settings
    device = settings.make_device()
    check_storable(device, "device")
    if is_costly(device) and device.budget is None:
        device = replace(device, budget=settings.budget)
    recorded = plain_settings({"label": dataset.label, **settings.recorded()})
    record = begin(file, dataset, recorded, resume, note)
    data = record.data if record else split()
    note(*dataset.notes, *data.all_notes, *settings.notes)
    if device.shots is None and settings.budget and settings.budget.shots is not None:
        note("The exact simulator spends no shots. To sample, give --shots too.")

    if record:
        resumed_circuits = record.active.cost.circuits
    else:
        with Ledger() as ledger:
            limits = shares(data, settings, device)
            note(*uncovered(settings, device, limits))
            record = _train(file, data, device, settings, limits, on_round)
        record = replace(record, diagram=diagram_of(dataset, data, record.active.learner, device))
        # Apart from the runs' own ledgers, or a crash would change where a budget stops them.
        ledger.charge(record.lost_cost)
        resumed_circuits = ledger.resumed_circuits
        keep(file, recorded, record)
        note(*narrower_than_asked(settings, device))
        file.note("revision", REVISION)
    note(*_relevant_columns(record), *observables_note(record.active.learner.model_))
    note(*_caveats(record, device))

    result = (NumericResult if data.numeric else ClassResult)(
        **vars(record),
        name=dataset.name,
        label=str(dataset.label),
        model=settings.model,
        device=device.description,
        notes=tuple(notes),
        model_path=file.path.with_name(MODEL_FILE),
        report_path=file.path.with_name(REPORT_FILE),
        resumed_circuits=resumed_circuits,
        control_emulated=record.has_control and _spares(device, record.active),
    )
    return _write(file, result, on_note)


def _train(
    file: RunFile,
    data: Split,
    device: Device,
    settings: Settings,
    divided: Shares,
    on_round: Callable[[str, ActiveLearner], object],
) -> Record:
    costly, limits = is_costly(device), divided._asdict()
    journal = Measurements(file, divided.total if costly else None)
    trainings = Trainings(file, divided.budget)

    def report(learner: ActiveLearner) -> None:
        trainings.repeat(learner)
        on_round(ACTIVE, learner)

    with ExitStack() as recording:
        recording.enter_context(journalled(journal))
        curve = not (costly or divided.total)
        active = random = settings.train(
            data, device, curve=curve, preview=True, callback=report, **limits
        )
        if active.has_varied_labels and active.cost.circuits < 2 and data.X is data.table:
            raise InputError(
                f"The budget is too small to train at all. {active.learner.stop_reason_}"
            )
        trainings.keep(active.learner)
        report(active.learner)  # its limit on labels is now where it chose to stop
        if _spares(device, active):  # the file then holds only what the real device was sent
            recording.close()
            device = emulator(device)
        if settings.strategy != "random":
            # A circuit may be too large for anything but the device. There is then no control.
            with Ledger(apart=True), suppress(TooLargeError):
                random = settings.train(
                    data,
                    device,
                    strategy="random",
                    preview=True,
                    max_labels=len(active.queried),
                    pseudo_labels=active.learner.pseudo_labels_,
                    callback=partial(on_round, RANDOM),
                    **limits | {"total": None},
                )
    weights = data.weights_for(settings.class_weight)
    row_sets = active.queried, data.labelled_pool
    logistic = [baseline_predictions(data, rows, weights) for rows in row_sets]
    return Record(data, active, random, logistic, journal.lost)


def _spares(device: Device, active: Run) -> bool:
    """Whether the device's time or its jobs are too dear to spend on the random control."""
    return is_costly(device) or device.queued or active.previewed


def _write(file: RunFile, result: LearnResult, on_note: Callable[[str], object]) -> LearnResult:
    """Write the two files. Those that this result was written to before stay, if they are whole."""
    reported, paths = file.fact("reported"), (result.model_path, result.report_path)
    written = tuple(path for path in paths if not (reported and is_whole(path)))
    for path in written:
        if reported and path.exists():
            on_note(f"{str(path)!r} was cut short or damaged, so it is written again.")
    if result.model_path in written:
        save(result.active.learner.model_, result.model_path, preprocessor=result.data.preprocessor)
    if result.report_path in written:
        write_atomically(result.report_path, result.to_html())
    if not reported:
        file.note("reported", True)
    return replace(result, written=written)


def _relevant_columns(record: Record) -> Iterator[str]:
    """Name a table's columns that the labels showed to matter, unless all matter alike."""
    relevance, names = record.active.learner.relevance_, record.data.columns
    if relevance is not None and names:
        weights = pd.Series(relevance, names).groupby(level=0, sort=False).max()
        if weights.nunique() > 1:
            ranked = weights[weights > 0].sort_values(ascending=False, kind="stable").index.tolist()
            yield f"The columns that the labels showed to matter, most first: {listed(ranked)}."


def _caveats(record: Record, device: Device) -> Iterator[str]:
    """Say what limits the comparison, or the trust that its accuracies deserve."""
    data, active = record.data, record.active
    if active.previewed:
        yield (
            "To send few jobs, the device was used only after the last label. The learning curves' "
            f"earlier points are from the {emulator(device).description}."
        )
    # A kernel model simulates only to tune itself, and has no weights that the simulation trained.
    if hasattr(model := active.learner.model_, "weights_") and model.simulated_circuits_:
        yield (
            f"The circuit was trained on a classical simulation ({model.simulated_circuits_:,} "
            "circuits), corrected from measurements on the device. Its predictions are measured."
        )
    if not record.has_control:
        yield "Random selection is left out, since only the device can run this circuit."
    elif _spares(device, active) and active.learner.strategy != "random":
        yield f"Random selection ran on the {emulator(device).description}, not on the device."
    if isinstance(data.X, States) and not device.exact:
        yield "The linear model was given the exact observables that the learner measured."
    if active.n_pseudo_labels and record.has_control:
        # In the first release, the control never had them.
        control = "had them too" if record.random.n_pseudo_labels else "had none"
        yield (
            f"The model also learnt from up to {active.n_pseudo_labels:,} "
            f"rows with pseudo-labels from a classical model. Random selection {control}, and "
            "logistic regression had none."
        )
    if not data.numeric and len(unscored := np.setdiff1d(data.classes, data.y[data.held_out])):
        yield f"Too rare to hold a row out, so not scored: {listed(unscored.tolist())}."
    if len(data.held_out) < _FEW_HELD_OUT:
        score = data.metric.main.words
        yield f"Few rows are held out ({len(data.held_out)}), so the {score} is a rough guide."
