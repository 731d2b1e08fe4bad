"""Apply a saved model to a table, or to a folder of images."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from qurious.errors import InputError
from qurious.store import Bundle, load_bundle
from qurious.workflows._catalogue import device_options, make_device

if TYPE_CHECKING:
    from qurious.devices import Budget, Device
    from qurious.workflows._predictions import Predictions


def predict(
    model_path: str | os.PathLike[str],
    source: str | os.PathLike[str],
    *,
    device: str | Device | None = None,
    shots: int | None = None,
    mitigation: bool = True,
    budget: Budget | None = None,
    network: str | os.PathLike[str] | None = None,
    read_options: Mapping[str, Any] | None = None,
) -> Predictions:
    """Predict each row of a file or a built-in set, or each image in a folder.

    The circuits run on the device that the model was saved with, unless `device` is given.
    A paid device needs a `budget`, and if the call is interrupted, the same call collects its job.
    `mitigation=False` leaves the device's noise uncorrected. Images are read as the model's own
    were. If a pretrained network described those, `network` says where it is now.
    """
    bundle, hardware = load_predictor(model_path, device, device_options(shots, mitigation))
    # Imported here, so that a wrong model file is refused at once.
    from qurious.data import load_dataset
    from qurious.workflows._predictions import answer
    from qurious.workflows._unfinished import resumable

    options = {**(read_options or {}), **_image_options(bundle.preprocessor, source, network)}
    dataset = load_dataset(source, require_labels=False, **options)
    with resumable(hardware, *map(os.path.realpath, (model_path, source))):
        return answer(bundle, dataset, hardware.description, budget)


def _image_options(
    preprocessor: Any, source: str | os.PathLike[str], network: str | os.PathLike[str] | None
) -> dict[str, Any]:
    """The options for `load_dataset` that read images as a model's training images were read."""
    from qurious.data import images

    if not (network or images.is_images(source)):
        return {}
    if isinstance(preprocessor, images.NetworkFeatures):
        return {"network": preprocessor.moved_to(network) if network else preprocessor}
    if network:
        raise InputError("The model was trained without a network, so leave --network out.")
    return {"images": "photos" if isinstance(preprocessor, images.ColourFeatures) else "characters"}


def load_predictor(
    path: str | os.PathLike[str], device: str | Device | None, options: Mapping[str, Any]
) -> tuple[Bundle, Device]:
    """Load a model that can predict, and move it to any `device` and `options` that are given."""
    bundle = load_bundle(path)
    from sklearn.base import BaseEstimator  # slow, and not needed to refuse a wrong file

    fitted = vars(bundle.model) if isinstance(bundle.model, BaseEstimator) else {}
    if not fitted.keys() & {"classes_", "rmse_", "model_"}:
        raise InputError(
            f"{str(path)!r} must hold a fitted classifier or regressor. Fit, then save it."
        )
    model = fitted.get("model_", bundle.model)  # a learner holds its model
    hardware = model.device or make_device("simulator")
    if device is not None:
        hardware = make_device(device, **options)
    elif options:
        hardware = replace(hardware, **options)
    model.set_params(device=hardware)
    return bundle, hardware
