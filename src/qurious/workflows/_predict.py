"""Apply a saved model to a table."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qurious.data import Dataset, Table, load_dataset
from qurious.devices import Cost, Ledger
from qurious.errors import InputError
from qurious.store import load_bundle


@dataclass(frozen=True)
class Predictions:
    """The class of each row of `inputs`, the model's probability for it, and what that cost."""

    inputs: pd.DataFrame
    predictions: NDArray[Any]
    confidences: NDArray[np.float64]
    cost: Cost
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """The input's columns, then `prediction` and `confidence`."""
        added = {"prediction": self.predictions, "confidence": self.confidences.round(4)}
        frame = self.inputs
        for name in added:
            free = name
            while free in frame.columns:
                free = f"input {free}"
            frame = frame.rename(columns={name: free})
        return frame.assign(**added)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, for JSON."""
        return {
            "predictions": self.predictions.tolist(),
            "confidences": self.confidences.tolist(),
            "cost": asdict(self.cost),
            "notes": list(self.notes),
        }


def predict(
    model_path: str | os.PathLike[str],
    source: str | os.PathLike[str],
    *,
    read_options: Mapping[str, Any] | None = None,
) -> Predictions:
    """Predict each row of a file or a built-in set, on the device that the model was saved with."""
    model, preprocessor = load_bundle(model_path)
    if not hasattr(model, "classes_"):
        raise InputError(f"{str(model_path)!r} must hold a fitted classifier. Fit, then save it.")
    dataset = load_dataset(source, require_labels=False, **(read_options or {}))
    X = _features(dataset, model, preprocessor)
    with Ledger() as ledger:
        # One measurement gives both columns, so they agree on a sampled device too.
        proba = model.predict_proba(X)
    inputs = pd.DataFrame(index=range(len(X))) if dataset.table is None else dataset.table.cells
    predictions = model.classes_[proba.argmax(axis=1)]
    return Predictions(inputs, predictions, proba.max(axis=1), ledger.cost, dataset.notes)


def _features(dataset: Dataset, model: Any, preprocessor: Any) -> Any:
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
