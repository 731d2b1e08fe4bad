"""Run one command, and end every foreseeable failure with one message."""

import sys
from importlib import import_module

import typer

from qurious.cli._terminal import say
from qurious.errors import QuriousError


def invoke(name: str, args: list[str]) -> None:
    command = getattr(import_module(f"qurious.cli._{name}"), name)
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=isinstance(command, list),
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for function in command if isinstance(command, list) else [command]:
        app.command()(function)
    try:
        app(args, prog_name=f"qurious {name}")
    except QuriousError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except MemoryError:
        say("Error: there is not enough memory for this. Use fewer rows or columns.")
        sys.exit(2)
    except OSError as error:
        say(f"Error: the output could not be written: {error.strerror}.")
        sys.exit(1)
