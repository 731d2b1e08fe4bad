"""Read settings files."""

import os
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from qurious.errors import InputError, check_choice

_MOST_BYTES = 1 << 20


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The file's contents, or an `InputError` that names the file and the cause."""
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise InputError(f"{os.fspath(path)!r} must be a settings file of 1 MiB at most.")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{os.fspath(path)!r} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{os.fspath(path)!r} must be saved as UTF-8, as TOML is.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{os.fspath(path)!r} is not valid TOML: {error}.") from error


def check_keys(where: str, table: Mapping[str, Any], known: Collection[str]) -> None:
    """Refuse a misspelt key, and suggest the nearest."""
    for key in table:
        check_choice(f"A key of {where}", key, known)
