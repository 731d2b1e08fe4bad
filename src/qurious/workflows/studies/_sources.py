"""A study's data sets: loaded once, checked, and known by their content."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qurious._toml import check_keys
from qurious.data import BUILT_IN, Dataset, load_dataset
from qurious.errors import InputError
from qurious.workflows._split import split
from qurious.workflows.studies._entries import Entry, check_kind, check_share, distinct, entries
from qurious.workflows.studies._task import Attachment, to_json

_TEXTS = ("label", "sheet", "delimiter", "decimal", "encoding")
_SWITCHES = ("header", "day_first")
_COLUMNS = ("keep", "ignore", "categorical")


@dataclass(frozen=True)
class Source:
    """A data set, with its own `target` accuracy if it has one."""

    title: str
    dataset: Attachment
    description: str
    notes: tuple[str, ...]
    target: float | None

    @property
    def identity(self) -> Any:
        return self.dataset.digest, self.target


def load_sources(
    given: Any, base: Path, seed: int, held_out: float, class_weight: Any
) -> list[Source]:
    """Load each entry of `data`, and split it once to find its faults before any run."""
    listed = entries("data", [given] if _is_arrays(given) else given)
    return distinct(
        "data", (_source(entry, base, seed, held_out, class_weight) for entry in listed)
    )


def _source(entry: Entry, base: Path, seed: int, held_out: float, class_weight: Any) -> Source:
    options = dict(entry.options)
    check_keys("data", options, ("name", "file", "title", "target", *_TEXTS, *_SWITCHES, *_COLUMNS))
    if (target := options.pop("target", None)) is not None:
        check_share("target", target)
    if isinstance(entry.value, str):
        dataset = _from_name(entry.value, options, base)
    elif _is_arrays(entry.value):
        dataset = _from_arrays(*entry.value)
    else:
        check_kind("An entry of data", entry.value, Dataset, "a name, a table or (X, y)")
        dataset = entry.value
    parts = split(dataset, seed, held_out)
    parts.weights_for(class_weight)
    return Source(
        entry.given_title or Path(dataset.name).name,
        Attachment(dataset, _digest(dataset)),
        f"{len(parts.pool):,} rows in the pool and {len(parts.held_out):,} held out; "
        f"{parts.X.shape[1]:,} features; {len(parts.classes):,} classes",
        (*dataset.notes, *parts.all_notes),
        target,
    )


def _from_name(name: str, options: dict[str, Any], base: Path) -> Dataset:
    for key, value in options.items():
        if key in _COLUMNS:
            columns = options[key] = list(value) if isinstance(value, list | tuple) else [value]
            for column in columns:
                check_kind(f"A column in {key}", column, str, "a name in quotes")
        elif key in _SWITCHES:
            check_kind(key, value, bool, "true or false")
        else:
            check_kind(key, value, str, "text in quotes")
    path = base / Path(name).expanduser()
    is_path = path.is_file() or bool(path.suffix) or Path(name).name != name
    is_path |= path.is_dir() and name not in BUILT_IN
    return load_dataset(path if is_path else name, **options)


def _is_arrays(given: Any) -> bool:
    return isinstance(given, tuple) and len(given) == 2 and hasattr(given[0], "shape")


def _from_arrays(X: Any, y: Any) -> Dataset:
    X, y = np.asarray(X), np.asarray(y)
    try:
        X = X.astype(complex if np.iscomplexobj(X) else float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"X must hold numbers, but: {error}. Pass other tables as files."
        ) from error
    if X.ndim != 2 or y.shape != X.shape[:1]:
        raise InputError(
            f"X must have a row for each label in y, but their shapes were {X.shape} and {y.shape}."
        )
    if not np.isfinite(X).all() or pd.isna(y).any():
        raise InputError("X and y must have no missing or infinite values. Pass gaps in a file.")
    return Dataset("arrays", "y", y, np.ones(len(y), dtype=bool), array=X)


def _digest(dataset: Dataset) -> str:
    """Hash all that decides the features and the labels, but not where the file lies."""
    labels = dataset.label, list(map(repr, dataset.y.tolist())), dataset.labelled
    digest = sha256(to_json([*labels, dataset.keep, dataset.ignore, *dataset.categorical]).encode())
    if dataset.characters:
        for character in dataset.characters:
            digest.update(to_json(character.glyph.shape).encode() + character.glyph.tobytes())
    elif (table := dataset.table) is None:
        array = np.ascontiguousarray(dataset.array)
        digest.update(to_json([array.dtype.str, array.shape]).encode() + array.tobytes())
    else:
        dialect = table.columns, table.has_header, table.delimiter, table.decimal, table.day_first
        digest.update(to_json([dialect, *map(table.digest, table.columns)]).encode())
    return digest.hexdigest()
