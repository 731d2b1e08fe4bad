"""Check what callers hand to the learner, without looking at any label that was not asked for."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import has_fit_parameter

from qurious.circuits import QuantumRows
from qurious.errors import InputError
from qurious.models import KernelClassifier, check_sample_weight

Rows: TypeAlias = NDArray[np.intp]


def seeded_copy(model: Any, seed: int) -> Any:
    """A copy of the user's model, or the default one, with `seed` wherever it has none."""
    model = KernelClassifier() if model is None else model
    if not (isinstance(model, BaseEstimator) and (is_classifier(model) or is_regressor(model))):
        raise InputError(
            f"model must be a scikit-learn classifier or regressor, but it was {model!r}."
        )
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(model).set_params(**dict.fromkeys(unseeded, seed))


def as_weights(sample_weight: ArrayLike | None, n_rows: int, model: Any) -> NDArray | None:
    if sample_weight is None:
        return None
    weights = check_sample_weight(sample_weight, n_rows)
    if not has_fit_parameter(model, "sample_weight"):
        raise InputError(f"sample_weight needs a model whose fit takes it, but not {model!r}.")
    return weights


def as_table(X: Any) -> Any:
    """Make `X` indexable by row. Its contents are for the model to judge: they may be text."""
    if sparse.issparse(X):
        X = X.tocsr()
    elif not isinstance(X, pd.DataFrame | pd.Series | QuantumRows):
        X = np.asarray(X)
    if X.ndim == 0 or (X.ndim == 1 and X.dtype.kind in "biufc"):
        raise InputError(
            f"X must have one row per sample, but its shape was {X.shape}. "
            "Reshape your data with X.reshape(-1, 1) if it has a single feature."
        )
    if 0 in X.shape:
        empty = "feature(s)" if X.shape[0] else "sample(s)"
        raise InputError(f"X has 0 {empty} (shape={X.shape}) while a minimum of 1 is required.")
    return X


def as_rows(rows: ArrayLike, n_rows: int) -> Rows:
    numbers = np.atleast_1d(rows)
    if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "iu"):
        raise InputError(
            f"rows must be a flat list of row numbers, but it held {numbers.dtype} in shape "
            f"{numbers.shape}. Turn a mask into row numbers with np.flatnonzero."
        )
    if len(outside := numbers[(numbers < 0) | (numbers >= n_rows)]):
        raise InputError(
            f"rows must be positions in the pool, from 0 to {n_rows - 1}, but one was {outside[0]}."
        )
    return numbers.astype(np.intp)


def as_questions(rows: ArrayLike, is_open: NDArray[np.bool_]) -> Rows:
    """A strategy that went back to a closed row could keep the loop going for ever."""
    questions = as_rows(rows, len(is_open))
    if len(closed := questions[~is_open[questions]]):
        raise InputError(
            f"strategy must return rows of pool.candidates, but row {closed[0]} was labelled or "
            "skipped. pool.best turns the candidates' scores into row numbers."
        )
    return questions


def as_answers(labels: Any, n_rows: int) -> list[Any]:
    """Return one label per row, and None for each that is missing."""
    answers = np.atleast_1d(np.asarray(labels, dtype=object))
    if answers.ndim > 1:
        answers = column_or_1d(answers, warn=True)
    if len(answers) != n_rows:
        raise InputError(f"labels must hold one label per row, {n_rows}, not {len(answers)}.")
    return [None if pd.isna(answer) else answer for answer in answers]


@contextmanager
def quiet_about_few_labels() -> Iterator[None]:
    """Few labels over many classes are normal here, though scikit-learn warns of them."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes is greater")
        yield


def as_classes(labels: list[Any]) -> NDArray[Any]:
    """Gather labels in an array of their own type, and refuse those that cannot name classes."""
    if len({isinstance(label, str) for label in labels}) > 1:
        kinds = {isinstance(label, str): label for label in labels}
        raise InputError(
            f"labels must be all text or all numbers, but they mix {kinds[True]!r} "
            f"and {kinds[False]!r}."
        )
    y = np.array(labels)
    if y.ndim == 1 and y.dtype.kind in "biuU":
        return y
    with quiet_about_few_labels():
        kind = type_of_target(y, input_name="y")
    if kind not in ("binary", "multiclass"):
        raise InputError(
            f"Unknown label type: {kind}. Labels must name classes, with text or whole numbers, "
            f"but the latest was {labels[-1]!r}. To predict numbers, give the learner a regressor."
        )
    return y


def as_oracle(y: Any, n_rows: int) -> Callable[[Rows], Any]:
    """Return a function from row numbers to labels that reads `y` at those rows alone."""
    if callable(y):
        return y
    if y is None:
        raise InputError("ActiveLearner requires y to be passed, but the target y is None.")
    if not hasattr(y, "__getitem__"):
        y = np.array(y, ndmin=1)
    if len(y) != n_rows:
        raise InputError(f"y must hold one label per row of X, {n_rows}, but it held {len(y)}.")
    by_position = getattr(y, "iloc", y)
    return lambda rows: [by_position[row] for row in rows.tolist()]
