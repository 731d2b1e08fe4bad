"""Writes the benchmarks' figures into the manual, so that nobody types them.

A page in docs/benchmarks marks the place for a table with two lines, `<!-- NAME -->` and
`<!-- /NAME -->`. Whatever stands between them is replaced.
"""

import platform
import re
import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from datetime import date
from numbers import Real
from pathlib import Path

import pandas as pd
from joblib import cpu_count

PAGES = Path(__file__).parents[1] / "docs" / "benchmarks"
_FLAG = "--publish"


def add_publish(parser: ArgumentParser) -> None:
    parser.add_argument(_FLAG, action="store_true", help="write the figures into docs/benchmarks")
    parser.allow_abbrev = False  # `publish` looks for the flag in full


def publish(
    page: str,
    block: str,
    table: pd.DataFrame,
    note: str = "",
    rows: Sequence[str] | None = None,
    command: str | None = None,
) -> None:
    """Print a table and, if the command line has --publish, write it into a page.

    A named index becomes the first column. `note` is a sentence to stand under the table. `rows`
    lists the first cell of every row that the block should have, in order: those that `table`
    lacks are kept from the page. `command` is how to rerun it, if not as this process was started.
    """
    table = table.reset_index(drop=not any(table.index.names))
    head, *body = (_line(cells) for cells in [table.columns, *table.itertuples(index=False)])
    rule = "|---" * len(table.columns) + "|"
    print(head, rule, *body, note, sep="\n", flush=True)
    if _FLAG not in sys.argv:
        return

    path, opening, closing = PAGES / f"{page}.md", f"<!-- {block} -->", f"<!-- /{block} -->"
    before, found, rest = path.read_text(encoding="utf-8").partition(opening)
    old, closed, after = rest.partition(closing)
    if not (found and closed):
        sys.exit(f"{path} needs the lines {opening} and {closing}")
    if rows is not None:
        kept = old.splitlines() if head in old.splitlines() else []
        lines = {line[2:].partition(" | ")[0]: line for line in [*kept, *body]}
        body = [lines[name] for name in rows if name in lines]
    source = f"*Written by `{command or _command()}` on {date.today()}, on {_machine()}.*"
    parts = [before + opening, "\n".join([head, rule, *body]), note, source, closing + after]
    path.write_text("\n\n".join(filter(None, parts)), encoding="utf-8")


def number(value: float) -> str:
    """Three significant figures, or the whole number if that has more."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _line(cells: Sequence[object]) -> str:
    return "| " + " | ".join(map(_cell, cells)) + " |"


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    return number(value) if isinstance(value, Real) else str(value).replace("|", r"\|")


def _command() -> str:
    """This process's command line, with FOLDER for each path that is particular to one machine."""
    words = ("FOLDER" if Path(word).is_absolute() else word for word in sys.orig_argv[1:])
    return shlex.join(["python", *words])


def _machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return f"{cpu_count()} cores ({named[1] if named else platform.machine()})"
