"""Which classes a model file may name, and how their instances come apart and go together."""

from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

from qurious.errors import InputError

# The usual ones first, since the search imports each layer that it reaches.
_LAYERS = (
    *("circuits", "devices", "models", "models.kernel", "data"),
    *("models.hhl", "data.images", "active"),
    *("devices.photonic", "devices.nmr", "devices.qiskit"),
)


def find_class(name: str) -> type | None:
    """The dataclass or estimator that one of the layers exports as `name`."""
    for layer in _LAYERS:
        module = import_module(f"qurious.{layer}")
        if name in module.__all__:
            found = getattr(module, name)
            if isinstance(found, type) and (is_dataclass(found) or hasattr(found, "get_params")):
                return found
    return None


def is_ours(value: object) -> bool:
    """Whether `value` would come back as its own class. A user's subclass would not."""
    return find_class(type(value).__name__) is type(value)


def take_apart(instance: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The constructor's arguments, less callbacks, and the fitted attributes."""
    if hasattr(instance, "get_params"):
        parameters = instance.get_params(deep=False)
    elif hasattr(instance, "stored_settings"):
        parameters = instance.stored_settings()
    else:
        parameters = {f.name: getattr(instance, f.name) for f in fields(instance) if f.init}
    # Callbacks go by name: any other function may shape predictions, so it must be refused.
    parameters = {k: v for k, v in parameters.items() if not k.endswith(("callback", "callbacks"))}
    attributes = getattr(instance, "__dict__", {})
    return parameters, {k: v for k, v in attributes.items() if _is_fitted(k)}


def put_together(name: str, parameters: dict[str, Any], fitted: dict[str, Any]) -> Any:
    """The inverse of `take_apart`."""
    cls = find_class(name)
    if cls is None:
        raise InputError(
            f"it holds a {name!r}, which this qurious does not have. "
            "If a newer one saved it, upgrade qurious."
        )
    instance = cls(**parameters)
    for attribute, value in fitted.items():
        if not _is_fitted(attribute):
            raise ValueError(f"{attribute!r} is not a fitted attribute")
        vars(instance)[attribute] = value
    return instance


def _is_fitted(attribute: str) -> bool:
    return attribute.endswith("_") and not attribute.startswith("_")
