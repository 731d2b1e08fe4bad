"""One way in for every source of rows and labels."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from qurious.data._builtin import ALL_NAMES, BUILT_IN, built_in
from qurious.data._identifiers import names_subjects
from qurious.data._labels import are_too_many, check_classes, read_labels
from qurious.data._preprocessor import Preprocessor
from qurious.data._quantum import read_quantum
from qurious.data._read import read_table
from qurious.data._synthetic import spin_chain
from qurious.data._table import Table
from qurious.data._targets import cut, holds_quantity, read_numbers
from qurious.data._words import counted, listed, quoted
from qurious.data.images import Listing, is_images, list_images
from qurious.errors import InputError, check_choice, check_source, did_you_mean

if TYPE_CHECKING:  # these load Pillow, so they are imported only where there are images
    from qurious.data.images import Character, GlyphFeatures, NetworkFeatures, PhotoFeatures, Photos

_MANY_CLASSES = 10  # more numbers than the digits may well be meant as a quantity
# Of a folder's images: with this share like photographs, a user should hear of the other choice.
_DOUBTFUL_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows and their labels, as `load_dataset` returns them. Call `features` to get numbers.

    The rows are in one of `table`, `characters`, `photos`, `array` or `quantum`.

    Attributes
    ----------
    name, label
        The name of the file, folder or built-in set, and that of its label column.
    y
        Each row's label. It means something only where `labelled` is true.
    labelled
        Which rows have a label.
    numeric
        Whether the labels are a numeric target, and not classes.
    notes
        What was inferred while reading, as sentences.
    table
        The `Table`, if the rows came from one. For quantum rows it holds what else is known of
        each.
    keep, ignore, categorical
        The columns that were given these roles.
    characters, photos
        The images of a folder, as written characters or as photographs.
    array
        Features that need no preprocessing.
    quantum
        The arguments of `States` or `Shadows`, if the file held quantum data.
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

    def subjects(self, used: Collection[str]) -> dict[str, np.ndarray]:
        """Return the columns, other than the `used` ones, that name a patient, sample or the like.

        Each is an array of numbers, which are equal where two rows have the same subject.
        """
        found = {}
        for name, text in self.table.texts.items() if self.table else ():
            if name != self.label and name not in used and names_subjects(name):
                codes = np.where(text.gaps, -1 - np.arange(len(self)), text.coded[0])
                found[name] = np.unique(codes, return_inverse=True)[1]
        return found

    def features(
        self, fit_rows: ArrayLike | None = None
    ) -> tuple[np.ndarray, Preprocessor | GlyphFeatures | PhotoFeatures | None]:
        """Turn the rows into numbers.

        Parameters
        ----------
        fit_rows
            The positions, or a mask, of the rows from which categories and medians are learnt.
            Leave your test rows out of it. By default all rows are used.

        Returns
        -------
        X
            The unscaled features of every row, of shape (n_rows, n_features).
        preprocessor
            What turns new rows into the same features, or None if they need nothing.

        Raises
        ------
        InputError
            If a cell cannot be read as its column requires, or the rows are quantum data.
        """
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
    """Load rows and their labels from a table, a folder of images or a built-in set.

    Parameters
    ----------
    source
        A file that `read_table` reads, an `.npz` file of quantum data, a folder with a sub-folder
        of images for each class, or a name in `BUILT_IN`.
    label
        The column to predict. Built-in sets and some formats have a default.
    require_labels
        If False, the label column may be absent, empty or of one class so far.
    keep, ignore, categorical
        Columns to use though they look like identifiers, to leave out, and to take for categories.
        If the label column is `categorical`, classes that differ only in case stay apart.
    numeric
        Take the labels for a numeric target. By default that is done only if they are too many
        different numbers to be classes.
    threshold
        One value or several, at which to cut numeric labels into classes.
    images
        "characters" or "photos". By default it is whichever most of the images look like.
    network
        A pretrained network that describes photographs, in place of their colour and texture:
        "dinov2-small", another name on the Hugging Face hub, or a folder.
    **read_options
        The options of `read_table`.

    Returns
    -------
    Dataset
        The rows and labels.

    Raises
    ------
    InputError
        If the source cannot be read, or the label column is missing, has a single value, or looks
        like an identifier or free text.

    Notes
    -----
    Labels that are whole numbers stay integers. All others are text, including `007` and `0.5`.
    Spellings that differ only in case, spaces or a final full stop are one class, under the
    commonest of them. Case is kept in genotypes (`AA`, `Aa`, `aa`), in an alphabet of over ten
    letters, and in the names of folders.

    In the output of `qurious label`, rows whose `origin` is `predicted` count as unlabelled, since
    a score against a model's own predictions means nothing.

    Examples
    --------
    >>> from qurious.data import load_dataset
    >>> data = load_dataset("iris")
    >>> X, preprocessor = data.features()
    >>> X.shape, data.label
    ((150, 4), 'species')
    """
    check_source(source)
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
    """Return the `Dataset` of the images in `listing`. The options are as for `load_dataset`."""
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
