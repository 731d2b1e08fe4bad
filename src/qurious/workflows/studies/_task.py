"""A unit of work, named by its content."""

import json
import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from typing import Any

import cloudpickle
import numpy as np

from qurious.errors import InputError, QuriousError

VERSION = version("qurious")


@dataclass(frozen=True, eq=False)
class Attachment:
    """An argument that is not JSON, such as a data set. `digest` stands for it in task names.

    Each task gets a copy of its own. A value that refuses to be pickled, as an instrument does,
    is shared instead, and its tasks run one at a time in the calling process.
    """

    value: Any
    digest: str

    @cached_property
    def pickled(self) -> bytes | None:
        """The value as bytes, or None if it cannot be copied."""
        try:
            return cloudpickle.dumps(self.value)
        except (QuriousError, TypeError, pickle.PicklingError):
            return None

    def copy(self) -> Any:
        """Return a copy of the value, or the value itself if it cannot be copied."""
        return self.value if self.pickled is None else pickle.loads(self.pickled)


@dataclass(frozen=True, eq=False)
class Task:
    """The call `function(**settings, **attachments)`.

    Workers must be able to import `function`. Its settings and its result are JSON data, in which
    NumPy's arrays and numbers become lists and plain numbers. An outcome that was saved under one
    `version` is not taken for another's.
    """

    function: Callable[..., Any]
    settings: Mapping[str, Any]
    attachments: Mapping[str, Attachment] = field(default_factory=dict)
    version: str = VERSION

    @property
    def path(self) -> str:
        """Where the function is found."""
        name = getattr(self.function, "__qualname__", "<unnamed>")
        if "<" in name:
            raise InputError(
                f"A task's function must be importable, but it was {self.function!r}. "
                "Define it with def, at the top level of a module."
            )
        return f"{self.function.__module__}.{name}"

    @property
    def arguments(self) -> str:
        """The settings as JSON, so that the function gets the same wherever it runs."""
        return to_json(dict(self.settings))

    @cached_property
    def name(self) -> str:
        """A hash of the function's path, the arguments and the version."""
        digests = {key: attachment.digest for key, attachment in self.attachments.items()}
        try:
            text = to_json([self.version, self.path, dict(self.settings), digests], sort_keys=True)
        except TypeError as error:
            raise InputError(f"A task's settings must be JSON data, but {error}.") from error
        return sha256(text.encode()).hexdigest()[:24]

    @property
    def portable(self) -> bool:
        """Whether another process can run it."""
        return all(attachment.pickled is not None for attachment in self.attachments.values())


@dataclass(frozen=True)
class Outcome:
    """A task's `value`, or else its `error`. `resumed` says that an earlier call saved it."""

    task: Task
    value: Any = None
    error: str | None = None
    resumed: bool = False


def to_json(value: Any, sort_keys: bool = False) -> str:
    return json.dumps(value, sort_keys=sort_keys, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not JSON data")
