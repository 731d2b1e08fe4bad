"""Rerun the paper over many seeds, and write its tables and plots beside ours."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qurious.devices.photonic import PhotonicBench, plan_route, u_route
from qurious.errors import QuriousError, TooLargeError, check_index
from qurious.report import Verdict
from qurious.report.photonic import ARMS, Arc, Comparison, EpochRoutes, paper_report, verdict
from qurious.workflows._output import output_paths
from qurious.workflows.photonic._protocol import POOL, SHIFTS, WIDTHS, epoch_bindings, run_seed
from qurious.workflows.studies import Claim, Task, run_tasks

_PLACES = [list(place) for place in product(("twin", "exact"), SHIFTS, ARMS)]
_POINT = ["labels", "evaluations", "device_seconds", "travel_deg", "accuracy"]
# A hundred times the default, which takes minutes. More is surely a slip.
_MOST_SEEDS = 10_000


@dataclass(frozen=True)
class PhotonicReproduction:
    """What the rerun of the photonic paper found.

    Attributes
    ----------
    runs
        A row for each test of each run, with its device, model, pattern, method (`arm`) and seed,
        what it had spent, and its accuracy. This is also `runs.csv`.
    comparison
        What each method spent to match training without active learning.
    routes
        The paper's stage routes and ours, for each model.
    paths
        The files that were written.
    """

    runs: pd.DataFrame
    comparison: Comparison
    routes: list[EpochRoutes]
    paths: list[Path]

    @property
    def verdict(self) -> Verdict:
        """The savings that the paper claims, beside those of its own methods on the twin."""
        return verdict(self.comparison)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data, for JSON."""
        routes = {each.model: each.means for each in self.routes}
        return self.comparison.to_dict() | {
            "verdict": self.verdict.to_dict(),
            "routes": routes,
            "paths": list(map(str, self.paths)),
        }


def reproduce(
    out: str | os.PathLike[str] = "photonic-paper",
    *,
    seeds: int = 100,
    offset_error_deg: float = PhotonicBench.offset_error_deg,
    n_jobs: int = -1,
    force: bool = False,
    resume: bool = False,
    on_note: Callable[[str], object] = lambda note: None,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> PhotonicReproduction:
    """Rerun the photonic paper on the twin and on the exact simulator, beside our own learner.

    Each seed trains both of the paper's models on its three patterns, by each of six methods.
    Finished runs are saved as they arrive.

    Parameters
    ----------
    out
        The folder for `report.html` and `runs.csv`.
    seeds
        How many times each run is repeated. The default takes minutes, and 10 give a quick look.
    offset_error_deg
        The most by which the twin's plates are off their stated zeros.
    n_jobs
        The number of processes, or -1 for one a core.
    force
        Start afresh, and replace any results in `out`.
    resume
        Go on from the runs that are saved in `out`. With `force` too, results from more seeds or
        from other settings may be replaced.
    on_note
        Called with each message for the user.
    on_progress
        Called with the number of pools done, and their total.

    Returns
    -------
    PhotonicReproduction

    Raises
    ------
    InputError
        If `out` holds results, and neither `force` nor `resume` allows for them.

    References
    ----------
    Ding et al., Active Learning on a Programmable Photonic Quantum Processor, arXiv:2208.02104.
    """
    if check_index("seeds", seeds, least=1) > _MOST_SEEDS:
        raise TooLargeError(f"seeds must be at most {_MOST_SEEDS:,}, but it was {seeds:,}.")
    PhotonicBench(offset_error_deg=offset_error_deg)  # refuses a bad size before any work
    report, table = output_paths(out, ["report.html", "runs.csv"], force or resume)
    shared = {"places": _PLACES, "offset_error_deg": offset_error_deg}
    tasks = [
        Task(run_seed, {"pattern": pattern, "seed": seed, **shared})
        for seed, pattern in product(range(seeds), WIDTHS)
    ]
    claim = Claim(report.parent, tasks, [report, table], force)
    if force and not resume:
        claim.forget()
    outcomes = run_tasks(
        claim.tasks(on_note), claim.runs.path, n_jobs=n_jobs, on_progress=on_progress
    )

    rows, arcs = [], []
    for outcome in outcomes:
        pattern, seed = outcome.task.settings["pattern"], outcome.task.settings["seed"]
        if outcome.error:
            raise QuriousError(f"Seed {seed} of pattern {pattern} failed: {outcome.error}")
        for (device, model, arm), run in zip(_PLACES, outcome.value, strict=True):
            rows += [[device, model, pattern, arm, seed, *point] for point in run["points"]]
            if device == "twin" and seed == 0:
                ending = np.array(run["positive"]), np.array(run["labelled"])
                arcs.append(Arc(model, pattern, WIDTHS[pattern], arm, *ending))
    runs = pd.DataFrame(rows, columns=["device", "model", "pattern", "arm", "seed", *_POINT])
    comparison, routes = Comparison(runs), [_epoch_routes(model, seeds) for model in SHIFTS]
    page = paper_report(comparison, arcs, routes, offset_error_deg)
    claim.publish(outcomes, {table: runs.to_csv(index=False, float_format="%.7g"), report: page})
    return PhotonicReproduction(runs, comparison, routes, [report, table])


def _epoch_routes(model: str, n_epochs: int) -> EpochRoutes:
    """Both routes through baseline epochs with random data and weights, from where a U ends."""
    rng, n_weights, pairs = np.random.default_rng(0), len(SHIFTS[model][0]), []
    for _ in range(n_epochs):
        x, weights = rng.uniform(0, np.pi, POOL), rng.uniform(0, np.pi, n_weights)
        angles = np.degrees(epoch_bindings(model, x, weights)) / 2
        start = angles[u_route(angles).order[-1]]
        pairs.append((angles, u_route(angles, start), plan_route(angles, start)))
    return EpochRoutes(model, pairs)
