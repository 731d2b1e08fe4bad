"""A loaded model's answers for new rows."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from math import isnan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qurious.data import Dataset, Table
from qurious.data.images import GlyphFeatures
from qurious.devices import Budget, Cost, Ledger
from qurious.errors import InputError
from qurious.store import Bundle
from qurious.workflows._frames import with_columns


@dataclass(frozen=True)
class Predictions:
    """The class of each row of `data`, the model's probability for it, and what that cost.

    A model that has met only one class has no probabilities, so its confidences are NaN.
    """

    data: Dataset
    predictions: NDArray[Any]
    confidences: NDArray[np.float64]
    cost: Cost
    device: str
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """The input's columns, then `prediction` and `confidence`."""
        return pd.concat(self.frames())

    def frames(self) -> Iterator[pd.DataFrame]:
        """The same, in parts that take little memory."""
        for part in _inputs(self.data):
            predictions, confidences = self.predictions[part.index], self.confidences[part.index]
            yield with_columns(
                part, {"prediction": predictions, "confidence": confidences.round(4)}
            )

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, for JSON."""
        return {
            **({"paths": list(map(str, self.data.paths))} if self.data.characters else {}),
            "predictions": self.predictions.tolist(),
            "confidences": [None if isnan(p) else p for p in self.confidences.tolist()],
            "cost": asdict(self.cost),
            "device": self.device,
            "notes": list(self.notes),
        }


def classify(bundle: Bundle, dataset: Dataset, device: str, budget: Budget | None) -> Predictions:
    model, preprocessor = bundle
    X = _features(dataset, model, preprocessor)
    with Ledger(budget) as ledger:
        # One measurement gives both columns, so they agree on a sampled device too.
        proba = model.predict_proba(X)
    classes, confidences, notes = model.classes_, proba.max(axis=1), dataset.notes
    if len(classes) == 1:
        confidences = np.full(len(X), np.nan)
        notes += (
            f"The model has met only one class, {classes.tolist()[0]!r}, so it gives that to "
            "every row, with no confidence. Train it with more labels.",
        )
    predictions = classes[proba.argmax(axis=1)]
    return Predictions(dataset, predictions, confidences, ledger.cost, device, notes)


def _inputs(dataset: Dataset) -> Iterator[pd.DataFrame]:
    if dataset.table is not None:
        yield from dataset.table.frames()
    elif dataset.characters:
        columns = {"path": [str(path) for path in dataset.paths], "folder": dataset.y}
        yield pd.DataFrame(columns).iloc[:, : 2 if dataset.labelled.any() else 1]
    else:
        yield pd.DataFrame(index=range(len(dataset)))


def _features(dataset: Dataset, model: Any, preprocessor: Any) -> Any:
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
