"""The harness must not give a ratio that it should withhold. Run: python -m pytest benchmarks"""

import time

import pandas as pd
import pytest

from benchmarks import _pages
from benchmarks._compare import checked, summary
from benchmarks._process import Caps, Outcome, measure
from benchmarks.spec import Case, Contender

CASE = Case("case", {}, [], clock="first")


def prepare(fault):
    def job():
        if fault == "error":
            raise RuntimeError("no luck")
        held = b"x" * 2**29 if fault == "memory" else b""
        time.sleep(60)
        return {"size": len(held)}

    return job


@pytest.mark.parametrize(
    ("fault", "seconds", "failure"),
    [("error", 30, "no luck"), ("time", 1, "timed out"), ("memory", 30, "over 0.25 GiB")],
)
def test_failures_are_named(fault, seconds, failure):
    contender = Contender("peer", "benchmarks.test_harness", options={"fault": fault})
    assert failure in measure(CASE, contender, Caps(seconds, 0.25)).failure


@pytest.mark.parametrize("wrong", [[1e-12, 0.0], [1e-12, float("nan")], [1e-12]])
def test_the_ratio_is_against_the_fastest_peer_that_agrees(wrong):
    def run(name, seconds, values=(1e-12, 1e-12)):
        return Outcome(Contender(name, ""), None, seconds, 0, 1, {"values": values})

    runs = [run("ours", 2), run("slow", 20), run("fast", 6), run("wrong", 1, wrong)]
    row = summary({"case": checked(CASE, runs)}).iloc[0]
    assert list(row[["Fastest peer", "Its ms", "Ratio"]]) == ["fast", 6000, "3x"]
    assert row["Also run"] == "slow, wrong (no result)"


def test_a_part_of_a_suite_replaces_only_its_own_rows(tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text("Before\n\n<!-- job -->\n<!-- /job -->\n\nAfter\n")
    monkeypatch.setattr(_pages, "PAGES", tmp_path)

    def publish(times, rows):
        table = pd.Series(times, name="ms").rename_axis("Case").to_frame()
        _pages.publish("page", "job", table, rows=rows)
        return [line for line in page.read_text().splitlines() if line.startswith("| ")]

    assert publish({"a": 1}, "abc") == []
    monkeypatch.setattr("sys.argv", ["job", "--publish"])
    publish({"a": 1, "b": 2, "c": 3}, "abc")
    assert publish({"b": 1234.5}, "ab") == ["| Case | ms |", "| a | 1 |", "| b | 1,234 |"]
    assert page.read_text().startswith("Before")
    assert page.read_text().endswith("<!-- /job -->\n\nAfter\n")
