"""The harness must not give a ratio that it should withhold. Run: python -m pytest benchmarks"""

import time

import pytest
from rich.console import Console

from benchmarks._compare import checked, summary_table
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
    console = Console(record=True, width=200)
    console.print(summary_table({"case": checked(CASE, runs)}))
    assert "case fast 6,000 2,000 3x 1x wrong" in " ".join(console.export_text().split())
