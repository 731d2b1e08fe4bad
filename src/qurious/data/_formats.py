"""Formats whose values have types of their own, each read by a library's own reader."""

import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from arro3.core import ChunkedArray, DataType
from arro3.core import Table as ArrowTable
from arro3.io import read_parquet

from qurious.data._grid import MAX_BYTES, check_size
from qurious.data._numbers import is_number
from qurious.data._table import Table
from qurious.data._words import listed, quoted
from qurious.errors import InputError, TooLargeError

_PARQUET = b"PAR1"  # both begins and ends a file
_NUMPY_START = re.compile(rb"\x93NUMPY|PK\x03\x04.{26}[^\0]+?\.npy", re.DOTALL)
_ARFF_START = re.compile(rb"(\s*%[^\r\n]*)*+\s*@relation\s", re.I)
_ARFF_ATTRIBUTE = re.compile(r"(?im)^[ \t]*@attribute\s+('.*?'|\".*?\"|[^\s{]+)\s*(\S.*)")
_ARFF_NUMERIC = re.compile(r"(?i)numeric|real|integer")
# Some labels and then index:value pairs, after any comments and rows that are all zero.
_LIBSVM_START = re.compile(
    rb"(\s*(#[^\r\n]*|[-+]?[\d.]+ *)[\r\n])*+"
    rb"\s*[-+]?[\d.][-+\d.,eE]*([ \t]+(\d+|qid):[-+\d.eE]+)++[ \t]*(#|\r|\n|$)"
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
    if not content.endswith(_PARQUET):
        raise InputError(f"{name} is a Parquet file that has been cut short. Copy it again.")
    batches, n_cells = [], 0
    try:
        for batch in (reader := read_parquet(BytesIO(content))):
            check_size(name, n_cells := n_cells + batch.num_rows * batch.num_columns)
            batches.append(batch)
    except (TooLargeError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # a damaged footer gives a panic, which is no Exception
        raise InputError(f"{name} is a damaged Parquet file. Save it again. ({error})") from None
    data = ArrowTable.from_batches(batches, schema=batches[0].schema if batches else reader.schema)
    # pandas saves an index that has no name under this one.
    titles = [title for title in data.column_names if not title.startswith("__index_level_")]
    columns: dict[str, Any] = {}
    for title in titles:
        is_vectors = DataType.is_list(kind := data[title].type) or DataType.is_fixed_size_list(kind)
        rows = data[title].to_pylist() if is_vectors else []
        if rows and None not in rows and len(set(map(len, rows))) == 1:
            columns |= _flattened(title, np.array(rows))
        else:
            columns[title] = _values(data[title])
    return _table(name, columns, data.num_rows)


def _values(column: ChunkedArray) -> Iterable[object]:
    """Numbers as an array. Python's own values are large, so those are made only on use."""
    if DataType.is_floating(kind := column.type) and column.null_count:
        return np.array(column.to_pylist(), float)
    if (DataType.is_floating(kind) or DataType.is_integer(kind)) and not column.null_count:
        return column.to_numpy()
    return (value for chunk in column.chunks for value in chunk.to_pylist())


def load_arrays(name: str, source: BytesIO | Path) -> np.ndarray | dict[str, np.ndarray]:
    """The array of a .npy file, or those of an .npz file by their names."""
    try:
        loaded = np.load(source, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        with loaded:
            if sum(member.file_size for member in loaded.zip.infolist()) > 2 * MAX_BYTES:
                raise TooLargeError(f"{name} unpacks to over 1 GB. Use a sample of it.")
            return {key: np.asarray(loaded[key]) for key in loaded.files}
    except InputError:
        raise
    except (ValueError, EOFError, MemoryError, BadZipFile, zlib.error) as error:
        raise InputError(
            f"{name} cannot be read as NumPy arrays ({error}). Save it again, with arrays of "
            "numbers or of strings: arrays of objects are never loaded, as they can run code."
        ) from None


def _read_numpy(name: str, content: bytes) -> Table:
    if isinstance(loaded := load_arrays(name, BytesIO(content)), dict):
        return from_arrays(name, loaded)
    if loaded.dtype.names:
        return from_arrays(name, {"column": loaded.ravel()})
    table = from_arrays(name, {"column": loaded.reshape(-1, 1) if loaded.ndim < 2 else loaded})
    return replace(table, has_header=False)


def from_arrays(name: str, arrays: dict[str, np.ndarray], n_rows: int = 0) -> Table:
    """The table of the arrays that have `n_rows`, or else as many as the largest."""
    lengths = {key: len(array) if array.ndim else 0 for key, array in arrays.items()}
    n_rows = n_rows or lengths[max(arrays, key=lambda key: arrays[key].size)]
    check_size(name, sum(array.size for array in arrays.values()))
    columns: dict[str, np.ndarray] = {}
    for key, array in arrays.items():
        if array.dtype.kind == "c":
            raise InputError(f"{name} must hold real numbers, but {quoted(key)} is complex.")
        if lengths[key] != n_rows or not n_rows:
            continue
        if key in _LABEL_ARRAYS and array.ndim == 2:
            is_one_hot = ((array == 1).sum(axis=1) == 1).all() and np.isin(array, (0, 1)).all()
            if array.shape[1] > 1 and not is_one_hot:
                raise InputError(f"{name} must have one label in each row of {quoted(key)}.")
            array = array.argmax(axis=1) if array.shape[1] > 1 else array.ravel()
        fields = {title: array[title] for title in array.dtype.names or ()}
        for title, values in (fields or {key: array}).items():
            columns |= _flattened(title, values)
    others = [key for key, length in lengths.items() if length != n_rows]
    notes = (f"Left out for another number of rows: {listed(others)}.",) if others else ()
    label = next((key for key in _LABEL_ARRAYS if key in columns), None)
    return _table(name, columns, n_rows, label=label, notes=notes)


def _flattened(title: str, array: np.ndarray) -> dict[str, np.ndarray]:
    """A vector is a column, and a matrix called X gives the columns "X 1", "X 2" and so on."""
    if array.ndim == 1:
        return {title: array}
    return {f"{title} {at}": v for at, v in enumerate(array.reshape(len(array), -1).T, 1)}


def _read_arff(name: str, text: str) -> Table:
    import arff

    try:
        named = re.sub(r"(?i)@relation\s.*", "@relation data", text, count=1)
        content = arff.loads(_ARFF_ATTRIBUTE.sub(_plain_attribute, named))
    except (arff.ArffException, ValueError) as error:
        raise InputError(f"{name} cannot be read as ARFF. {error}") from None
    kinds, rows = dict(content["attributes"]), content["data"]
    columns = {
        title: np.array(cells, float) if kinds[title] == "NUMERIC" else cells
        for title, cells in zip(kinds, zip(*rows, strict=True), strict=False)
    }
    *features, label = kinds
    # Words are found to be categories anyway, but the nominal values 1, 2 and 3 are not.
    coded = [t for t in features if all(is_number(str(value)) for value in kinds[t])]
    return _table(name, columns, len(rows), label=label, categorical=tuple(coded))


def _plain_attribute(line: re.Match[str]) -> str:
    """The library takes no tabs, ranges or dates, and would cut the fractions off an integer."""
    kind = "string" if line[2].lower().startswith("date") else line[2]
    return f"@attribute {line[1]} {'numeric' if _ARFF_NUMERIC.match(kind) else kind}"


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
    table = Table.of(name, columns, **fields)
    return replace(table, lines=np.arange(n_rows) + 1)
