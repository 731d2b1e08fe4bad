"""Find the command, and load that one alone."""

import atexit
import gc
import sys
from functools import cache

# Each is the function of that name in `_NAME.py`, whose signature Typer turns into options,
# or a list of such functions, which are its sub-commands.
COMMANDS = {
    "learn": "Train a quantum classifier on a table, asking for few labels.",
    "predict": "Print a saved model's prediction for each row of a table.",
    "label": "Answer the most useful questions yourself, in the terminal or the browser.",
    "ocr": "Print the characters in images.",
    "study": "Compare models and strategies over many seeds.",
    "reproduce": "Rerun the photonic or the NMR paper.",
    "calibrate": "Measure a photonic bench's plates.",
    "pulse": "Design an NMR pulse for a gate.",
}


def main(args: list[str] | None = None) -> None:
    """Run the command line, and exit."""
    args = sys.argv[1:] if args is None else args
    try:
        if args and args[0] in COMMANDS:
            _collect_rarely()
            from qurious.cli._invoke import invoke

            invoke(args[0], args[1:])
        else:
            _overview(args)
    except KeyboardInterrupt:
        sys.exit(130)


@cache
def _collect_rarely() -> None:
    """The libraries make a million lasting objects. Walking them would take a third of a job."""
    n_modules = 0

    def spare_imports(*_: object) -> None:
        nonlocal n_modules
        if n_modules < len(sys.modules):
            n_modules = len(sys.modules)
            gc.freeze()

    gc.set_threshold(50_000)
    gc.callbacks.append(spare_imports)
    atexit.register(gc.freeze)


def _overview(args: list[str]) -> None:
    """Answer --help, --version or a wrong command. Importing Typer would take most of the time."""
    from argparse import ArgumentParser

    parser = ArgumentParser(
        prog="qurious",
        description="Quantum classifiers trained with few labels and few measurements.",
        epilog="Try `qurious learn breast-cancer`, or `qurious COMMAND --help`.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose)
    if parser.parse_args(args).version:
        from importlib.metadata import version

        print("qurious", version("qurious"))
    else:
        parser.print_help()
    parser.exit()
