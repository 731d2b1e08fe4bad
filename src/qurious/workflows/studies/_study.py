"""A grid of data sets, models, devices, strategies and seeds."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np

from qurious._toml import check_keys, read_toml
from qurious.devices import Budget
from qurious.errors import InputError, TooLargeError, check_index
from qurious.workflows._catalogue import DEFAULT_MODEL
from qurious.workflows.studies._claim import Claim
from qurious.workflows.studies._entries import checked
from qurious.workflows.studies._folder import files_of, paths_in
from qurious.workflows.studies._grid import cross
from qurious.workflows.studies._harness import run_tasks
from qurious.workflows.studies._probe import check_models
from qurious.workflows.studies._result import StudyResult
from qurious.workflows.studies._sources import load_sources

# Every outcome is held in memory, and has a file of its own.
_MOST_RUNS = 200_000


@dataclass(frozen=True)
class Study:
    """Each model on each data set and device, with each strategy, for each seed.

    Runs with one seed share their split and their random rows, so methods are compared in pairs.
    The parameters are the keys of a study file. Each of the first four takes one entry or a list,
    and `(title, entry)` gives an entry its name in the report.

    Parameters
    ----------
    data
        Built-in sets by name, files, dictionaries of `file`, `label` and reading options, or
        `(X, y)`. All must have one kind of target. A `y` of floats is numeric if it has fractions
        or over 30 values.
    models
        Names, dictionaries of `name` and options, or scikit-learn estimators.
    strategies
        Names, dictionaries of `name` and options, or functions.
    devices
        Names, dictionaries of `name` and options, or devices. Each run gets a fresh copy of a
        simulator or a twin. The runs of an instrument or a paid device go one at a time in this
        process, and share its budget.
    seeds
        How many seeds, or a list of them.
    max_labels, batch_size, budget, held_out, pseudo_labels, class_weight
        As for `qurious.workflows.learn`, and for each run.
    target
        The accuracy or R² whose cost is reported. None is where random selection ends.
    random, baseline, control
        Whether to add random selection, a linear model, and each model without entanglement.
    title
        The report's heading.
    base
        The folder from which relative file names start.

    Examples
    --------
    >>> study = Study("iris", seeds=2, max_labels=6, baseline=False)
    >>> study.run(n_jobs=1).runs.strategy.tolist()
    ['auto', 'auto', 'random', 'random']
    """

    data: Any
    models: Any = DEFAULT_MODEL
    strategies: Any = "auto"
    devices: Any = "simulator"
    seeds: int | Sequence[int] = 20
    max_labels: int | None = None
    batch_size: int = 1
    budget: Budget | Mapping[str, float] | None = None
    held_out: float = 0.3
    target: float | None = None
    random: bool = True
    baseline: bool = True
    control: bool = False
    title: str = "Study"
    base: str | os.PathLike[str] = "."
    pseudo_labels: bool | str = "auto"
    class_weight: Mapping[Any, float] | str | None = None

    def __post_init__(self) -> None:
        for key, value in vars(self).items():
            checked(key, value)

    @classmethod
    def from_toml(cls, path: str | os.PathLike[str]) -> Self:
        """Return the study in a TOML file. The files that it names start from its own folder."""
        table, path = read_toml(path), Path(path).expanduser()
        check_keys(path.name, table, [field.name for field in fields(cls) if field.name != "base"])
        if "data" not in table:
            raise InputError(f'{path.name} must list its data. Add a line such as data = ["wine"].')
        return cls(**{"title": path.stem, **table, "base": path.absolute().parent})

    def run(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        n_jobs: int = -1,
        scheduler: Any = None,
        force: bool = False,
        on_note: Callable[[str], object] = lambda note: None,
        on_progress: Callable[[int, int], object] = lambda done, total: None,
    ) -> StudyResult:
        """Do the runs that the folder `out` lacks, and write the report and the tables there.

        Each run is named by a hash of its settings, its data and the version of qurious. A study
        that another version finished is reported as it was, but if it needs any new run, all are
        made again, since old and new ones cannot be paired.

        Parameters
        ----------
        out
            The folder. With None, nothing is saved.
        n_jobs, scheduler, on_progress
            As for `run_tasks`.
        force
            Replace another study's report and tables. Saved runs are still reused.
        on_note
            Called with each remark about the data or the grid.

        Returns
        -------
        StudyResult
            The tables and figures. A run that failed is recorded in it, and raises nothing.

        Raises
        ------
        InputError
            Before any run starts, if a name, an option or the data is wrong. A model that suits
            only some of the data sets or devices is let through, and its other runs fail.
        """
        seeds, base = self._seeds(), Path(self.base)
        switches = {"random": self.random, "baseline": self.baseline, "control": self.control}
        sources = load_sources(self.data, base, seeds[0], self.held_out)
        lists = self.models, self.devices, self.strategies
        cells, notes = cross(*lists, base, sources[0].split.metric, **switches)
        _check_size(len(seeds) * len(sources) * len(cells))
        wishes = (cell.strategy.settings.get("pseudo_labels", self.pseudo_labels) for cell in cells)
        if sources[0].split.numeric and True in wishes:
            raise InputError("Pseudo-labels are only for classes, but the target is a number.")
        check_models(cells, [source.split for source in sources])
        for source in sources:
            source.split.weights_for(self.class_weight)  # refuses a class that is not there
            notes += [f"{source.title}: {note}" for note in source.notes]
            if self.control and np.iscomplexobj(source.split.X):
                notes.append(
                    f"{source.title}: its rows are quantum states, which stay entangled in the "
                    "control."
                )
        shared = self._shared_settings()
        grid = {
            (source.title, *cell.key, seed): cell.task(source, shared | {"seed": seed})
            for source, cell, seed in product(sources, cells, seeds)
        }
        # Seed by seed, so that a study that is cut short has whole pairs.
        places = sorted(grid, key=lambda place: place[-1])
        tasks, saved = [grid[place] for place in places], None
        if folder := None if out is None else Path(out).expanduser():
            claim = Claim(folder, tasks, paths_in(folder, sources), force)
            tasks, saved = claim.tasks(notes.append), claim.runs.path
        for note in notes:
            on_note(note)
        done = run_tasks(tasks, saved, n_jobs=n_jobs, scheduler=scheduler, on_progress=on_progress)
        by_place = dict(zip(places, done, strict=True))
        outcomes = {place: by_place[place] for place in grid}
        result = StudyResult(self.title, sources, cells, seeds, outcomes, self.target, notes)
        if folder:
            claim.publish(done, dict(files_of(result, folder)))
        return result

    def _shared_settings(self) -> dict[str, Any]:
        keys = ["held_out", "max_labels", "batch_size", "budget"]
        # Only where they are set, so that runs saved before these keys existed keep their names.
        newer = "pseudo_labels", "class_weight"
        keys += [key for key in newer if getattr(self, key) != getattr(Study, key)]
        return {key: checked(key, getattr(self, key)) for key in keys}

    def _seeds(self) -> list[int]:
        given: Any = self.seeds
        if isinstance(given, str) or not isinstance(given, Collection):
            given = range(check_index("seeds", given, 1))
        _check_size(len(given))
        seeds = sorted(check_index("A seed", seed) for seed in given)
        if not seeds or len(set(seeds)) < len(seeds) or seeds[-1] >= 2**32:
            raise InputError(
                f"seeds must be a count, or a list of different seeds below {2**32:,}, "
                f"but it was {self.seeds!r}."
            )
        return seeds


def _check_size(n_runs: int) -> None:
    if n_runs > _MOST_RUNS:
        raise TooLargeError(
            f"A study must have at most {_MOST_RUNS:,} runs, but this has {n_runs:,} or more. "
            "Use fewer seeds, or divide it."
        )
