"""The errors that qurious raises on purpose. The command line prints them without a traceback."""

from collections.abc import Collection
from difflib import get_close_matches


class QuriousError(Exception):
    """A stop whose message says all that the user needs."""


class InputError(QuriousError, ValueError):
    """An argument or a file is wrong; the message names the cause and the repair."""


class TooLargeError(InputError):
    """A request is past a limit, or cannot fit in this machine's memory."""


class BudgetExceededError(QuriousError):
    """A request would go past a budget, so none of it was run."""


class DeviceError(QuriousError):
    """A device cannot realise a circuit, or has failed."""


def check_choice(argument: str, value: object, choices: Collection[str]) -> None:
    """Refuse `value` unless it is one of `choices`, and suggest the nearest."""
    if isinstance(value, str) and value in choices:
        return
    nearest = get_close_matches(str(value), list(choices), n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(map(repr, choices))
    raise InputError(f"{argument} must be one of {listed}, but it was {value!r}.{hint}")
