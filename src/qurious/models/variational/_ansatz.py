"""From a circuit's name and the unlabelled rows to a circuit that is ready to train."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from math import pi

import numpy as np
from numpy.typing import NDArray

from qurious import circuits
from qurious.circuits import Circuit, Observables
from qurious.errors import InputError, check_choice, check_index, refuse_qiskit
from qurious.models._rows import takes_states
from qurious.models._scaling import Direction, Scaler, Unscaled
from qurious.models._size import check_size
from qurious.models.variational._readout import Readout

NAMES = ("reuploading", "vqc", "nevqc", "angle", "zz", "heisenberg", "amplitude", "qcnn")
_LEAST_QUBITS, _MOST_QUBITS = 4, 10  # one a class: enough to be non-linear, and quick to simulate
# A narrow circuit has enough layers for each qubit to reach the one that is read. From this width
# that is too deep to simulate or to run, so it has a few, and all its qubits are read.
LEAST_WIDE_QUBITS, _WIDE_LAYERS = 21, 2
# Slopes are held ten times as tightly as offsets, which cannot overfit.
_SLOPE_PENALTY, _OFFSET_PENALTY = 3.0, 0.3
# In regression every error counts, so slopes are held to the target's own length scale.
_REGRESSION_PENALTY, _USUAL_REACH = 10.0, 0.5
_NEAR_LINEAR_SPREAD = 0.3  # radians: a start this near the equator is still nearly linear
# The name, columns and qubits that ask for the paper's own circuit.
_PAPER = {("vqc", 2, 1), ("nevqc", 2, 1)}


@dataclass(frozen=True, eq=False)
class Ansatz:
    """A circuit, the scaler that feeds it, and a prior over its weights.

    Training starts from the best of `n_starts` draws about `centre`, with deviation `spread`. The
    penalty is sum(regularisation * (weights - centre)^2) / 2. `leverage` is the mean square of what
    a weight multiplies. `is_nonlinear` is 1 for the weights that a linear boundary leaves at zero.

    `observables` and `initial` weights, if there are any, replace the usual ones and the draws.
    Weights past the circuit's own are the observables' coefficients.
    """

    circuit: Circuit
    scaler: Scaler | Direction | Unscaled
    centre: NDArray
    regularisation: NDArray
    leverage: NDArray
    is_nonlinear: NDArray
    spread: float
    n_starts: int
    observables: Observables = ()
    initial: NDArray | None = None

    @property
    def is_usual(self) -> bool:
        """Whether the read-out and the start were left to the model."""
        return not self.observables and self.initial is None

    def readout(self, n_scores: int, gain: float) -> Readout:
        """Return the read-out that training starts from, whose scales have the size `gain`."""
        return Readout.start(self.circuit, n_scores, gain, self.observables)


def design(
    choice: str | Circuit,
    X: NDArray,
    scaler: Callable[..., Scaler | Unscaled],
    *,
    n_classes: int | None,
    n_qubits: int | None,
    n_layers: int | None,
    entangle: bool,
    scale: bool,
    max_qubits: int | None,
    relevance: NDArray | None = None,
    preparation: Circuit | None = None,
) -> Ansatz:
    """None for `n_qubits` or `n_layers` chooses them to suit the data and `max_qubits`.

    `scaler(n_components, gain, shift)` fits a scaler to `X`. `n_classes` is None in regression.
    `preparation` makes each row's state, where the rows were `States`.
    """
    width = X.shape[1] if relevance is None else int(np.count_nonzero(relevance))

    if isinstance(choice, Circuit) and preparation and not choice.features:
        if choice.n_qubits < preparation.n_qubits:
            raise InputError(
                f"The circuit has {choice.n_qubits} qubits, but the states have "
                f"{preparation.n_qubits}."
            )
        return _free(Circuit(choice.n_qubits).then(preparation).then(choice), Unscaled())
    if isinstance(choice, Circuit):
        if width < choice.n_features:
            raise InputError(f"The circuit reads {choice.n_features} features, but X has {width}.")
        if not entangle and len(circuits.entangled_groups(choice)) < choice.n_qubits:
            raise InputError("This circuit has no entanglement-free form; keep entangle=True.")
        return _free(choice, Unscaled() if takes_states(choice) else scaler(None, 1.0))
    refuse_qiskit("circuit", choice)
    check_choice("circuit, if not a Circuit,", choice, NAMES)
    check_size(n_qubits, n_layers)
    room = max(1, (max_qubits or 2 * _MOST_QUBITS) - (choice == "nevqc"))  # its filter takes one
    n = n_qubits or min(max(n_classes or 1, _LEAST_QUBITS), _MOST_QUBITS, room)

    if choice == "reuploading":
        circuit = circuits.reuploading(width, n, n_layers or 3, entangle)
        # Where the classes alternate quickly, the same weights have to turn the qubits further.
        reach = _USUAL_REACH if relevance is None else float(np.linalg.norm(relevance))
        penalty = _SLOPE_PENALTY if n_classes else _REGRESSION_PENALTY * width / min(reach, 1) ** 2
        ansatz = _near_linear(circuit, scaler(width, max(reach, 1) * width**-0.5), width, penalty)
        # A target that waves gives the squared error many minima.
        return ansatz if n_classes or reach <= 1 else replace(ansatz, spread=1.0, n_starts=8)
    if takes_states(choice):
        encoding = preparation or circuits.amplitude_encoding(width)
        if (n_qubits or encoding.n_qubits) < encoding.n_qubits:
            raise InputError(f"{width} amplitudes need n_qubits of {encoding.n_qubits} or more.")
        if choice == "amplitude":
            return _free(_with_layers(encoding, n_qubits, n_layers, entangle), Unscaled())
        if not entangle or n_layers:
            raise InputError("circuit='qcnn' has its own layers; leave entangle and n_layers out.")
        n = n_qubits or encoding.n_qubits
        return _free(Circuit(n).then(encoding).then(circuits.qcnn(n)), Unscaled())
    if choice == "angle":
        encoding = circuits.angle_encoding(min(width, n), n, entangle)
        return _free(
            _with_layers(encoding, n, n_layers, entangle), scaler(min(width, n), 0.5, pi / 2)
        )
    if not entangle:
        raise InputError(f"circuit={choice!r} has no entanglement-free form; keep entangle=True.")
    if choice == "heisenberg":
        n = check_index("n_qubits", n_qubits or (max(n, 2) if scale else width + 1), least=2)
        if not scale and n != width + 1:
            raise InputError(f"Without scaling, {width} features need a chain of {width + 1}.")
        check_size(n, n_layers)
        encoding = circuits.heisenberg_encoding(n - 1, n_layers=1)
        return _free(_with_layers(encoding, n, n_layers, entangle), scaler(n - 1, 0.25))
    if not scale and (n_qubits or width) != width and (choice, width, n_qubits) not in _PAPER:
        raise InputError(f"Without scaling, circuit={choice!r} needs one qubit for each feature.")
    check_size(n := n if scale else width, n_layers)
    if choice == "zz":
        encoding = circuits.zz_encoding(n, n_layers=1, all_pairs=False)
        return _free(_with_layers(encoding, n, n_layers, entangle), scaler(n, 0.25, pi))
    build = circuits.vqc if choice == "vqc" else circuits.nevqc
    if (choice, X.shape[1], n_qubits or 1) in _PAPER:
        return _free(build(1, n_layers or 1), Direction())
    ansatz = _free(build(n, n_layers or 3), scaler(n, 0.25, pi / 4))
    if choice == "vqc":
        return ansatz
    # At 0 the filter passes one outcome only, which hides the other weights; pi / 4 is neutral.
    return replace(ansatz, centre=np.append(ansatz.centre[:-1], pi / 4))


def _free(circuit: Circuit, scaler: Scaler | Direction | Unscaled) -> Ansatz:
    """A flat prior, whose loss has many minima, so several starts are compared."""
    zeros = np.zeros(circuit.n_weights)
    return Ansatz(circuit, scaler, zeros, zeros, zeros + 1, zeros, spread=1.0, n_starts=8)


def _near_linear(
    circuit: Circuit, scaler: Scaler | Unscaled, width: int, slope_penalty: float
) -> Ansatz:
    """Centred on the equator, where <Z> is linear in the features; later layers are non-linear."""
    centre = np.zeros(circuit.n_weights).reshape(-1, circuit.n_qubits, width + 1)
    centre[0, :, 0] = pi / 2
    leverage, is_nonlinear = np.full_like(centre, 1 / width), np.ones_like(centre)
    regularisation = slope_penalty * leverage
    leverage[:, :, 0], regularisation[:, :, 0], is_nonlinear[0] = 1, _OFFSET_PENALTY, 0
    prior = centre.ravel(), regularisation.ravel(), leverage.ravel(), is_nonlinear.ravel()
    return Ansatz(circuit, scaler, *prior, spread=_NEAR_LINEAR_SPREAD, n_starts=1)


@lru_cache(maxsize=16)
def _with_layers(
    encoding: Circuit, n_qubits: int | None, n_layers: int | None, entangle: bool
) -> Circuit:
    n = n_qubits or encoding.n_qubits
    usual = n + 1 if n < LEAST_WIDE_QUBITS else _WIDE_LAYERS
    return Circuit(n).then(encoding).then(circuits.layered(n, n_layers or usual, entangle))
