"""The key that answers with each class, and what a typed name means."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import NamedTuple

from qurious.errors import InputError
from qurious.workflows.labelling._classes import (
    class_name,
    find_class,
    is_number,
    read_class,
    resembled_class,
)
from qurious.workflows.labelling._history import History
from qurious.workflows.labelling._items import Items
from qurious.workflows.labelling._numbers import read_number

# The page and the terminal use these keys for commands.
_RESERVED = "+=/?"


class Match(NamedTuple):
    """What a typed name means.

    `name` is the class as it would be stored. `needs_asking` says that it is a new class which the
    person may not have meant to add, and `likely` is the known one that they may have meant.
    """

    name: str
    needs_asking: bool = False
    likely: str | None = None


class Keyboard:
    """The keys and the names of a run's classes, as they stand now.

    `keys` has each class's key, or "" if it has none. `spells` says that the classes are written
    characters, so that each key means itself alone.
    """

    def __init__(self, history: History, items: Items) -> None:
        self._history, self._classes = history, history.classes
        self._of_characters = bool(items.dataset.characters)
        lengths = set(map(len, self._classes))
        # A page's first classes may happen to be joined letters, such as "ry".
        self.spells = (self._of_characters and 1 in lengths) or (items.pages and lengths == {2})
        self.keys = (
            {
                name: name if len(name) == 1 and name not in _RESERVED else ""
                for name in self._classes
            }
            if self.spells
            else _assign_keys(history.places)
        )

    @property
    def presses(self) -> dict[str, str]:
        """The class for each key press. Case counts wherever it could mean another class."""
        exact = {key: name for name, key in self.keys.items() if key}
        caps_lock = {key.upper(): name for key, name in exact.items() if key != name}
        unshifted = (
            {} if self._of_characters else {key.lower(): name for key, name in exact.items()}
        )
        return caps_lock | unshifted | exact

    def find(self, text: str) -> str | None:
        """The known class that has `text` for its name or its key."""
        return find_class(text, self._classes) or self._keyed(text)

    def require(self, text: str) -> str:
        """The same, for a class that must exist."""
        if name := self.find(text):
            return name
        raise InputError(f"{text!r} is not a class or a key.")

    def interpret(self, text: str) -> str:
        """The class that `text` means where nobody can be asked. A likely typo is refused."""
        history = self._history
        if history.numeric:
            return read_number(text)
        name = self.find(text) or history.renamed(text)
        return name or read_class(text, self._classes, history.closed) or self.require(text)

    def match(self, text: str, *, new: bool = False) -> Match:
        """What `text` means when typed as an answer or, with `new`, as the name of a new class."""
        if self._history.numeric:
            return Match(read_number(text))
        name, classes = class_name(text), self._classes
        if known := find_class(name, classes) if new else self.find(name):
            return Match(known)
        unsigned = name.removeprefix("+") or name
        if unsigned != name and not new:
            return self.match(unsigned, new=True)
        likely = (
            self.find(unsigned) or self._history.renamed(name) or resembled_class(name, classes)
        )
        return Match(name, bool(likely or (classes and not new)), likely)

    def _keyed(self, text: str) -> str | None:
        return next((name for name, key in self.keys.items() if key and key == text.strip()), None)


def _assign_keys(places: Sequence[str | None]) -> dict[str, str]:
    """A letter or a digit is its own key. The others get one each, until the keys run out."""
    classes = list(filter(None, places))
    own = {name for name in classes if len(name) == 1 and name.isalnum()}
    # Beside a class called 10, the key 1 would be misread.
    digits = "" if any(map(is_number, classes)) else "1234567890"
    free = (key for key in digits + ascii_lowercase if key not in own and key.upper() not in own)
    keys = [name if name in own else next(free, "") for name in places]
    return {name: key for name, key in zip(places, keys, strict=True) if name}
