"""Formats whose cells have types of their own, each read by a library's own reader."""

import io
import re

import pandas as pd

from qurious.data._grid import check_size
from qurious.data._table import Table
from qurious.data._workbook import cell_text
from qurious.errors import InputError

_ARFF_START = re.compile(r"(\s*%.*\n)*+\s*@relation\s", re.I)
_ARFF_DATE = re.compile(r"^(\s*@attribute\s+('.*?'|\".*?\"|\S+)\s+)date\b.*", re.I | re.M)
# A label and then index:value pairs, after any comments and rows that are all zero.
_LIBSVM_START = re.compile(
    r"(\s*(#.*|[-+]?[\d.]+ *\r?)\n)*+\s*[-+]?[\d.]+([ \t]+(\d+|qid):[-+\d.eE]+)++[ \t]*(#|\r|\n|$)"
)


def read_text_format(name: str, text: str) -> Table | None:
    """The table in `text`, if that is in the ARFF or the LIBSVM format."""
    if _ARFF_START.match(text):
        return _read_arff(name, text)
    if _LIBSVM_START.match(text):
        return _read_libsvm(name, text)
    return None


def _read_arff(name: str, text: str) -> Table:
    import arff

    try:
        content = arff.loads(_ARFF_DATE.sub(r"\1string", text))  # the library has no date type
    except (arff.ArffException, ValueError) as error:
        raise InputError(f"{name} cannot be read as ARFF. {error}") from None
    names = [title for title, _ in content["attributes"]]
    return _table(name, pd.DataFrame(content["data"], columns=names), names[-1])


def _read_libsvm(name: str, text: str) -> Table:
    from sklearn.datasets import load_svmlight_file

    try:
        X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except ValueError as error:
        raise InputError(f"{name} cannot be read in the LIBSVM format: {error}.") from None
    check_size(name, X.shape[0] * X.shape[1])
    frame = pd.DataFrame(X.toarray()).add_prefix("feature ").assign(label=y)
    return _table(name, frame.iloc[:, 0 if 0 in X.indices else 1 :], "label")


def _table(name: str, frame: pd.DataFrame, label: str) -> Table:
    if frame.empty:
        raise InputError(f"{name} has no rows of data.")
    return Table.of(name, frame.astype(object).map(cell_text, na_action="ignore").fillna(""), label)
