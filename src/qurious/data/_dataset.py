"""One way in for every source of rows and labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from qurious.data._builtin import ALL_NAMES, BUILT_IN, built_in
from qurious.data._labels import are_too_many, check_classes, read_labels
from qurious.data._preprocessor import Preprocessor
from qurious.data._quantum import read_quantum
from qurious.data._read import read_table
from qurious.data._synthetic import spin_chain
from qurious.data._table import Table
from qurious.data._targets import cut, holds_quantity, read_numbers
from qurious.data._words import counted, listed, quoted
from qurious.data.images import Listing, is_images, list_images
from qurious.errors import InputError, check_choice, did_you_mean

if TYPE_CHECKING:  # these load Pillow, so they are imported only where there are images
    from qurious.data.images import Character, GlyphFeatures, NetworkFeatures, PhotoFeatures, Photos

_MANY_CLASSES = 10  # more numbers than the digits may well be meant as a quantity
# Of a folder's images: with this share like photographs, a user should hear of the other choice.
_DOUBTFUL_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows and their labels. `y` means something only where `labelled` is true.

    The rows are a `table`, the `characters` of a folder of images, or else an `array` of features
    that need no preprocessing. The labels are classes, or else `numeric`. If the rows are
    `quantum`, that holds the arguments of `States` or `Shadows`, and `table` what is known of each.
    The rows are a `table`, the `characters` or `photos` of a folder of images, or else an `array`
    of features that need no preprocessing. The labels are classes, or else `numeric`.
    """

    name: str
    label: str | None
    y: np.ndarray
    labelled: np.ndarray
    notes: tuple[str, ...] = ()
    table: Table | None = None
    array: np.ndarray | None = None
    keep: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    characters: tuple[Character, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: bool = False
    quantum: dict[str, np.ndarray] = field(default_factory=dict)
    photos: Photos | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def paths(self) -> tuple[Path, ...]:
        """Each row's image file, if the rows are images."""
        return self.photos.paths if self.photos else tuple(each.path for each in self.characters)

    @property
    def of_images(self) -> bool:
        """Whether the rows are characters or photographs."""
        return bool(self.characters or self.photos)

    def features(
        self, fit_rows: ArrayLike | None = None
    ) -> tuple[np.ndarray, Preprocessor | GlyphFeatures | PhotoFeatures | None]:
        """The features of every row, and the preprocessing, which is learnt from `fit_rows`."""
        if self.quantum:
            raise InputError(
                f"{self.name} holds quantum data, which has no columns. `qurious learn` and "
                "`qurious predict` take it, and so does ActiveLearner."
            )
        if self.photos:
            return self.photos.X.copy(), self.photos.extractor
        if self.characters:
            from qurious.data.images import GlyphFeatures

            glyphs = [character.glyph for character in self.characters]
            rows = np.arange(len(self))[slice(None) if fit_rows is None else np.asarray(fit_rows)]
            extractor = GlyphFeatures.fit([glyphs[row] for row in rows])
            return extractor.transform(glyphs), extractor
        if self.table is None:
            return np.array(self.array), None
        choices = {"keep": self.keep, "ignore": self.ignore, "categorical": self.categorical}
        fitted = Preprocessor.fit(self.table, self.label, fit_rows, **choices)
        return fitted.transform(self.table), fitted


def load_dataset(
    source: str | PathLike[str],
    label: str | None = None,
    *,
    require_labels: bool = True,
    keep: Sequence[str] = (),
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    numeric: bool = False,
    threshold: float | Sequence[float] = (),
    images: str | None = None,
    network: str | PathLike[str] | NetworkFeatures | None = None,
    **read_options: Any,
) -> Dataset:
    """Load a table, quantum data, a folder with a sub-folder of images a class, or a built-in set.

    With `require_labels=False` the label column may be absent, empty or of one class so far.
    `keep`, `ignore` and `categorical` go to `Preprocessor.fit`, and other options to `read_table`.
    If the label column is `categorical`, classes that differ only in case stay apart.

    A label column of too many different numbers to be classes is a numeric target, and `numeric`
    makes any column of numbers one. A `threshold`, or several, cuts the numbers into classes.

    `images` is "characters" or "photos", and by default whichever most of them look like. Photos
    are described by colour and texture, or by a pretrained `network`: "dinov2-small", a name on
    the Hugging Face hub, or a folder.
    """
    path = Path(source).expanduser()
    is_named = source in ALL_NAMES and not path.is_file()
    are_images = is_images(source) or (path.is_dir() and not is_named)
    if numeric and np.size(threshold):
        raise InputError("A threshold turns the target into classes, so leave numeric out.")
    if (numeric or np.size(threshold)) and (are_images or (is_named and source == "spin-chain")):
        raise InputError(f"The labels of {str(source)!r} are classes, not a column of numbers.")
    if are_images:
        listing = list_images(path)
        if require_labels:  # before the slow reading, and again for the images that it leaves
            _check_folders(path, listing.labels)
        data = load_images(path.resolve().name, listing, images, network)
        notes = _check_folders(path, data.y.tolist()) if require_labels else []
        return replace(data, label=label or "folder", notes=(*data.notes, *notes))
    if network and (is_named or path.exists()):
        raise InputError(f"A network describes photos, but {str(source)!r} has none.")
    if is_named and source == "spin-chain":
        states, y = spin_chain(4, 300, random_state=0)
        return Dataset(str(source), "phase", y, np.ones(len(y), dtype=bool), array=states)
    if not (is_named or path.exists()):
        raise InputError(
            f"There is no file or built-in data set called {str(source)!r}."
            f"{did_you_mean(source, BUILT_IN)} The built-in sets are {', '.join(BUILT_IN)}."
        )
    quantum: dict[str, np.ndarray]
    if is_named:
        quantum, table = dict[str, np.ndarray](), built_in(str(source))
    else:
        quantum, table = read_quantum(path) or ({}, read_table(path, **read_options))
    label = label or table.label
    y, labelled = np.full(len(table), "", dtype=object), np.zeros(len(table), dtype=bool)
    notes = list(table.notes)
    if require_labels or (label is not None and table.find(label)):
        label = table.require("label", label)
        as_written = label in map(table.find, categorical)
        y, labelled = read_labels(table, label, as_written, notes)
        if numeric or np.size(threshold):
            y, labelled = read_numbers(table, label, labelled)
            y = y if numeric else cut(y, threshold, label)
        elif require_labels:
            if numeric := not as_written and _is_quantity(table, label, y, labelled, notes):
                y, labelled = read_numbers(table, label, labelled)
            else:
                check_classes(table, label, y[labelled])
    data = Dataset(
        table.name, label, y, labelled, tuple(notes), table, numeric=numeric, quantum=quantum
    )
    return replace(data, keep=tuple(keep), ignore=tuple(ignore), categorical=tuple(categorical))


def _is_quantity(
    table: Table, label: str, y: np.ndarray, labelled: np.ndarray, notes: list[str]
) -> bool:
    """Whether the labels are a numeric target. Where that may surprise, `notes` says so."""
    n_values, too_many = len(set(y[labelled].tolist())), are_too_many(y[labelled])
    if not (too_many or n_values > _MANY_CLASSES) or not holds_quantity(table, label, labelled):
        return False
    notes.append(
        f"{quoted(label)} has {n_values:,} different numbers, so the model predicts its value. "
        "To predict which side of a value it is on, add --threshold VALUE."
        if too_many
        else f"Each of the {n_values:,} numbers in {quoted(label)} is taken for a class. "
        "If they are a quantity, add --numeric."
    )
    return too_many


def load_images(
    name: str,
    listing: Listing,
    images: str | None = None,
    network: str | PathLike[str] | NetworkFeatures | None = None,
) -> Dataset:
    """The data set of the images in `listing`. The options are those of `load_dataset`."""
    from qurious.data.images import (
        ColourFeatures,
        NetworkFeatures,
        read_characters,
        read_photos,
        share_of_photos,
    )

    if images is not None:
        check_choice("images", images, ("characters", "photos"))
    if network and images == "characters":
        raise InputError("A network describes photos. Leave out --network or --images characters.")
    share = 0.0 if images or network else share_of_photos(listing.paths)
    if network or images == "photos" or share > 0.5:
        if isinstance(network, str | PathLike):
            network = NetworkFeatures.find(network)
        photos, labels, notes = read_photos(listing, network or ColourFeatures())
        rows: dict[str, Any] = {"photos": photos}
    else:
        characters, labels, notes = read_characters(listing)
        rows = {"characters": tuple(characters)}
        if share >= _DOUBTFUL_SHARE:
            notes.append(
                "Each image is taken for one written character, though some look like photographs. "
                "If they are, add --images photos."
            )
    y = np.array(labels, dtype=object)
    return Dataset(name, None, y, y != "", tuple(notes), **rows)


def _check_folders(source: Path, labels: Sequence[str]) -> list[str]:
    """Refuse images of fewer than two classes, and give a note on any that have none."""
    if len(classes := sorted(set(labels) - {""})) < 2:
        raise InputError(
            f"{str(source)!r} must be a folder with a sub-folder of images for each of two "
            f"classes or more, but it has {f'only {listed(classes)}' if classes else 'none'}. "
            "Sort the images into sub-folders, or label them with `qurious label`."
        )
    n_loose = labels.count("")
    return [f"In no sub-folder, so without a label: {counted(n_loose, 'image')}."] * bool(n_loose)
