"""The errors that qurious raises on purpose. The command line prints them without a traceback."""

import math
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real
from os import PathLike

__all__ = [
    "BudgetExceededError",
    "ConcentrationWarning",
    "DamagedFileError",
    "DeviceError",
    "InputError",
    "QuriousError",
    "TooLargeError",
]


class QuriousError(Exception):
    """The base of every error that qurious raises on purpose.

    It is raised itself where an optional library is missing, or a run file cannot be written. The
    command line prints the message of any such error without a traceback, and ends with status 2.
    """


class InputError(QuriousError, ValueError):
    """Raised when an argument, a table or another file is wrong, or can be read in two ways.

    The message names the cause and the repair. It is also a `ValueError`, as scikit-learn expects.
    """


class TooLargeError(InputError):
    """Raised when a file or a request is past a limit, or cannot fit in this machine's memory.

    Examples are a table of over 500 MB, and a circuit that no simulation method can hold.
    """


class DamagedFileError(InputError):
    """Raised when a model file or a run file has been cut short or corrupted."""


class BudgetExceededError(QuriousError):
    """Raised when a request would go past a `Budget`. None of that request was run or paid for.

    An `ActiveLearner` that meets it stops, and keeps the model that it has.
    """


class DeviceError(QuriousError):
    """Raised when a device cannot run a circuit, or when an instrument or a provider fails.

    What was measured before the failure stays in the run file, so the run can be resumed.
    """


class ConcentrationWarning(UserWarning):
    """Issued when a kernel's entries are so alike that the shots cannot tell them apart.

    The model is then unlikely to learn. Wide or deep feature maps are the usual cause.
    """


def did_you_mean(value: object, choices: Collection[str]) -> str:
    """A sentence, after a space, that suggests the nearest of `choices`; "" if none is near."""
    nearest = get_close_matches(str(value), list(choices), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def check_source(source: object) -> None:
    """Refuse rows that are in memory, such as a DataFrame, where a file must be named."""
    if not isinstance(source, str | PathLike):
        raise InputError(
            "source must name a file, a folder or a built-in set, but its type was "
            f"{type(source).__name__}. Save the rows first, as with "
            "frame.to_csv('rows.csv', index=False), or give them to an estimator such as "
            "ActiveLearner."
        )


def check_choice(argument: str, value: object, choices: Collection[str]) -> None:
    """Refuse `value` unless it is one of `choices`, and suggest the nearest."""
    if isinstance(value, str) and value in choices:
        return
    listed, hint = ", ".join(map(repr, choices)), did_you_mean(value, choices)
    raise InputError(f"{argument} must be one of {listed}, but it was {value!r}.{hint}")


def refuse_qiskit(argument: str, value: object) -> None:
    """Refuse a Qiskit circuit, and say how to convert it. This does not import Qiskit."""
    if any(kind.__name__ == "QuantumCircuit" for kind in type(value).__mro__):
        raise InputError(
            f"{argument} must be a name or a qurious Circuit, but it was a Qiskit QuantumCircuit. "
            "Convert it with qurious.circuits.from_qiskit."
        )


def check_index(what: str, value: object, least: int = 0) -> int:
    """Return `value` as an int, if it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{what} must be a whole number from {least} up, but it was {value!r}.")
    return int(value)


def check_number(name: str, value: object, least: float = 0.0, most: float = math.inf) -> float:
    """Return `value` as a float, if it is a finite number from `least` to `most`."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and least <= number <= most):
        span = f"from {least:g} " + ("up" if most == math.inf else f"to {most:g}")
        raise InputError(f"{name} must be a number {span}, but it was {value!r}.")
    return number
