"""What a model does with raw rows before it encodes them: check them, and find the equal ones.

`States` and `Shadows` have become rows of numbers by then, in `models/quantum`.
"""

import warnings
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import assert_all_finite, validate_data

from qurious.circuits import Circuit
from qurious.errors import InputError

_MOST_KEY_BYTES = 256  # a longer row is hashed, to save memory
_N_INSPECTED, _FEWEST_AMPLITUDES = 20, 16  # narrower rows have a length of 1 by chance too often


def check_rows(model: Any, X: ArrayLike, reset: bool, may_be_complex: bool) -> NDArray:
    """scikit-learn's `validate_data`, which sets or checks the model's width, and complex rows."""
    names, numbers = _plain_table(X)
    # scikit-learn's own checks would pass, but take longer than a small fit.
    if numbers is not None and reset:
        model.n_features_in_ = numbers.shape[1]
        vars(model).pop("feature_names_in_", None)
        if names:
            model.feature_names_in_ = np.array(names, object)
    is_as_fitted = names == list(getattr(model, "feature_names_in_", ()))
    if numbers is not None and is_as_fitted and numbers.shape[1] == model.n_features_in_:
        return numbers
    if np.asarray(X).dtype.kind != "c":
        return validate_data(model, X, reset=reset, dtype=np.float64, order="C")
    if not may_be_complex:
        raise InputError(
            "Complex data not supported by this model. If the rows are quantum states, give "
            "States(X), in training and afterwards."
        )
    rows = np.asarray(X, np.complex128)
    if rows.ndim != 2 or not rows.size:
        raise InputError(f"X must have the shape (n_rows, n_features), but was {rows.shape}.")
    assert_all_finite(rows, input_name="X")
    validate_data(model, X, reset=reset, skip_check_array=True)
    return rows


def warn_of_states(X: NDArray) -> None:
    """Warn if rows that will be read as a table look like state vectors.

    Embeddings may have 2^n columns and a length of 1 too, but no symmetry that repeats amplitudes.
    """
    width, first = X.shape[1], X[:_N_INSPECTED]
    if width < _FEWEST_AMPLITUDES or width & (width - 1) or np.iscomplexobj(X):
        return
    sizes = np.sort(abs(first), axis=1)
    if np.allclose(np.linalg.norm(first, axis=1), 1) and (np.diff(sizes) < 1e-9).mean() > 1 / 3:
        warnings.warn(
            "The rows of X look like quantum states, but are read as a table, in which a change of "
            "sign makes another row. If they are states, give States(X).",
            stacklevel=2,
        )


def group_repeats(X: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
    """The first of each distinct (row, target) pair, in a fixed order, and each row's group."""
    pairs = np.empty((len(X), X.shape[1] + 1), X.dtype)
    pairs[:, :-1], pairs[:, -1] = X, np.unique(y).searchsorted(y)
    as_bytes = pairs.view(f"V{pairs[0].nbytes}").ravel()
    return np.unique(as_bytes, return_index=True, return_inverse=True)[1:]


def fingerprints(X: NDArray) -> list[bytes]:
    """Equal for equal rows, in every process."""
    rows = np.add(X, 0.0, order="C")  # which turns -0 into 0
    if (size := rows.shape[1] * rows.itemsize) <= _MOST_KEY_BYTES:
        return rows.view(f"V{size}").ravel().tolist()
    return [blake2b(row.data, digest_size=16).digest() for row in rows]


def takes_states(choice: str | Circuit) -> bool:
    """Whether rows are amplitudes, and so may be complex and must not be scaled."""
    if isinstance(choice, Circuit):
        return bool(choice.loads)
    return isinstance(choice, str) and choice in ("amplitude", "qcnn")


def _plain_table(X: Any) -> tuple[list[str], NDArray | None]:
    """The names and finite numbers of an array, or of a data frame with a name for each column."""
    names = list(X.columns) if type(X).__name__ == "DataFrame" else []
    if names and set(map(type, names)) == {str} and len(set(names)) == len(names):
        X = X.to_numpy()
    if type(X) is not np.ndarray or X.dtype.kind not in "fiub" or X.ndim != 2 or not X.size:
        return [], None
    numbers = np.ascontiguousarray(X, float)
    return names, numbers if np.isfinite(numbers).all() else None
