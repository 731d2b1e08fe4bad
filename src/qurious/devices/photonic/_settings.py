"""A bench as a TOML file, and the measured zeros that are kept beside it."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, TypeVar

from qurious._toml import check_keys, read_toml
from qurious.devices.photonic._parts import Detectors, Imperfections, Motion, Plate
from qurious.errors import InputError

Bench = TypeVar("Bench")

_PLAIN = ("shots", "pair_shots", "rate_hz", "beam_splitter", "route", "rehearse")
_TABLES = ("plates", "counter", "motion", "twin")
_HIDDEN = ("offset_error_deg", "build_seed")
_ZEROS_FORMAT = 1


def read_bench(
    build: Callable[..., Bench], path: str | os.PathLike[str], options: Mapping[str, Any]
) -> Bench:
    """Build the bench that the file describes, as overridden by `options`."""
    file = read_toml(path)
    with _blaming(path):
        found = _arguments(file)
        if "shots" in options:
            found.pop("pair_shots", None)
        bench = build(**(found := found | dict(options)))
    saved = zeros_path(path, found.get("rehearse", False))
    if "zeros_deg" in found or not saved.exists():
        return bench
    zeros = _read_zeros(saved)
    with _blaming(saved):
        return build(**found, zeros_deg=zeros)


@contextmanager
def _blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In {os.fspath(path)!r}: {error}") from None


def zeros_path(bench_path: str | os.PathLike[str], rehearse: bool = False) -> Path:
    """Return the path of a bench file's zeros. Those of its emulators are kept in another file."""
    path = Path(bench_path).expanduser()
    return path.with_name(f"{path.stem}.{'rehearsal-' * rehearse}zeros.toml")


def zeros_text(zeros_deg: Mapping[str, float]) -> str:
    """Return the TOML text of a file of zeros, given each plate's by its name."""
    lines = [f"{json.dumps(name, ensure_ascii=False)} = {z:.4f}" for name, z in zeros_deg.items()]
    head = ["# Measured by qurious calibrate --short.", f"format = {_ZEROS_FORMAT}", ""]
    return "\n".join([*head, "[zeros_deg]", *lines, ""])


def _read_zeros(path: Path) -> dict[str, float]:
    file = read_toml(path)
    if file.get("format") != _ZEROS_FORMAT or not isinstance(file.get("zeros_deg"), dict):
        raise InputError(
            f"{str(path)!r} must hold zeros in format {_ZEROS_FORMAT}, but it does not. "
            "Delete it, and run qurious calibrate --short again."
        )
    return file["zeros_deg"]


def _arguments(file: dict[str, Any]) -> dict[str, Any]:
    if not file:
        raise InputError("A bench must be described, but the file is empty.")
    check_keys("a bench", file, [*_PLAIN, *_TABLES])
    twin = dict(_table("[twin]", file.get("twin", {})))
    check_keys("[twin]", twin, [*_HIDDEN, *(field.name for field in fields(Imperfections))])
    # The file is one bench, whichever seed a run has: else its saved zeros would be wrong.
    found: dict[str, Any] = {"build_seed": 0}
    found |= {key: twin.pop(key) for key in _HIDDEN if key in twin}
    found |= {key: file[key] for key in _PLAIN if key in file}
    found["imperfections"] = Imperfections(**twin)
    found["motion"] = _build(Motion, "[motion]", file.get("motion", {}))
    if "counter" in file:
        found["detectors"] = _build(Detectors, "[counter]", file["counter"])
    if "plates" in file:
        if not isinstance(file["plates"], list):
            raise InputError("Each plate must stand under a [[plates]] heading of its own.")
        found["plates"] = tuple(_build(Plate, "[[plates]]", plate) for plate in file["plates"])
        found.setdefault("beam_splitter", any(plate.arm != "a" for plate in found["plates"]))
    elif "counter" in file:
        raise InputError("A bench with a [counter] must list its [[plates]].")
    return found


def _table(where: str, table: object) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{where} must be a table of settings, but it was {table!r}.")
    return table


def _build(kind: Any, where: str, table: Any) -> Any:
    check_keys(where, _table(where, table), [field.name for field in fields(kind)])
    for field in fields(kind):
        if field.default is MISSING and field.name not in table:
            raise InputError(f"{where} must give its {field.name}.")
    return kind(**table)
