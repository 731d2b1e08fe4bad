"""What shapes a run of `learn`, and its dry run."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from qurious.errors import ConcentrationWarning, check_choice
from qurious.workflows._catalogue import (
    DEFAULT_MODEL,
    MODELS,
    check_device,
    circuit_options,
    device_options,
    make_device,
    make_model,
    read_feature_map,
)

if TYPE_CHECKING:
    from qurious.circuits import Circuit
    from qurious.devices import Budget, Device
    from qurious.workflows._run import Run
    from qurious.workflows._split import Split


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The keywords that `learn` and `rehearse` share. Each is an option of `qurious learn`.

    Parameters
    ----------
    model
        "kernel", "projected", "variational", "hhl", "vqc" or "nevqc".
    n_qubits
        The circuit's width. By default the model chooses it.
    feature_map
        How columns become a state: "angle", "zz", "heisenberg" or "amplitude". Or a circuit of your
        own, as a `Circuit` or the path of an OpenQASM file that ends in `.qasm`. To train that
        circuit's weights, give `model="variational"` too.
    n_layers
        The repetitions of a kernel's feature map, or a variational circuit's trainable layers.
    strategy
        How to choose the rows to label: a name in `qurious.active.STRATEGIES`.
    pseudo_labels
        Whether to train also on rows that a classical model labels. With "auto", that is done where
        it costs no measurement.
    class_weight
        "balanced", or weights by the classes' names. The controls get the same.
    max_labels
        The number of labels to ask for. By default the run goes on until they stop helping.
    batch_size
        The number of labels in each round.
    budget
        Hard limits on circuits, shots, device time and jobs.
    device
        A device, or a name that `make_device` knows.
    shots
        The shots for each circuit, where `device` is a name. A model may take fewer. Without any,
        the simulator gives exact values.
    mitigation
        Whether to correct the device's noise and drift, where `device` is a name.
    seed
        Fixes the split, the questions and the training.
    held_out
        The share of the labelled rows to keep for scoring, up to about 2,000 rows.
    read_options
        Keywords for `qurious.data.load_dataset`, such as `{"ignore": ["batch"], "decimal": ","}`.
    """

    model: str = DEFAULT_MODEL
    n_qubits: int | None = None
    feature_map: str | Circuit | None = None
    n_layers: int | None = None
    strategy: str = "auto"
    pseudo_labels: bool | str = "auto"
    class_weight: Mapping[Any, float] | str | None = None
    max_labels: int | None = None
    batch_size: int = 1
    budget: Budget | None = None
    device: str | Device = "simulator"
    shots: int | None = None
    mitigation: bool = True
    seed: int = 0
    held_out: float = 0.3
    read_options: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        check_choice("model", self.model, MODELS)
        object.__setattr__(self, "feature_map", read_feature_map(self.feature_map))
        circuit_options(self.model, self.feature_map, self.n_layers)
        if isinstance(self.device, str):
            check_device(self.device)

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence for each choice here that is allowed, but may not be what was meant."""
        if self.model == "variational" or not getattr(self.feature_map, "n_weights", 0):
            return ()
        return (
            f"The circuit has weights, but the {self.model} model does not train them, and can "
            "cost far more than one that does. To train them, give --model variational, or "
            'model="variational" in Python.',
        )

    def make_device(self) -> Device:
        """Return the device that these settings name."""
        return make_device(self.device, **device_options(self.shots, self.mitigation))

    def train(self, data: Split, device: Device, **changes: Any) -> Run:
        """Train the model that these settings name, and return its `Run`. `changes` go to `run`."""
        from qurious.workflows._run import run

        options = {"n_qubits": self.n_qubits, "class_weight": data.weights_for(self.class_weight)}
        options |= circuit_options(self.model, self.feature_map, self.n_layers)
        model = make_model(self.model, data.X, data.numeric, device=device, **options)
        shared = "strategy", "max_labels", "batch_size", "pseudo_labels", "budget"
        # The result and the dry run each report it in their own way.
        with warnings.catch_warnings(action="ignore", category=ConcentrationWarning):
            return run(data, model, **{name: getattr(self, name) for name in shared} | changes)

    def recorded(self) -> dict[str, Any]:
        """Return the settings under their options' names, as a run file keeps them."""
        given: dict[str, Any] = vars(self) | {"device": str(self.device)}
        budget, read_options = given.pop("budget"), given.pop("read_options")
        given["qubits"], given["layers"] = given.pop("n_qubits"), given.pop("n_layers")
        if gates := getattr(self.feature_map, "gates", None):  # a circuit shows only its size
            digest = sha256(repr(gates).encode()).hexdigest()[:16]
            given["feature_map"] = f"{self.feature_map} {digest}"
        if self.pseudo_labels == "auto":  # as in runs saved before it could be set
            del given["pseudo_labels"]
        if self.mitigation:
            del given["mitigation"]
        if isinstance(weights := self.class_weight, Mapping):
            given["class_weight"] = sorted(f"{name}={float(w):g}" for name, w in weights.items())
        limits = {f"max_{name}": limit for name, limit in vars(budget).items()} if budget else {}
        limits["max_labels_in_budget"] = limits.pop("max_labels", None)
        read_options = dict(read_options or {})
        if not read_options.get("numeric"):
            read_options.pop("numeric", None)
        return given | limits | read_options
