"""Molecules from TOML files, the built-in ones too."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

from qurious._toml import check_keys, read_toml
from qurious.devices.nmr._molecule import Molecule, Spin
from qurious.errors import InputError, check_choice

_BUILT_IN = Path(__file__).parent / "molecules"


def load_molecule(source: str | os.PathLike[str] = "iodotrifluoroethylene") -> Molecule:
    """Return a built-in molecule, or the one that a TOML file describes.

    Parameters
    ----------
    source
        A file, or one of two names. "iodotrifluoroethylene" is the sample of Li, Liu, Xu and Du,
        with one carbon and three fluorines. Its shifts and couplings are second-hand, and its
        relaxation times are assumed. All the values of "chloroform" are assumed.

    Raises
    ------
    InputError
        If the name is unknown, or the file cannot be read or has a wrong key or value.

    Examples
    --------
    >>> load_molecule("chloroform").names
    ['C', 'H']
    """
    path = Path(source)
    if isinstance(source, str) and source.isidentifier():
        names = sorted(file.stem for file in _BUILT_IN.glob("*.toml"))
        check_choice("molecule", source, [*names, "FILE.toml"])
        path = _BUILT_IN / f"{source}.toml"
    table = read_toml(path)
    try:
        check_keys("a molecule", table, [field.name for field in fields(Molecule)])
        table |= {"spins": _spins(table.get("spins")), "couplings_hz": _couplings(table)}
        return Molecule(table.pop("name", path.stem), **table)
    except InputError as error:
        raise type(error)(f"In {os.fspath(source)!r}: {error}") from None


def _spins(entries: Any) -> list[Spin]:
    keys = [field.name for field in fields(Spin)]
    if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        raise InputError(f"There must be a [[spins]] table for each spin, with {', '.join(keys)}.")
    for place, entry in enumerate(entries, 1):
        check_keys(f"spin {place}", entry, keys)
        if missing := [key for key in keys if key not in entry]:
            raise InputError(f"Spin {place} must also have {' and '.join(missing)}.")
    return [Spin(**entry) for entry in entries]


def _couplings(table: dict[str, Any]) -> list[tuple[Any, ...]]:
    entries = table.get("couplings_hz", {})
    if not (isinstance(entries, dict) and all(pair.count("-") == 1 for pair in entries)):
        raise InputError(
            f"[couplings_hz] must have lines such as C-F1 = -297.71, but it was {entries!r}."
        )
    return [(*map(str.strip, pair.split("-")), hz) for pair, hz in entries.items()]
