"""Checks that contenders agree, and sets their figures side by side."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from rich.box import SIMPLE_HEAD
from rich.table import Table

from benchmarks._pages import number
from benchmarks._process import Outcome
from benchmarks.spec import Case


def checked(case: Case, outcomes: list[Outcome]) -> list[Outcome]:
    """`outcomes`, with each one whose results are not those of the first made a failure."""
    expected = outcomes[0].results
    return [
        replace(outcome, failure=outcome.failure or _disagreement(case, expected, outcome.results))
        for outcome in outcomes
    ]


def _disagreement(case: Case, expected: dict, results: dict) -> str | None:
    for name in sorted(expected.keys() - case.shown):
        if name not in results or np.shape(results[name]) != np.shape(expected[name]):
            return f"disagrees on the shape of {name}"
        error = np.max(np.abs(np.subtract(results[name], expected[name])))
        if not error <= case.tolerance * np.max(np.abs(expected[name])):
            return f"disagrees on {name} by {error:.1e}"
    return None


def _sides(outcomes: list[Outcome]) -> tuple[Outcome | None, list[Outcome]]:
    """Our best run, and the peers' runs that count, fastest first."""
    first = outcomes[0]
    done = sorted((run for run in outcomes if not run.failure), key=lambda run: run.seconds)
    ours = [run for run in done if run.contender.name == first.contender.name]
    peers = [run for run in done if run.contender.name != first.contender.name]
    return (None if first.failure else ours[0]), peers


def case_table(title: str, case: Case, outcomes: list[Outcome]) -> Table:
    """Every run of one case."""
    ours, _ = _sides(outcomes)
    figures = ["ms", "Over ours", "First result, s", "Peak MiB", *case.shown]
    table = Table("Contender", "Variant", title=title, title_justify="left", box=SIMPLE_HEAD)
    for heading in figures:
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Failure")
    for run in outcomes:
        cells = [
            number(1000 * run.seconds),
            _ratio(run.seconds, ours.seconds) if ours else "",
            number(run.first_seconds),
            number(run.peak_bytes / 2**20),
            *(_result(run, name) for name in case.shown),
        ]
        cells = [""] * len(cells) if run.failure else cells
        table.add_row(run.contender.name, run.contender.variant, *cells, run.failure)
    return table


def summary(cases: dict[str, list[Outcome]], shown: Iterable[str] = ()) -> pd.DataFrame:
    """Ours against the fastest peer, a case a row. A ratio above 1 is in our favour."""
    return pd.DataFrame([_summary_row(title, runs, shown) for title, runs in cases.items()])


def _summary_row(title: str, outcomes: list[Outcome], shown: Iterable[str]) -> dict[str, object]:
    ours, peers = _sides(outcomes)
    peer = peers[0] if peers else None
    both = [run for run in (ours, peer) if run]
    finished = {run.contender.name for run in [*both, *peers]}
    others = {run.contender.name for run in outcomes} - {run.contender.name for run in both}
    return {
        "Case": title,
        "Ours, ms": ours and 1000 * ours.seconds,
        "Fastest peer": peer and peer.contender.name,
        "Its ms": peer and 1000 * peer.seconds,
        "Ratio": ours and peer and _ratio(peer.seconds, ours.seconds),
        "Peak MiB": " / ".join(number(run.peak_bytes / 2**20) for run in both),
        **{name.capitalize(): " / ".join(_result(run, name) for run in both) for name in shown},
        "Also run": ", ".join(n if n in finished else f"{n} (no result)" for n in sorted(others)),
    }


def _result(run: Outcome, name: str) -> str:
    value = run.results.get(name, "")
    return number(value) if isinstance(value, int | float) else str(value)


def _ratio(theirs: float, ours: float) -> str:
    return f"{number(theirs / ours)}x"
