"""Turn the names of models and devices, as typed on a command line or in a file, into objects."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import qurious  # its names load on first use, so checking a name here imports no library
from qurious._toml import read_toml
from qurious.errors import InputError, check_choice, refuse_qiskit

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from qurious.circuits import Circuit
    from qurious.devices import Budget, Device

#: The name of the model that `learn` trains unless it is told otherwise.
DEFAULT_MODEL = "kernel"


def _variational(X: NDArray[Any], numeric: bool, circuit: Any = None, **options: Any) -> Any:
    is_complex = hasattr(X, "dtype") and X.dtype.kind == "c"
    if circuit in ("vqc", "nevqc") and is_complex:
        raise InputError(
            f"model must be 'variational' for rows of complex amplitudes, but it was {circuit!r}."
        )
    circuit = circuit or ("amplitude" if is_complex else "reuploading")
    kind = qurious.VariationalRegressor if numeric else qurious.VariationalClassifier
    return kind(circuit=circuit, **options)


def _kernel(X: NDArray[Any], numeric: bool, **options: Any) -> Any:
    return (qurious.KernelRegressor if numeric else qurious.KernelClassifier)(**options)


def _hhl(X: NDArray[Any], numeric: bool, n_qubits: int | None = None, **options: Any) -> Any:
    if numeric:
        raise InputError(
            "The hhl model only predicts classes, but the target is a number. Choose kernel or "
            "variational, or cut the target into classes with --threshold."
        )
    if n_qubits is not None:
        raise InputError("The hhl model's qubits follow from the data; leave their number out.")
    return qurious.HHLClassifier(**options)


#: A function that builds each model, by the model's name. It takes the unlabelled rows, whether
#: the target is numeric, and then `device` and any options that the user set.
MODELS: dict[str, Callable[..., Any]] = {
    "variational": _variational,
    "vqc": partial(_variational, circuit="vqc"),
    "nevqc": partial(_variational, circuit="nevqc"),
    "kernel": _kernel,
    "projected": partial(_kernel, kernel="projected"),
    "hhl": _hhl,
}

#: The name of each device's class in `qurious.devices`, by the device's name on the command line.
DEVICES = {"simulator": "Simulator", "photonic": "PhotonicBench", "nmr": "NMRProcessor"}
_QISKIT_NAMES = ("aer", "fake_", "ibm_")
_FEATURE_MAPS = ("angle", "zz", "heisenberg", "amplitude")
_VARIATIONAL_CIRCUITS = ("reuploading", "qcnn")


def make_model(name: str, X: NDArray[Any], numeric: bool = False, **options: Any) -> Any:
    """Return the estimator called `name` in `MODELS`, for rows like `X`: a regressor if `numeric`.

    `options` go to its constructor, and those that are None keep its defaults.
    """
    check_choice("model", name, MODELS)
    return MODELS[name](X, numeric, **_given(options))


def read_feature_map(given: Any) -> Any:
    """The circuit in the OpenQASM file that is named. Anything else is returned as it is."""
    if not (isinstance(given, str | os.PathLike) and str(given).lower().endswith(".qasm")):
        return given
    from qurious.circuits import from_qasm

    try:
        if ";" not in (text := Path(given).expanduser().read_text("utf-8", errors="replace")):
            raise InputError("It is not an OpenQASM program.")
        return from_qasm(text)
    except (OSError, InputError) as error:
        cause = f"{error.strerror}." if isinstance(error, OSError) else error
        raise InputError(f"{str(given)!r} cannot be read. {cause}") from error


def circuit_options(
    model: str, feature_map: str | Circuit | None, n_layers: int | None
) -> dict[str, Any]:
    """The options for `make_model` that --feature-map and --layers give."""
    names = {"kernel": "encoding", "projected": "encoding", "variational": "circuit"}
    refuse_qiskit("feature_map", feature_map)
    if feature_map and model not in names:
        raise InputError(f"The {model} model has its own feature map; leave that out.")
    if isinstance(feature_map, str):
        known = _FEATURE_MAPS + _VARIATIONAL_CIRCUITS * (model == "variational")
        check_choice("feature_map, if not a Circuit,", feature_map, [*known, "FILE.qasm"])
    if n_layers and model == "hhl":
        raise InputError("The hhl model has no layers; leave their number out.")
    return _given({names.get(model, "encoding"): feature_map, "n_layers": n_layers})


def make_device(name: str | Device, **options: Any) -> Any:
    """Return the device called `name`. A device in place of the name is returned as it is.

    A name is "simulator", "photonic", "nmr", "aer", a Qiskit back end that begins with `fake_` or
    `ibm_`, or a TOML file. `options` go to the device's constructor. Those that are None keep its
    defaults, so mitigation is turned off with `mitigation=False`.
    """
    from qurious import devices

    options = _given(options)
    if isinstance(name, devices.Device):
        if options:
            raise InputError(f"{', '.join(options)} goes with a name. Set it on the device itself.")
        return name
    check_device(name)
    if name.lower().endswith(".toml"):
        kind = "NMRProcessor" if "spins" in read_toml(name) else "PhotonicBench"
        return getattr(devices, kind).from_toml(name, **options)
    if name.startswith(_QISKIT_NAMES):
        return devices.QiskitDevice.from_name(name, **options)
    return getattr(devices, DEVICES[name])(**options)


def device_options(
    shots: int | None, mitigation: bool, budget: Budget | None = None
) -> dict[str, Any]:
    """The options for `make_device` that --shots and --no-mitigation give.

    A command holds itself to its own `budget`, so a saved device then loses the one that it had.
    """
    options = _given({"shots": shots}) | ({} if mitigation else {"mitigation": False})
    return options | ({"budget": None} if budget else {})


def check_device(name: str) -> None:
    if not (name.lower().endswith(".toml") or name.startswith(_QISKIT_NAMES)):
        check_choice("device", name, [*DEVICES, "aer", "fake_NAME", "ibm_NAME", "FILE.toml"])


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
