"""Formats whose values have types of their own, each read by a library's own reader."""

import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from io import BytesIO
from typing import Any
from zipfile import BadZipFile

import numpy as np

from qurious.data._grid import MAX_BYTES, check_size
from qurious.data._table import Table
from qurious.data._words import listed, quoted
from qurious.errors import InputError, TooLargeError

_PARQUET = b"PAR1"  # both begins and ends a file
_NUMPY_START = re.compile(rb"\x93NUMPY|PK\x03\x04.{26}[^\0]+?\.npy", re.DOTALL)
_ARFF_START = re.compile(rb"(\s*%[^\r\n]*)*+\s*@relation\s", re.I)
_ARFF_DATE = re.compile(r"^(\s*@attribute\s+('.*?'|\".*?\"|\S+)\s+)date\b.*", re.I | re.M)
# A label and then index:value pairs, after any comments and rows that are all zero.
_LIBSVM_START = re.compile(
    rb"(\s*(#[^\r\n]*|[-+]?[\d.]+ *)[\r\n])*+"
    rb"\s*[-+]?[\d.]+([ \t]+(\d+|qid):[-+\d.eE]+)++[ \t]*(#|\r|\n|$)"
)
_LABEL_ARRAYS = ("y", "Y", "label", "labels", "target", "targets")


def read_binary_format(name: str, content: bytes) -> Table | None:
    """The table in a Parquet, .npy or .npz file, or None for any other."""
    if content.startswith(_PARQUET + b"\x15"):  # its first page follows at once
        return _read_parquet(name, content)
    return _read_numpy(name, content) if _NUMPY_START.match(content) else None


def read_text_format(name: str, text: bytes) -> Table | None:
    """The table in UTF-8 text of the ARFF or the LIBSVM format, or None for any other."""
    if _ARFF_START.match(text):
        return _read_arff(name, b"\n".join(text.splitlines()).decode())
    return _read_libsvm(name, b"\n".join(text.splitlines())) if _LIBSVM_START.match(text) else None


def _read_parquet(name: str, content: bytes) -> Table:
    from arro3.core import Table as ArrowTable
    from arro3.io import read_parquet

    if not content.endswith(_PARQUET):
        raise InputError(f"{name} is a Parquet file that has been cut short. Copy it again.")
    batches, n_cells = [], 0
    try:
        for batch in (reader := read_parquet(BytesIO(content))):
            check_size(name, n_cells := n_cells + batch.num_rows * batch.num_columns)
            batches.append(batch)
    except TooLargeError:
        raise
    except Exception as error:  # the library raises nothing narrower
        raise InputError(f"{name} cannot be read as Parquet: {error}.") from None
    data = ArrowTable.from_batches(batches, schema=batches[0].schema if batches else reader.schema)
    # pandas saves an index that has no name under this one.
    titles = [title for title in data.column_names if not title.startswith("__index_level_")]
    columns = {title: data[title] for title in titles}
    return _table(name, columns, data.num_rows)


def _read_numpy(name: str, content: bytes) -> Table:
    try:
        loaded = np.load(BytesIO(content), allow_pickle=False)
        if not isinstance(loaded, np.ndarray):
            if sum(member.file_size for member in loaded.zip.infolist()) > 2 * MAX_BYTES:
                raise TooLargeError(f"{name} unpacks to over 1 GB. Use a sample of it.")
            return _from_arrays(name, {key: np.asarray(loaded[key]) for key in loaded.files})
    except InputError:
        raise
    except (ValueError, EOFError, BadZipFile, zlib.error) as error:
        raise InputError(
            f"{name} cannot be read as NumPy arrays ({error}). Save it again, with arrays of "
            "numbers or of strings: arrays of objects are never loaded, as they can run code."
        ) from None
    table = _from_arrays(name, {"column": loaded.reshape(-1, 1) if loaded.ndim < 2 else loaded})
    return table if loaded.dtype.names else replace(table, has_header=False)


def _from_arrays(name: str, arrays: dict[str, np.ndarray]) -> Table:
    """A vector is a column, and a matrix called X gives the columns "X 1", "X 2" and so on."""
    lengths = {key: len(array) if array.ndim else 0 for key, array in arrays.items()}
    n_rows = lengths[max(arrays, key=lambda key: arrays[key].size)]
    check_size(name, sum(array.size for array in arrays.values()))
    columns: dict[str, np.ndarray] = {}
    for key, array in arrays.items():
        if array.dtype.kind == "c":
            raise InputError(f"{name} must hold real numbers, but {quoted(key)} is complex.")
        if lengths[key] != n_rows or not n_rows:
            continue
        if array.dtype.names:
            columns |= {title: array[title].ravel() for title in array.dtype.names}
        elif array.ndim == 1 or (key in _LABEL_ARRAYS and array.size == n_rows):
            columns[key] = array.ravel()
        else:
            columns |= {f"{key} {at}": v for at, v in enumerate(array.reshape(n_rows, -1).T, 1)}
    others = [key for key, length in lengths.items() if length != n_rows]
    notes = (f"Left out for another number of rows: {listed(others)}.",) if others else ()
    label = next((key for key in _LABEL_ARRAYS if key in columns), None)
    return _table(name, columns, n_rows, label=label, notes=notes)


def _read_arff(name: str, text: str) -> Table:
    import arff

    try:
        content = arff.loads(_ARFF_DATE.sub(r"\1string", text))  # the library has no date type
    except (arff.ArffException, ValueError) as error:
        raise InputError(f"{name} cannot be read as ARFF. {error}") from None
    kinds, rows = dict(content["attributes"]), content["data"]
    columns = dict(zip(kinds, zip(*rows, strict=True), strict=False))
    *features, label = kinds
    # Words are found to be categories anyway, but the nominal values 1, 2 and 3 are not.
    coded = [t for t in features if isinstance(kinds[t], list) and "".join(kinds[t]).isdecimal()]
    return _table(name, columns, len(rows), label=label, categorical=tuple(coded))


def _read_libsvm(name: str, text: bytes) -> Table:
    from sklearn.datasets import load_svmlight_file

    try:
        X, y = load_svmlight_file(BytesIO(text), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{name} cannot be read in the LIBSVM format: {error}.") from None
    check_size(name, X.shape[0] * X.shape[1])
    columns = {f"feature {at}": v for at, v in enumerate(X.toarray().T) if at or 0 in X.indices}
    return _table(name, columns | {"label": y}, len(y), label="label", sparse=True)


def _table(name: str, columns: Mapping[str, Any], n_rows: int, **fields: Any) -> Table:
    if not (n_rows and columns):
        raise InputError(f"{name} has no rows of data.")
    table = Table.of(name, {title: _values(cells) for title, cells in columns.items()}, **fields)
    return replace(table, lines=np.arange(n_rows) + 1)


def _values(cells: Any) -> Iterator[object]:
    """A column as Python's own values, made only when its turn comes, since they are large."""
    if isinstance(cells, np.ndarray):
        cells = (cells.astype(str) if cells.dtype.kind in "SM" else cells).tolist()
    yield from cells.to_pylist() if hasattr(cells, "to_pylist") else cells
