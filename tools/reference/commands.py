"""The page of commands, made from their --help."""

import re
from collections.abc import Iterator
from inspect import cleandoc
from typing import Any

from typer import Context
from typer.main import get_command

from qurious.cli._invoke import make_app
from qurious.cli._main import COMMANDS

_OPENING = """\
<!-- `make docs` writes this page from each command's --help. -->

# Commands

A command ends with status 0 when it has done its job, 2 when it refuses its input, and 130 on
Ctrl-C. Status 1 means that it could not write its output, that a run of a study failed, or that a
pulse fell short of its fidelity.
"""


def page() -> str:
    sections = (
        line
        for name in COMMANDS
        for line in _section(f"qurious {name}", get_command(make_app(name)))
    )
    return "\n".join([_OPENING, *sections])


def _section(name: str, command: Any) -> Iterator[str]:
    if parts := getattr(command, "commands", None):
        yield f"## {name}\n\n{COMMANDS[name.split()[1]]}\n"
        for part, each in parts.items():
            yield from _section(f"{name} {part}", each)
        return
    context = Context(command, info_name=name)
    yield f"{'#' * len(name.split())} {name}\n"
    yield f"```text\n{name} {' '.join(command.collect_usage_pieces(context))}\n```\n"
    yield _plain(cleandoc(command.help)) + "\n"
    yield "| Argument or option | Meaning |\n|---|---|"
    for parameter in command.params:
        if record := parameter.get_help_record(context):
            spelling, meaning = (" ".join(text.split()) for text in record)
            yield "| `{}` | {} |".format(
                *(t.replace("|", r"\|") for t in (spelling, _plain(meaning)))
            )
    yield ""


def _plain(text: str) -> str:
    """Escape what Markdown would take for mark-up, outside `code`."""
    return re.sub(r"`[^`]*`|([*<_])", lambda found: "\\" * bool(found[1]) + found[0], text)
