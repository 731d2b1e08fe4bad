"""Model files: a zip of one JSON document and the arrays that it refers to."""

import json
import os
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

from qurious._atomic import write_atomically
from qurious.errors import DamagedFileError, InputError, QuriousError, TooLargeError
from qurious.store._codec import Decoder, Encoder
from qurious.store._instances import tag_of

FORMAT = 2
MAX_BYTES = 4 * 2**30
MAX_JSON_BYTES = 256 * 2**20  # lower, since parsed JSON takes many times its size

_DOCUMENT = "qurious.json"
_FOREIGN = "it is not a qurious model file. Give one that `qurious learn` or `save` wrote."


class Bundle(NamedTuple):
    """The contents of a model file, as `load_bundle` returns them.

    Attributes
    ----------
    model
        The model, which takes arrays of features.
    preprocessor
        What turns a table or images into those features, or None if the model was saved without.
    """

    model: Any
    preprocessor: Any


def save(
    model: Any, path: str | os.PathLike[str], *, preprocessor: Any = None, overwrite: bool = True
) -> None:
    """Write a model to a file that holds only data: JSON and NumPy arrays, and no pickle.

    The file is written whole or not at all, so a failed save leaves any old one as it was.

    Parameters
    ----------
    model
        One of qurious's estimators, fitted or not, or an `ActiveLearner` around one.
    path
        Where to write. The usual ending is `.qurious`. Missing folders are made.
    preprocessor
        The `Preprocessor` of the model's table, so that `qurious predict` can read new tables.
    overwrite
        Whether to replace a file that is already there.

    Raises
    ------
    InputError
        If some part is not one of qurious's own classes, such as another library's classifier, your
        subclass or your own strategy; the message names the part. Also if `path` cannot be written.
    TooLargeError
        If the file would hold over 4 GiB, or over 256 MiB of JSON.

    Notes
    -----
    A model keeps its parameters and fitted attributes, but not its callbacks or working state, such
    as an optimiser's momentum. A learner keeps its model, questions, labels and cost, but not the
    pool. A device keeps its settings, but not its ledger or connection. A random generator keeps
    its state. A pretrained network is kept as its name and a digest of its weights.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from qurious import KernelClassifier, load, save
    >>> X, y = load_iris(return_X_y=True)
    >>> save(KernelClassifier(random_state=0).fit(X, y), "iris.qurious")
    >>> load("iris.qurious").predict(X[:2])
    array([0, 0])
    """
    if not tag_of(model):
        raise InputError(
            f"model must be one of qurious's own, but it was a {type(model).__name__}. "
            "Save other models with their library's tools, such as joblib."
        )
    if not overwrite and Path(path).expanduser().exists():
        raise InputError(f"{str(path)!r} already exists. Choose another path, or overwrite it.")
    encoder = Encoder()
    document = {
        "format": FORMAT,
        "saved_by": version("qurious"),
        "model": encoder.encode(model, "model"),
        "preprocessor": encoder.encode(preprocessor, "preprocessor"),
        "instances": encoder.instances,
        "n_arrays": len(encoder.arrays),
    }
    text = json.dumps(document, allow_nan=False)
    _check_size(len(text), len(text) + sum(array.nbytes for array in encoder.arrays))
    content = BytesIO()
    with ZipFile(content, "w") as archive:
        # A bare ZipInfo has a fixed date, so that one model gives one file. Weights do not pack.
        archive.writestr(ZipInfo(_DOCUMENT), text, ZIP_DEFLATED)
        for number, array in enumerate(encoder.arrays):
            with archive.open(ZipInfo(f"arrays/{number}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    write_atomically(path, content.getvalue())


def load(path: str | os.PathLike[str]) -> Any:
    """Read the model that `save` or `qurious learn` wrote to a file. No code in the file is run.

    Parameters
    ----------
    path
        The model file. One from an earlier version of qurious predicts as it did then.

    Returns
    -------
    model
        The estimator or learner. It takes arrays of features; for a model that was learnt from a
        table, `load_bundle` also gives what turns a table into those.

    Raises
    ------
    InputError
        If the file is missing, is no model file, or comes from a newer version of qurious.
    DamagedFileError
        If it has been cut short or corrupted.

    Examples
    --------
    >>> from qurious import KernelClassifier, load, save
    >>> save(KernelClassifier(n_qubits=3), "unfitted.qurious")
    >>> load("unfitted.qurious").n_qubits
    3
    """
    return load_bundle(path).model


def load_bundle(path: str | os.PathLike[str]) -> Bundle:
    """Read a model file's model together with its preprocessor.

    Parameters
    ----------
    path
        The model file.

    Returns
    -------
    Bundle
        The pair `(model, preprocessor)`. Pass `preprocessor.transform(read_table(path))` to the
        model.

    Raises
    ------
    InputError
        As `load` does.
    """
    failed = f"{str(path)!r} could not be loaded"
    try:
        file = Path(path).expanduser().open("rb")
    except IsADirectoryError as error:
        inside = str(Path(path, "model.qurious"))
        raise InputError(f"{failed}: it is a folder. Did you mean {inside!r}?") from error
    except OSError as error:
        raise InputError(f"{failed}: {error.strerror}.") from error
    try:
        with file:
            return _read(file)
    except QuriousError as error:
        raise type(error)(f"{failed}: {error}") from error
    except Exception as error:  # damage surfaces as almost any error of zipfile, json or NumPy
        raise DamagedFileError(
            f"{failed}: it is cut short or damaged ({error}). Copy or save it again."
        ) from error


def _read(file: BinaryIO) -> Bundle:
    if not b"PK\x03\x04".startswith(file.read(4)):
        raise InputError(_FOREIGN)
    with ZipFile(file) as archive:
        if _DOCUMENT not in archive.namelist():
            raise InputError(_FOREIGN)
        total = sum(member.file_size for member in archive.infolist())
        _check_size(archive.getinfo(_DOCUMENT).file_size, total)
        document = json.loads(archive.read(_DOCUMENT))
        if document["format"] > FORMAT:
            raise InputError(
                f"it has format {document['format']}, and this qurious reads up to {FORMAT}. "
                "Upgrade qurious."
            )
        # Reading a member to its end is what checks its checksum.
        members = (archive.read(f"arrays/{n}.npy") for n in range(document["n_arrays"]))
        arrays = [np.lib.format.read_array(BytesIO(data), allow_pickle=False) for data in members]
    decoder = Decoder(arrays, document["instances"])
    model = decoder.decode(document["model"])
    if not tag_of(model):
        raise InputError(_FOREIGN)
    return Bundle(model, decoder.decode(document["preprocessor"]))


def _check_size(json_bytes: int, total_bytes: int) -> None:
    for part, size, limit in ("JSON", json_bytes, MAX_JSON_BYTES), ("data", total_bytes, MAX_BYTES):
        if size > limit:
            raise TooLargeError(
                f"A model file may hold {limit / 2**20:,.0f} MiB of {part}, "
                f"but this one has {size / 2**20:,.0f} MiB."
            )
