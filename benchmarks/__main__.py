"""Time qurious beside its peers and print the ratios. Names may be patterns, such as '8q-*'."""

import json
import pkgutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from dataclasses import asdict, replace
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path

import psutil
from rich.console import Console

from benchmarks import suites
from benchmarks._compare import case_table, checked, summary
from benchmarks._environments import REQUIREMENTS, interpreter
from benchmarks._pages import add_publish, publish
from benchmarks._process import Caps, Outcome, measure
from benchmarks.spec import Case


def main() -> int:
    arguments = _parser().parse_args()
    if arguments.install:
        built = [interpreter(pins.stem) for pins in sorted(REQUIREMENTS.glob("*.txt"))]
        return 0 if all(built) else 1
    cases = _chosen(arguments)
    if arguments.list:
        for (suite, name), case in cases.items():
            print(suite, name, *dict.fromkeys(contender.name for contender in case.contenders))
        return 0

    console = Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 140)
    caps = Caps(arguments.timeout, arguments.memory)
    outcomes = {}
    for (suite, name), case in cases.items():
        runs = checked(case, [measure(case, each, caps) for each in case.contenders])
        outcomes[suite, name] = runs
        console.print(case_table(f"{suite} {name}", case, runs))
        if arguments.json:  # after each case, so that a broken-off run keeps its figures
            titled = {" ".join(key): value for key, value in outcomes.items()}
            arguments.json.write_text(json.dumps(titled, default=asdict))
        if arguments.publish:
            _publish(suite, outcomes)
    if not arguments.publish:
        for suite in dict.fromkeys(suite for suite, _ in outcomes):
            _publish(suite, outcomes)
    return int(
        any(
            run is runs[0] or run.failure.startswith("disagrees")
            for runs in outcomes.values()
            for run in runs
            if run.failure
        )
    )


def _cases(suite: str) -> list[Case]:
    return import_module(f"{suites.__name__}.{suite}").CASES


def _publish(suite: str, outcomes: dict[tuple[str, str], list[Outcome]]) -> None:
    print(suite)
    results = {name: runs for (own, name), runs in outcomes.items() if own == suite}
    names, command = [case.name for case in _cases(suite)], f"make bench ARGS='{suite} --publish'"
    shown = dict.fromkeys(name for case in _cases(suite) for name in case.shown)
    publish("speed", suite, summary(results, shown), rows=names, command=command)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", help="the suites to run (default: all)")
    add("--cases", nargs="+", metavar="NAME", help="the cases to run (default: all)")
    add("--peers", nargs="*", metavar="NAME", help="the peers to run; with no name, ours alone")
    add("--timeout", type=float, default=300, help="seconds for each process (default: 300)")
    half = round(psutil.virtual_memory().total / 2**31, 1)
    add("--memory", type=float, default=half, help="GiB for each process (default: half of all)")
    add("--json", type=Path, metavar="FILE", help="also write every run's figures here")
    add("--list", action="store_true", help="list the cases and their contenders")
    add("--install", action="store_true", help="only build every peer's environment")
    add_publish(parser)
    return parser


def _chosen(arguments: Namespace) -> dict[tuple[str, str], Case]:
    found = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    cases = [
        (suite, case)
        for suite in _matching("suite", found, arguments.suites or None)
        for case in _cases(suite)
    ]
    names = _matching("case", {case.name for _, case in cases}, arguments.cases)
    everyone = {contender.name for _, case in cases for contender in case.contenders}
    peers = _matching("peer", everyone, arguments.peers)
    chosen = {}
    for suite, case in cases:
        if case.name in names:
            kept = [c for c in case.contenders if c.name in (case.contenders[0].name, *peers)]
            chosen[suite, case.name] = replace(case, contenders=kept)
    return chosen


def _matching(kind: str, names: Collection[str], patterns: list[str] | None) -> list[str]:
    patterns = ["*"] if patterns is None else patterns
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            _parser().error(f"no {kind} matches {pattern!r}; there are {', '.join(sorted(names))}")
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


if __name__ == "__main__":
    sys.exit(main())
