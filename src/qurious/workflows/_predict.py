"""Apply a saved model to a table, or to a folder of images."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qurious.data import Dataset, Table, load_dataset
from qurious.data.images import GlyphFeatures
from qurious.devices import Budget, Cost, Device, Ledger
from qurious.errors import InputError
from qurious.store import Bundle, load_bundle
from qurious.workflows._catalogue import make_device
from qurious.workflows._frames import with_columns


@dataclass(frozen=True)
class Predictions:
    """The class of each row of `inputs`, the model's probability for it, and what that cost."""

    inputs: pd.DataFrame
    predictions: NDArray[Any]
    confidences: NDArray[np.float64]
    cost: Cost
    notes: tuple[str, ...]
    paths: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """The input's columns, then `prediction` and `confidence`."""
        added = {"prediction": self.predictions, "confidence": self.confidences.round(4)}
        return with_columns(self.inputs, added)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, for JSON."""
        return {
            **({"paths": list(self.paths)} if self.paths else {}),
            "predictions": self.predictions.tolist(),
            "confidences": self.confidences.tolist(),
            "cost": asdict(self.cost),
            "notes": list(self.notes),
        }


def predict(
    model_path: str | os.PathLike[str],
    source: str | os.PathLike[str],
    *,
    device: str | Device | None = None,
    shots: int | None = None,
    budget: Budget | None = None,
    read_options: Mapping[str, Any] | None = None,
) -> Predictions:
    """Predict each row of a file or a built-in set, or each image in a folder.

    The circuits run on the device that the model was saved with, unless `device` or `shots` is
    given. A paid device needs a `budget`.
    """
    model, preprocessor = load_classifier(model_path)
    if device is not None or shots is not None:
        classifier = getattr(model, "model_", model)
        classifier.set_params(device=make_device(device or "simulator", shots=shots))
    dataset = load_dataset(source, require_labels=False, **(read_options or {}))
    X = _features(dataset, model, preprocessor)
    with Ledger(budget) as ledger:
        # One measurement gives both columns, so they agree on a sampled device too.
        proba = model.predict_proba(X)
    predictions = model.classes_[proba.argmax(axis=1)]
    confidences, paths = proba.max(axis=1), tuple(map(str, dataset.paths))
    return Predictions(
        _inputs(dataset), predictions, confidences, ledger.cost, dataset.notes, paths
    )


def load_classifier(path: str | os.PathLike[str]) -> Bundle:
    """Load a model file, and refuse one that cannot predict."""
    bundle = load_bundle(path)
    if not hasattr(bundle.model, "classes_"):
        raise InputError(f"{str(path)!r} must hold a fitted classifier. Fit, then save it.")
    return bundle


def _inputs(dataset: Dataset) -> pd.DataFrame:
    if dataset.characters:
        columns = {"path": [str(path) for path in dataset.paths], "folder": dataset.y}
        return pd.DataFrame(columns).iloc[:, : 2 if dataset.labelled.any() else 1]
    return pd.DataFrame(index=range(len(dataset))) if dataset.table is None else dataset.table.cells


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
