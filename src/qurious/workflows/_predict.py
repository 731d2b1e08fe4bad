"""Apply a saved model to a table, or to a folder of images."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from qurious.errors import InputError
from qurious.store import Bundle, load_bundle
from qurious.workflows._catalogue import make_device

if TYPE_CHECKING:
    import pandas as pd

    from qurious.devices import Budget, Cost, Device


@dataclass(frozen=True)
class Predictions:
    """The class of each row of `inputs`, the model's probability for it, and what that cost.

    A model that has met only one class has no probabilities, so its confidences are NaN.
    """

    inputs: pd.DataFrame
    predictions: NDArray[Any]
    confidences: NDArray[np.float64]
    cost: Cost
    device: str
    notes: tuple[str, ...]
    paths: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """The input's columns, then `prediction` and `confidence`."""
        from qurious.workflows._frames import with_columns

        added = {"prediction": self.predictions, "confidence": self.confidences.round(4)}
        return with_columns(self.inputs, added)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, for JSON."""
        return {
            **({"paths": list(self.paths)} if self.paths else {}),
            "predictions": self.predictions.tolist(),
            "confidences": [None if isnan(p) else p for p in self.confidences.tolist()],
            "cost": asdict(self.cost),
            "device": self.device,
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

    The circuits run on the device that the model was saved with, unless `device` is given.
    A paid device needs a `budget`.
    """
    model, preprocessor = load_classifier(model_path)
    # Imported here, so that a wrong model file is refused at once.
    from qurious.data import load_dataset
    from qurious.devices import Ledger
    from qurious.workflows._new_rows import features, inputs

    classifier = getattr(model, "model_", model)
    hardware = classifier.device or make_device("simulator")
    if device is not None:
        classifier.set_params(device=(hardware := make_device(device, shots=shots)))
    elif shots is not None:
        classifier.set_params(device=(hardware := replace(hardware, shots=shots)))
    dataset = load_dataset(source, require_labels=False, **(read_options or {}))
    X = features(dataset, model, preprocessor)
    with Ledger(budget) as ledger:
        # One measurement gives both columns, so they agree on a sampled device too.
        proba = model.predict_proba(X)
    predictions = model.classes_[proba.argmax(axis=1)]
    confidences, notes = proba.max(axis=1), dataset.notes
    if len(model.classes_) == 1:
        confidences = np.full(len(X), np.nan)
        notes += (
            f"The model has met only one class, {model.classes_.tolist()[0]!r}, so it gives that "
            "to every row, with no confidence. Train it with more labels.",
        )
    paths = tuple(map(str, dataset.paths))
    return Predictions(
        inputs(dataset), predictions, confidences, ledger.cost, hardware.description, notes, paths
    )


def load_classifier(path: str | os.PathLike[str]) -> Bundle:
    """Load a model file, and refuse one that cannot predict."""
    bundle = load_bundle(path)
    if not hasattr(bundle.model, "classes_"):
        raise InputError(f"{str(path)!r} must hold a fitted classifier. Fit, then save it.")
    return bundle
