"""Turn the names of models and devices, as typed on a command line or in a file, into objects."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.devices import Simulator
from qurious.errors import InputError, check_choice
from qurious.models import VariationalClassifier


def _variational(X: NDArray[Any], circuit: str | None = None, **options: Any) -> Any:
    if circuit and np.iscomplexobj(X):
        raise InputError(
            f"model must be 'variational' for rows of complex amplitudes, but it was {circuit!r}."
        )
    circuit = circuit or ("amplitude" if np.iscomplexobj(X) else "reuploading")
    return VariationalClassifier(circuit=circuit, **options)


# A model's entry takes the unlabelled rows, then `device` and any options that the user set.
MODELS: dict[str, Callable[..., Any]] = {
    "variational": _variational,
    "vqc": partial(_variational, circuit="vqc"),
    "nevqc": partial(_variational, circuit="nevqc"),
}

DEVICES: dict[str, Callable[..., Any]] = {"simulator": Simulator}


def make_model(name: str, X: NDArray[Any], **options: Any) -> Any:
    """Build the model called `name` for rows like `X`. Options that are None keep its defaults."""
    check_choice("model", name, MODELS)
    return MODELS[name](X, **_given(options))


def make_device(name: str, **options: Any) -> Any:
    """Build the device called `name`. Options that are None keep its defaults."""
    check_choice("device", name, DEVICES)
    return DEVICES[name](**_given(options))


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
