"""The errors that qurious raises on purpose. The command line prints them without a traceback."""

import math
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real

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
    """A stop whose message says all that the user needs."""


class InputError(QuriousError, ValueError):
    """An argument or a file is wrong; the message names the cause and the repair."""


class TooLargeError(InputError):
    """A request is past a limit, or cannot fit in this machine's memory."""


class DamagedFileError(InputError):
    """A file that qurious wrote has been cut short or corrupted."""


class BudgetExceededError(QuriousError):
    """A request would go past a budget, so none of it was run."""


class DeviceError(QuriousError):
    """A device cannot realise a circuit, or has failed."""


class ConcentrationWarning(UserWarning):
    """A kernel's entries are so alike that shots cannot tell them apart."""


def did_you_mean(value: object, choices: Collection[str]) -> str:
    """A sentence, after a space, that suggests the nearest of `choices`; "" if none is near."""
    nearest = get_close_matches(str(value), list(choices), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def check_choice(argument: str, value: object, choices: Collection[str]) -> None:
    """Refuse `value` unless it is one of `choices`, and suggest the nearest."""
    if isinstance(value, str) and value in choices:
        return
    listed, hint = ", ".join(map(repr, choices)), did_you_mean(value, choices)
    raise InputError(f"{argument} must be one of {listed}, but it was {value!r}.{hint}")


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
