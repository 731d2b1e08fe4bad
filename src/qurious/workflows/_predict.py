"""Apply a saved model to a table, or to a folder of images."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from qurious.errors import InputError, check_source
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
    """Apply a saved model to new rows: `qurious predict`.

    Parameters
    ----------
    model_path
        A file that `learn` or `save` wrote. A model that was saved without a preprocessor takes a
        table of numbers: by name if it was fitted to a DataFrame, and otherwise by position.
    source
        A table, a folder of images, an `.npz` file of quantum data, or the name of a built-in set.
    device
        A device or its name. By default the circuits run on the one that the model was saved with.
    shots
        The shots for each circuit, in place of that device's own.
    mitigation
        Whether to correct the device's noise.
    budget
        Hard limits, in place of any that the model's device was saved with. A paid device requires
        them. If the call is interrupted there, the same call collects its job.
    network
        Where the pretrained network that described the model's photographs is now.
    read_options
        Keywords for `qurious.data.read_table`.

    Returns
    -------
    Predictions
        Each row's prediction, how sure the model is of it, and the cost.

    Raises
    ------
    InputError
        If a file cannot be read, a column is missing, or a whole column is unlike the training
        data.

    Notes
    -----
    A row is unlike the training data if a value is far outside the learnt range, a category is new,
    or over half of its values are missing. It keeps its prediction, but has a warning in place of a
    confidence. Given three such rows or more, the whole column is at fault if over half of its
    values are far, none of its categories is known, or it is empty. A model without a preprocessor,
    or from the first release, has no record of its training data and is not checked.

    Examples
    --------
    >>> from qurious.workflows import learn, predict
    >>> model_path = learn("iris", max_labels=9, out="iris-run").model_path
    >>> predict(model_path, "iris").to_frame().columns[-2:].tolist()
    ['prediction', 'confidence']
    """
    bundle, hardware = load_predictor(model_path, device, device_options(shots, mitigation, budget))
    # Imported here, so that a wrong model file is refused at once.
    from qurious.data import load_dataset
    from qurious.workflows._predictions import answer
    from qurious.workflows._unfinished import resumable

    check_source(source)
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
