"""New rows, in the form that a saved model takes."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qurious.data import Dataset, Table
from qurious.data.images import GlyphFeatures
from qurious.errors import InputError


def inputs(dataset: Dataset) -> pd.DataFrame:
    if dataset.characters:
        columns = {"path": [str(path) for path in dataset.paths], "folder": dataset.y}
        return pd.DataFrame(columns).iloc[:, : 2 if dataset.labelled.any() else 1]
    return pd.DataFrame(index=range(len(dataset))) if dataset.table is None else dataset.table.cells


def features(dataset: Dataset, model: Any, preprocessor: Any) -> Any:
    if isinstance(preprocessor, GlyphFeatures) != bool(dataset.characters):
        trained = "was not trained" if dataset.characters else "was trained"
        raise InputError(
            f"The model {trained} on a folder of images, so it cannot read {dataset.name!r}. "
            "Give it data of the kind that it learnt from."
        )
    if dataset.characters:
        return preprocessor.transform([character.glyph for character in dataset.characters])
    table = dataset.table
    if table is None:
        X, _ = dataset.features()
        if preprocessor is not None or X.shape[1] != model.n_features_in_:
            raise InputError(f"The model was not trained on rows like those of {dataset.name}.")
        return X
    if preprocessor is not None:
        return preprocessor.transform(table)
    # A model saved from Python takes plain numbers: by name if it knows names, else by position.
    if hasattr(model, "feature_names_in_"):
        needed = "Each feature of the model"
        return pd.DataFrame(
            {name: _numbers(table, table.require(needed, name)) for name in model.feature_names_in_}
        )
    if len(table.columns) != model.n_features_in_:
        raise InputError(
            f"{table.name} must have the model's {model.n_features_in_:,} feature columns and no "
            f"others, since it was saved without their names, but it has {len(table.columns):,}."
        )
    return np.column_stack([_numbers(table, name) for name in table.columns])


def _numbers(table: Table, name: str) -> NDArray[np.float64]:
    values = table.numbers(name, slice(None))
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        raise table.error(name, bad[0], "is not a number, and this model takes only numbers.")
    return values
