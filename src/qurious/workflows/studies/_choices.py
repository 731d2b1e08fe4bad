"""A study's models, devices and strategies, as arguments of `trial`."""

from dataclasses import dataclass, fields, replace
from hashlib import sha256
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor

from qurious._toml import check_keys, read_toml
from qurious.active import REGRESSION_STRATEGIES, STRATEGIES
from qurious.circuits import Circuit
from qurious.devices import Budget, Device, Timing
from qurious.errors import InputError, check_choice
from qurious.report import R2, Metric
from qurious.workflows._catalogue import MODELS, make_device, make_model
from qurious.workflows.studies._entries import Choice, Entry, as_table, attach, check_kind
from qurious.workflows.studies._task import Attachment, to_json
from qurious.workflows.studies._trial import parameters_named

_ALWAYS_ENTANGLED = ("vqc", "nevqc", "zz", "heisenberg")  # with no entanglement-free form
_DEVICE_TABLES = {"budget": Budget, "timing": Timing}


@dataclass(frozen=True)
class Model(Choice):
    """`device` is set if the model does not run on the study's devices."""

    device: Choice | None = None
    control: "Model | None" = None


CLASSICAL = Choice("classical")


def baseline_choice(metric: Metric) -> Model:
    return Model(metric.baseline, {"model": metric.baseline}, device=CLASSICAL)


def model_choice(entry: Entry, metric: Metric) -> Model:
    """The model, and its entanglement-free control if it has one."""
    if not isinstance(name := entry.value, str):
        return _estimator_choice(entry, metric is R2)
    check_choice("model", name, [*MODELS, metric.baseline])
    if name == metric.baseline:
        if entry.options:
            raise InputError(f"The {name} model takes no options, but it had {entry.options}.")
        return replace(baseline_choice(metric), title=entry.title())
    usual = make_model(name, np.zeros((1, 2)), metric is R2)
    known = usual.get_params(deep=False).keys() - {"device", "callback", "reader"}
    check_keys(f"the {name} model", entry.options, ["name", "title", *sorted(known)])
    options = dict(entry.options)
    _check_switches(type(usual), options)
    if "budget" in options:
        options["budget"] = as_table("budget", options["budget"], Budget)
    control = None
    if _can_disentangle(usual.set_params(**options)):
        plain = options | {"entangle": False}
        control = Model(_control_title(entry), {"model": name, "options": plain})
    return Model(entry.title(), {"model": name, "options": options}, control=control)


def _check_switches(kind: type, options: dict[str, Any]) -> None:
    """Check the options that nothing would refuse later: the text "false" would count as true."""
    for field in fields(kind):
        if isinstance(field.default, bool) and field.name in options:
            check_kind(field.name, options[field.name], bool, "true or false")
    check_kind("random_state", options.get("random_state"), Integral | None, "a whole number")


def _estimator_choice(entry: Entry, numeric: bool) -> Model:
    kind, suits = ("regressor", is_regressor) if numeric else ("classifier", is_classifier)
    if not (isinstance(entry.value, BaseEstimator) and suits(entry.value)):
        raise InputError(
            f"An entry of models must be a name, a table or a scikit-learn {kind}, to suit the "
            f"data, but it was {entry.value!r}."
        )
    model, device, control = clone(entry.value), None, None
    places = parameters_named(model, "device")
    if not places:
        device = CLASSICAL
    elif own := next(filter(None, places.values()), None):
        device = device_choice(Entry(own, {}), Path())
        model.set_params(**dict.fromkeys(places))
    if _can_disentangle(model):
        plain = clone(model).set_params(**dict.fromkeys(parameters_named(model, "entangle"), False))
        control = Model(_control_title(entry), {}, {"model": attach(plain)}, device)
    return Model(entry.title(), {}, {"model": attach(model)}, device, control)


def _can_disentangle(model: Any) -> bool:
    circuits = (parameters_named(model, name).values() for name in ("circuit", "encoding"))
    is_fixed = any(isinstance(c, Circuit) or c in _ALWAYS_ENTANGLED for c in chain(*circuits))
    return any(parameters_named(model, "entangle").values()) and not is_fixed


def _control_title(entry: Entry) -> str:
    return f"{entry.title()} without entanglement"


def device_choice(entry: Entry, base: Path) -> Choice:
    """The device, built here so that its faults show at once and no worker needs its file."""
    if isinstance(name := entry.value, str):
        attachment, title = _named_device(name, entry.options, base), entry.title()
    else:
        check_kind("An entry of devices", name, Device, "a name, a table or a device")
        attachment, title = attach(name), entry.title(name.description)
    if attachment.value.paid and attachment.value.budget is None:
        raise InputError(
            f"The device {title!r} is paid for, so it must have a budget for the whole study. "
            "Add one to its entry, such as budget = { shots = 1_000_000 }."
        )
    return Choice(title, {"reseed": attachment.pickled is not None}, {"device": attachment})


def _named_device(name: str, options: dict[str, Any], base: Path) -> Attachment:
    kinds = {key: kind for key, kind in _DEVICE_TABLES.items() if key in options}
    tables = {key: as_table(key, options[key], kind) or {} for key, kind in kinds.items()}
    content: Any = name
    if name.lower().endswith(".toml"):
        name = str(base / Path(name).expanduser())
        content = repr(read_toml(name))
    try:
        device = make_device(name, **options | {k: kinds[k](**tables[k]) for k in kinds})
    except (TypeError, AttributeError) as error:
        known = [field.name for field in fields(make_device(name)) if field.init]
        check_keys(f"the {name} device", options, ["name", "title", *known])
        raise InputError(
            f"The {name} device cannot take the options {options}: {error}."
        ) from error
    _check_switches(type(device), options)
    text = repr([content, to_json(sorted((options | tables).items()), sort_keys=True)])
    return Attachment(device, sha256(text.encode()).hexdigest())


def strategy_choice(entry: Entry, numeric: bool = False) -> Choice:
    """The strategy, with any of the study's settings that it overrides."""
    if callable(entry.value):
        return Choice(entry.title(), {}, {"strategy": attach(entry.value)})
    check_choice("strategy", entry.value, REGRESSION_STRATEGIES if numeric else STRATEGIES)
    options = entry.checked_options("a strategy", ["batch_size", "budget", "pseudo_labels"])
    return Choice(entry.title(), {"strategy": entry.value, **options})
