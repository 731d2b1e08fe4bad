"""Apply a saved model to a table, or to a folder of images."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from qurious.errors import InputError
from qurious.store import Bundle, load_bundle
from qurious.workflows._catalogue import make_device

if TYPE_CHECKING:
    from qurious.devices import Budget, Device
    from qurious.workflows._predictions import Predictions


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
    bundle = load_classifier(model_path)
    # Imported here, so that a wrong model file is refused at once.
    from qurious.data import load_dataset
    from qurious.workflows._predictions import classify

    classifier = getattr(bundle.model, "model_", bundle.model)
    hardware = classifier.device or make_device("simulator")
    if device is not None:
        classifier.set_params(device=(hardware := make_device(device, shots=shots)))
    elif shots is not None:
        classifier.set_params(device=(hardware := replace(hardware, shots=shots)))
    dataset = load_dataset(source, require_labels=False, **(read_options or {}))
    return classify(bundle, dataset, hardware.description, budget)


def load_classifier(path: str | os.PathLike[str]) -> Bundle:
    """Load a model file, and refuse one that cannot predict."""
    bundle = load_bundle(path)
    if not hasattr(bundle.model, "classes_"):
        raise InputError(f"{str(path)!r} must hold a fitted classifier. Fit, then save it.")
    return bundle
