"""The classes that a file may hold, and how their stored form has changed.

A file names a class by its tag, the key in `CATALOGUE`. A tag never changes, so a class may be
renamed or moved by editing its entry. When its arguments or fitted attributes change, append a
migration to the entry, such as `renamed("old", "new")` or `added("name_", value)`. A file records
how many migrations each class had when it was written, and loading applies the later ones.

A dataclass or an estimator can have an entry if all that it needs to predict is in its
constructor's arguments and its public attributes that end in `_`, its constructor has no side
effects, and its callback arguments have defaults and names that end in `callback` or `callbacks`.
tests/released holds files that the release wrote, which must open whole and predict as they did.
"""

from collections.abc import Callable
from copy import deepcopy
from importlib import import_module
from typing import Any

# Changes, in place, an instance's constructor arguments and fitted attributes (those ending in _).
Migration = Callable[[dict[str, Any]], object]


class Stored:
    """The class at `path` inside the package, and its migrations, oldest first."""

    def __init__(self, path: str, *migrations: Migration) -> None:
        self.module, _, self.name = f"qurious.{path}".rpartition(".")
        self.migrations = migrations

    @property
    def cls(self) -> type:
        return getattr(import_module(self.module), self.name)


def renamed(old: str, new: str) -> Migration:
    """An argument or a fitted attribute has a new name."""
    return lambda state: old in state and state.update({new: state.pop(old)})


def added(name: str, value: Any) -> Migration:
    """An argument or a fitted attribute is new, and `value` makes an older model act as it did."""

    def add(state: dict[str, Any]) -> None:
        # scikit-learn takes any fitted attribute as a sign that the estimator was fitted.
        if not name.endswith("_") or any(key.endswith("_") for key in state):
            state.setdefault(name, deepcopy(value))

    return add


def _unused_temperature(state: dict[str, Any]) -> None:
    """A model of the squared error used to ignore its temperature."""
    if state.get("loss_") == "squared_error":
        state["temperature_"] = 1.0


def _pseudo_label_option(state: dict[str, Any]) -> None:
    """Pseudo-labels used to have no option, and only `guessed_` shows that they were used.

    The columns were never weighed.
    """
    added("pseudo_labels_", len(state.get("guessed_", ())) > 0)(state)
    added("relevance_", None)(state)


_UNMITIGATED = added("mitigation", None)

CATALOGUE = {
    # Circuits
    "Angle": Stored("circuits.Angle"),
    "Call": Stored("circuits.Call"),
    "Circuit": Stored("circuits.Circuit"),
    "Gate": Stored("circuits.Gate"),
    "PauliSum": Stored("circuits.PauliSum"),
    # Devices
    "Budget": Stored("devices.Budget"),
    "Calibration": Stored("devices.Calibration"),
    "Correction": Stored("measurement.Correction"),
    "Noise": Stored("devices.Noise"),
    "Cost": Stored("devices.Cost"),
    "Simulator": Stored("devices.Simulator"),
    "Timing": Stored("devices.Timing"),
    # The photonic bench
    "Detectors": Stored("devices.photonic.Detectors"),
    "Imperfections": Stored("devices.photonic.Imperfections"),
    "Motion": Stored("devices.photonic.Motion"),
    "PhotonicBench": Stored("devices.PhotonicBench", _UNMITIGATED),
    "Plate": Stored("devices.photonic.Plate"),
    # NMR
    "Molecule": Stored("devices.nmr.Molecule"),
    "NMRProcessor": Stored("devices.NMRProcessor", _UNMITIGATED),
    "Pulse": Stored("devices.nmr.Pulse"),
    "PulseSequence": Stored("devices.nmr.PulseSequence"),
    "Spectrum": Stored("devices.nmr.Spectrum"),
    "Spin": Stored("devices.nmr.Spin"),
    # Qiskit
    "QiskitDevice": Stored("devices.QiskitDevice", _UNMITIGATED, added("packing", False)),
    "StandIn": Stored("devices.Emulator"),
    # Scaling
    "Direction": Stored("models.Direction"),
    "Scaler": Stored("models.Scaler"),
    "Unscaled": Stored("models.Unscaled"),
    "Warp": Stored("models.Warp"),
    # Quantum rows
    "Averages": Stored("models.quantum.Averages"),
    "Factors": Stored("models.quantum.Factors"),
    "PauliReader": Stored("models.PauliReader"),
    "PauliStrings": Stored("measurement.PauliStrings"),
    "ShadowReader": Stored("models.quantum.ShadowReader"),
    # The variational model
    "Ansatz": Stored(
        "models.variational.Ansatz",
        renamed("stiffness", "regularisation"),
        renamed("bends", "is_nonlinear"),
    ),
    "Readout": Stored("models.variational.Readout"),
    "VariationalClassifier": Stored("models.VariationalClassifier", _unused_temperature),
    "VariationalRegressor": Stored("models.VariationalRegressor"),
    # The kernel model
    "Encoding": Stored("models.kernel.Encoding"),
    "KernelClassifier": Stored("models.KernelClassifier", added("simulated_circuits_", None)),
    "KernelRegressor": Stored("models.KernelRegressor"),
    "LocalKernel": Stored("models.kernel.LocalKernel"),
    "Overlaps": Stored("models.kernel.Overlaps"),
    "QuantumKernel": Stored("models.kernel.QuantumKernel"),
    "Tomography": Stored("models.kernel.Tomography"),
    # The HHL model
    "EigenvalueClock": Stored("models.hhl.EigenvalueClock"),
    "HHLClassifier": Stored("models.HHLClassifier"),
    "HHLResources": Stored("models.hhl.HHLResources"),
    "PairSystem": Stored("models.hhl.PairSystem"),
    # Active learning
    "ActiveLearner": Stored("active.ActiveLearner", _pseudo_label_option),
    # Tables
    "Column": Stored("data.Column"),
    "Preprocessor": Stored("data.Preprocessor"),
    # Images
    "ColourFeatures": Stored("data.images.ColourFeatures"),
    "GlyphFeatures": Stored("data.images.GlyphFeatures", added("exemplars", None)),
    "InkRatios": Stored("data.images.InkRatios"),
    "NetworkFeatures": Stored("data.images.NetworkFeatures"),
}
