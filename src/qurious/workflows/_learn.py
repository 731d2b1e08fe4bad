"""The main job: from a table to a model, a report, and an honest comparison.

Each step imports its libraries only once the steps before it have passed, so that a mistake is
refused at once.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import fields
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qurious.errors import InputError, check_source, did_you_mean
from qurious.workflows._output import open_run
from qurious.workflows._settings import Settings

if TYPE_CHECKING:
    from qurious.active import ActiveLearner
    from qurious.data import Dataset
    from qurious.workflows._dry_run import Forecast
    from qurious.workflows._result import LearnResult
    from qurious.workflows._split import Split


def learn(
    source: str | os.PathLike[str],
    label: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    resume: bool = False,
    on_note: Callable[[str], object] = lambda note: None,
    on_round: Callable[[str, ActiveLearner], object] = lambda stage, learner: None,
    **settings: Any,
) -> LearnResult:
    """Train a model from few labels, score it, and save it with a report: `qurious learn`.

    Part of the rows are held out for scoring, and active learning chooses which of the others'
    labels to read. For comparison, the same model is trained on as many labels chosen at random,
    and a linear model on the same labels and on all of them.

    Parameters
    ----------
    source
        A table, a folder of images, an `.npz` file of quantum data, or the name of a built-in set.
    label
        The column to predict, which holds classes or numbers.
    out
        The folder for `model.qurious`, `report.html` and `run.sqlite`. By default it is the
        source's name followed by `-run`.
    force
        Replace an earlier run in `out`.
    resume
        Continue the run in `out`, or only report it if it has finished, or start it if there is
        none. Limits may be raised; any other change to the settings or the data is refused.
    on_note
        Called with each note, such as a column that was left out, as it arises.
    on_round
        Called after each round of labels, with the name of the run and its `ActiveLearner`.
    **settings
        The fields of `Settings`, such as `model`, `max_labels`, `device` and `seed`. Options for
        reading the table go in one of them, as in `read_options={"ignore": ["batch"]}`.

    Returns
    -------
    LearnResult
        A `ClassResult`, or a `NumericResult` for a numeric target.

    Raises
    ------
    InputError
        If the data or a setting is wrong, or `out` already holds a run. This is checked before any
        circuit runs.
    BudgetExceededError
        If the budget for a paid device is too low to train the model and score it.

    Notes
    -----
    On a simulator or a twin, `budget` limits the active run's training. Random selection gets a
    budget of the same size for itself, and scoring has none. On a paid device or a real bench, the
    budget covers all that runs there: learning gets three quarters, the model is scored once with
    the rest, and random selection runs on an emulator. With a queue or a limit on jobs, too, the
    model is scored once and random selection is emulated. A fake back end follows the paid rule,
    unless the budget is too low for it; scoring then comes on top, and a note says so.

    A resumed run starts from the beginning, and the run file answers each job that it has seen. So
    the model, the questions and the costs come out as in an unbroken run. A limit applies to that
    cost, so the device may do one job more for each interruption; on a paid device or a real bench,
    such lost jobs count against the limit too.

    Examples
    --------
    >>> from qurious.workflows import learn
    >>> result = learn("iris", max_labels=9, out="iris-run")
    >>> active = result.scores["active"]
    >>> active.cost.labels, active.accuracy > 0.8
    (9, True)
    """
    check_source(source)
    chosen = _settings(settings)
    folder = Path(f"{Path(source).stem}-run" if out is None else out).expanduser()
    with open_run(folder, resume=resume, force=force) as file:
        dataset, data = _read(source, label, chosen, file.fact("data") if resume else None)
        if not resume:  # a finished run has a split of its own
            data()
        from qurious.workflows._comparison import compare

        return compare(file, dataset, data, chosen, resume, on_note, on_round)


def rehearse(
    source: str | os.PathLike[str],
    label: str | None = None,
    *,
    on_round: Callable[[str, ActiveLearner], object] = lambda stage, learner: None,
    **settings: Any,
) -> Forecast:
    """Find what `learn` would cost, by running it on an emulator: `qurious learn --dry-run`.

    The device is not touched, and nothing is written. The emulator of a photonic bench is its twin,
    that of the NMR twin has ideal gates, and that of a Qiskit back end is an offline copy with its
    published errors, or else a noiseless simulator.

    Parameters
    ----------
    source, label, on_round, **settings
        As for `learn`.

    Returns
    -------
    Forecast
        The expected costs of learning and of scoring once, and the expected score.

    Examples
    --------
    >>> from qurious.workflows import rehearse
    >>> rehearse("iris", max_labels=4, shots=100).learning.labels
    4
    """
    chosen = _settings(settings)
    _, data = _read(source, label, chosen)
    from qurious.workflows._dry_run import forecast

    return forecast(data(), chosen, on_round)


def _settings(given: dict[str, Any]) -> Settings:
    """Say where a keyword belongs if it is an option of the command, but no field of `Settings`."""
    names = [field.name for field in fields(Settings)]
    if unknown := [name for name in given if name not in names]:
        name = unknown[0]
        raise InputError(
            f"{name!r} is not a field of Settings.{did_you_mean(name, names)} Options for reading "
            "go in read_options, as in read_options={'ignore': ['batch']}, and limits on spending "
            "go in budget, as in budget=Budget(shots=100_000)."
        )
    return Settings(**given)


def _read(
    source: str | os.PathLike[str], label: str | None, settings: Settings, before: Any = None
) -> tuple[Dataset, Callable[[], Split]]:
    """The data set, and a function that gives its split. `before` is a resumed run's data."""
    from qurious.data import load_dataset
    from qurious.workflows._changes import read_as_before
    from qurious.workflows._split import split

    dataset = load_dataset(source, label, **read_as_before(settings.read_options or {}, before))
    return dataset, cache(partial(split, dataset, settings.seed, settings.held_out))
