"""The things to be labelled, and how each is shown to a person."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import cache, cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from qurious.data import Dataset, Table, load_dataset, load_images
from qurious.data.images import Listing, cut_pages, is_images, list_images, share_of_photos
from qurious.errors import InputError, TooLargeError
from qurious.workflows._changes import image_names
from qurious.workflows.labelling._classes import MAX_CLASSES, class_name
from qurious.workflows.labelling._numbers import given_numbers
from qurious.workflows.labelling._pictures import as_photographed, as_scanned, in_its_line

Source = str | os.PathLike[str]

_USUAL_LABELS = ("label", "class")
# difflib's similarity for one wrong letter in seven.
_TYPO_SIMILARITY = 0.85
_FEW_VALUES = 5  # so few different numbers are always taken for classes


class Items:
    """A table's rows, a folder's images, or the characters on pages.

    Attributes
    ----------
    label
        The name of the column of labels, which the data may lack.
    numeric
        Whether the labels are numbers to predict. If that is not given, the table's own decide.
    given
        The labels that came with the data, by row.
    classes
        Those of a built-in set, whose labels are hidden so that there is work to do.
    files
        What was read, and so must never be written.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        label: str | None,
        pages: bool,
        options: Mapping[str, Any],
        numeric: bool | None = False,
    ) -> None:
        paths = [Path(source).expanduser() for source in sources]
        kind = {name: options.get(name) for name in ("images", "network")}
        are_photos = kind["images"] == "photos" or bool(kind["network"])
        if pages and are_photos:
            raise InputError("Pages are cut into characters, so they cannot be taken for photos.")
        are_files = len(paths) > 1 or (paths[0].is_file() and is_images(paths[0]))
        self.pages = pages or (are_files and not are_photos)
        if self.pages:
            self.dataset = _cut(paths, may_be_photos=not (pages or kind["images"]))
        elif are_files:
            self.dataset = load_images(paths[0].resolve().name, _list(paths), **kind)
        else:
            self.dataset = _load(sources[0], label, options)
        data = self.dataset
        self.label = (label or "label") if data.of_images else str(data.label)
        self.files = {*paths, *data.paths}
        built_in = not data.of_images and (paths[0].is_dir() or not paths[0].exists())
        if numeric is None:
            numeric = not built_in and _is_quantity(sources[0], data, options)
        self.numeric = numeric
        known = given_numbers(data) if numeric else _known_labels(data)
        self.given = {} if built_in else known
        self.classes = sorted(set(known.values())) if built_in else []

    def __len__(self) -> int:
        return len(self.dataset)

    @cached_property
    def columns(self) -> list[str]:
        """The columns of `frames` that describe a row."""
        return [
            name for name in (self.dataset.table or self._description).columns if name != self.label
        ]

    def frames(self) -> Iterable[pd.DataFrame]:
        """The data's own columns, or where each image came from, in parts."""
        return self.dataset.table.frames() if self.dataset.table else [self._description]

    def cells(self, rows: Sequence[int]) -> pd.DataFrame:
        """The `columns` of a few rows. A large table stays packed."""
        table = self.dataset.table
        return (table.frame(rows) if table else self._description.iloc[rows])[self.columns]

    def codes(self, columns: Sequence[str]) -> list[str]:
        """A name for each row that follows from its content, so it survives sorting and additions.

        A table's rows are named by `columns`, which were the ones there when the run began.
        """
        contents: Iterable[str]
        if photos := self.dataset.photos:  # named as if they were characters, so answers carry over
            contents = (f"{digest} False" for digest in photos.digests)
        elif characters := self.dataset.characters:
            digest = cache(lambda path: blake2b(path.read_bytes()).hexdigest())
            contents = (f"{digest(c.path)} {self.pages and (c.page, c.box)}" for c in characters)
        else:
            grids = (
                part.reindex(columns=columns, fill_value="").to_numpy() for part in self.frames()
            )
            contents = ("\0".join(cells) for grid in grids for cells in grid.tolist())
        codes, seen = [], Counter[str]()
        for content in contents:
            code = blake2b(content.encode(errors="surrogatepass"), digest_size=7).hexdigest()
            seen[code] += 1
            # The letter keeps a spreadsheet from taking the code for a number.
            codes.append(f"q{code}" if seen[code] == 1 else f"q{code}x{seen[code]}")
        return codes

    def place(self, row: int) -> str:
        """Where a person would find the row."""
        data = self.dataset
        if data.table is not None:
            return f"{data.name}, line {data.table.lines[row]}"
        if self.pages:
            character = data.characters[row]
            return f"{self._names[row]}, page {character.page}, line {character.line}"
        return self._names[row] if data.of_images else data.name

    def fields(self, row: int) -> list[tuple[str, str]]:
        """A table row's column names and cells. An image has none."""
        if self.dataset.of_images:
            return []
        return list(self.cells([row]).iloc[0].items())

    def picture(self, row: int, *, context: bool = False) -> Image.Image | None:
        """The row's image or, with `context`, a page's character among its neighbours."""
        characters = self.dataset.characters
        if context:
            return in_its_line(characters, row) if self.pages else None
        if photos := self.dataset.photos:
            return as_photographed(photos.paths[row])
        if not characters:
            return None
        return characters[row].picture if self.pages else as_scanned(characters[row])

    @cached_property
    def _description(self) -> pd.DataFrame:
        """Columns for data that is not a table."""
        data = self.dataset
        if not data.of_images:
            return pd.DataFrame(np.round(np.asarray(data.array), 6).astype(str)).add_prefix("x")
        frame = pd.DataFrame({"path": list(map(str, data.paths))})
        if self.pages:
            places = [(c.page, c.line, *c.box) for c in data.characters]
            frame[["page", "line", "left", "top", "right", "bottom"]] = places
        return frame

    @cached_property
    def _names(self) -> list[str]:
        return image_names(self.dataset)


def _load(source: Source, label: str | None, options: Mapping[str, Any]) -> Dataset:
    data = load_dataset(source, label, require_labels=False, **options)
    table = data.table
    if table is None or (data.label and table.find(data.label)):
        return data
    if label is None and (usual := next(filter(table.find, _USUAL_LABELS), None)):
        return load_dataset(source, usual, require_labels=False, **options)
    # Taken for a feature, such a column would leak the labels into the model.
    if label is None and (sparse := _half_filled_column(table)):
        raise InputError(
            f"The column {sparse!r} of {table.name} looks like labels that are partly filled in. "
            "Name it with --label, or give --label the name of a new column."
        )
    label = label or _USUAL_LABELS[0]
    if nearest := get_close_matches(label, table.columns, 1, _TYPO_SIMILARITY):
        raise InputError(
            f"{table.name} has no column {label!r} for the labels. Did you mean {nearest[0]!r}? "
            "Name it with --label, or give --label a name that is clearly new."
        )
    return replace(data, label=label, notes=(*data.notes, f"Labels go in a new column, {label!r}."))


def _is_quantity(source: Source, data: Dataset, options: Mapping[str, Any]) -> bool:
    """Whether `learn` would take the labels that the table has for a numeric target."""
    values = set(data.y[data.labelled].tolist())
    if data.table and len(values) > _FEW_VALUES and re.search(r"\d", str(next(iter(values)))):
        with suppress(InputError):
            return load_dataset(source, data.label, **options).numeric
    return False


def _known_labels(data: Dataset) -> dict[int, str]:
    rows, labels = np.flatnonzero(data.labelled).tolist(), data.y[data.labelled].tolist()
    if len(distinct := set(labels)) > MAX_CLASSES:
        raise TooLargeError(
            f"{data.label!r} of {data.name} must hold {MAX_CLASSES} classes at most, but it has "
            f"{len(distinct):,} different values. Choose another column with --label."
        )
    names = {label: class_name(str(label)) for label in distinct}
    return dict(zip(rows, map(names.__getitem__, labels), strict=True))


def _half_filled_column(table: Table) -> str | None:
    """The last or the first column, if a tenth of it is empty and it has few values."""
    for name in table.columns[-1], table.columns[0]:
        filled = [cell for cell in table.text(name) if cell]
        if len(filled) < 0.9 * len(table) and len(set(filled)) <= 30:
            return name
    return None


def _list(paths: Sequence[Path]) -> Listing:
    """The images in several files and folders, each once, and with no labels."""
    for path in paths:
        if not is_images(path):
            raise InputError(
                f"{str(path)!r} must be an image or a folder of them, but it "
                f"{'is not' if path.exists() else 'does not exist'}. Give tables singly."
            )
    files = tuple(dict.fromkeys(file for path in paths for file in list_images(path).paths))
    return Listing(files, ("",) * len(files), ())


def _cut(paths: Sequence[Path], may_be_photos: bool) -> Dataset:
    files = _list(paths).paths
    characters = tuple(c for file in files for page in cut_pages(file) for c in page)
    hint = "If these are photographs to be labelled whole, add --images photos."
    if not characters:
        raise InputError(
            f"{str(paths[0])!r} must show some writing, but every page is blank. {hint}"
        )
    # A full page of writing is as busy as a photograph, so the look of it decides nothing.
    doubtful = may_be_photos and share_of_photos(files) > 0.5
    notes = (f"Images that are named one by one are cut into characters. {hint}",) * doubtful
    y = np.full(len(characters), "", dtype=object)
    return Dataset(paths[0].resolve().name, None, y, y != "", notes, characters=characters)
