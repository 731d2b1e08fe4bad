"""Print to a terminal so that users' text stays text."""

import sys
from typing import TextIO


def inert(text: str) -> str:
    """Spell out control characters, which could move the cursor, recolour or reorder a line."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    """Print a message on standard error."""
    _print(message, sys.stderr)


def show(result: str) -> None:
    """Print a result on standard output."""
    _print(result, sys.stdout)


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    # Flushing here lets a broken pipe or a full disk fail inside the command, where it is handled.
    print(
        inert(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True
    )
