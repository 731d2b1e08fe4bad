"""Checks that contenders agree, and sets their figures side by side."""

from dataclasses import replace

import numpy as np
from rich.box import SIMPLE_HEAD
from rich.table import Table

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
    table = _table(title, ["Contender", "Variant"], figures, "Failure")
    for run in outcomes:
        cells = [
            _number(1000 * run.seconds),
            _ratio(run.seconds, ours.seconds) if ours else "",
            _number(run.first_seconds),
            _number(run.peak_bytes / 2**20),
            *(str(run.results.get(name, "")) for name in case.shown),
        ]
        cells = [""] * len(cells) if run.failure else cells
        table.add_row(run.contender.name, run.contender.variant, *cells, run.failure)
    return table


def summary_table(cases: dict[str, list[Outcome]]) -> Table:
    """Ours against the fastest peer, a case a row. A ratio above 1 is in our favour."""
    figures = ["Peer, ms", "Ours, ms", "Time ratio", "Memory ratio"]
    table = _table("Fastest peer over ours", ["Case", "Fastest peer"], figures, "No result")
    for title, outcomes in cases.items():
        ours, peers = _sides(outcomes)
        finished = {run.contender.name for run in [*peers, *([ours] if ours else [])]}
        missing = sorted({run.contender.name for run in outcomes} - finished)
        peer = peers[0] if peers else None
        cells = [_number(1000 * run.seconds) if run else "" for run in (peer, ours)] + ["", ""]
        if ours and peer:
            cells[2:] = _ratio(peer.seconds, ours.seconds), _ratio(peer.peak_bytes, ours.peak_bytes)
        table.add_row(title, peer.contender.name if peer else "", *cells, ", ".join(missing))
    return table


def _table(title: str, names: list[str], figures: list[str], remark: str) -> Table:
    table = Table(*names, title=title, title_justify="left", box=SIMPLE_HEAD)
    for heading in figures:
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column(remark)
    return table


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _ratio(theirs: float, ours: float) -> str:
    return f"{_number(theirs / ours)}x"
