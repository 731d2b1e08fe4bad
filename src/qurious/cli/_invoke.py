"""Run one command, and end every foreseeable failure with one message."""

import sys
from collections.abc import Callable
from importlib import import_module
from inspect import Parameter, Signature, isfunction, signature
from typing import get_args

import typer

from qurious.cli._terminal import say
from qurious.errors import QuriousError


def make_app(name: str) -> typer.Typer:
    command = getattr(import_module(f"qurious.cli._{name}"), name)
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=isinstance(command, list),
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for function in command if isinstance(command, list) else [command]:
        app.command()(_with_groups(function))
    return app


def invoke(name: str, args: list[str]) -> None:
    app = make_app(name)
    try:
        app(args, prog_name=f"qurious {name}")
    except QuriousError as error:
        say("\n".join([f"Error: {error}", *getattr(error, "__notes__", ())]))
        sys.exit(2)
    except MemoryError:
        say("Error: there is not enough memory for this. Use fewer rows or columns.")
        sys.exit(2)
    except OSError as error:
        say(f"Error: the output could not be written: {error.strerror}.")
        sys.exit(1)


def _with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Replace each parameter that is annotated with a function by that function's options."""
    groups, options = {}, list[Parameter]()
    for name, parameter in signature(command).parameters.items():
        match get_args(parameter.annotation):
            case _, gather if isfunction(gather):
                groups[name] = gather
                options += signature(gather).parameters.values()
            case _:
                options.append(parameter)

    def run(**given: object) -> None:
        for name, gather in groups.items():
            given[name] = gather(**{key: given.pop(key) for key in signature(gather).parameters})
        try:
            command(**given)
        except KeyboardInterrupt as interruption:  # which Typer would end without a word
            for text in getattr(interruption, "__notes__", ()):
                say(text)
            raise

    run.__name__, run.__doc__ = command.__name__, command.__doc__
    vars(run)["__signature__"] = Signature([o.replace(kind=o.KEYWORD_ONLY) for o in options])
    return run
