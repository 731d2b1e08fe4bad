"""A folder of finished tasks, one JSON file for each."""

import json
import os
from pathlib import Path
from typing import Any, cast

from qurious._atomic import write_atomically

_FORMAT = 1


class ResultFolder:
    """A folder of JSON records, one file for each, in which a study keeps its finished runs.

    Files need no locks, so several processes may share a network folder.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    def names(self) -> list[str]:
        """Return the names of the records, in order."""
        return sorted(file.stem for file in self.path.glob("*.json"))

    def read(self, name: str) -> dict[str, Any] | None:
        """Return a record, or None if it is missing, damaged or of another format."""
        try:
            saved = json.loads((self.path / f"{name}.json").read_bytes())
        except (OSError, ValueError):
            return None
        match saved:
            case {"format": version, "name": known, **record}:
                return cast(dict[str, Any], record) if (version, known) == (_FORMAT, name) else None
        return None

    def write(self, name: str, record: dict[str, Any]) -> None:
        """Save the record whole, or not at all."""
        text = json.dumps({"format": _FORMAT, "name": name, **record})
        write_atomically(self.path / f"{name}.json", text)
