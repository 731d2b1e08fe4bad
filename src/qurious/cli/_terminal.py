"""Print to a terminal so that users' text stays text."""

import json
import sys
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, TextIO


def inert(text: str) -> str:
    """Spell out control characters, which could move the cursor, recolour or reorder a line."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def aligned(rows: Sequence[Sequence[object]]) -> str:
    """A table, with its first column to the left and the others to the right."""
    cells = [[inert(str(cell)).replace("\n", r"\n") for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip_longest(*cells, fillvalue=""))
    lines = ([name.ljust(first), *map(str.rjust, others, widths)] for name, *others in cells)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def say(message: str) -> None:
    """Print a message on standard error."""
    _print(message, sys.stderr)


def note(text: str) -> None:
    say(f"Note: {text}")


def show(result: str | dict[str, Any]) -> None:
    """Print a result on standard output. A dictionary is printed as JSON."""
    _print(result if isinstance(result, str) else json.dumps(result), sys.stdout)


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    # Flushing here lets a broken pipe or a full disk fail inside the command, where it is handled.
    print(
        inert(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True
    )
