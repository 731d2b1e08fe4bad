"""Suit an encoding to unlabelled rows, and to what a device can afford for each of them."""

from dataclasses import dataclass, replace
from math import ceil, pi
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.fft import dct

from qurious import circuits
from qurious.circuits import Circuit, entangled_groups
from qurious.errors import InputError, check_choice, check_index, check_number, refuse_qiskit
from qurious.models._domain import within_domain
from qurious.models._rows import takes_states
from qurious.models._scaling import Scaler, Unscaled
from qurious.models._size import check_size
from qurious.models.kernel._encoding import Encoding, angle_register
from qurious.models.kernel._lssvm import spread_out
from qurious.models.kernel._probes import Tomography, uses_tomography

KERNELS = ("fidelity", "projected", "linear")
LAYERED = ("zz", "heisenberg")  # the encodings that take `n_layers`
_LEAST_FEATURES = 4  # fewer angles than this would have to be large, and would wrap round
# Small states simulate quickly, while wider registers share their shots.
_USUAL_QUBITS, _SAMPLED_QUBITS = 4, 8
_KEPT_VARIANCE = 0.8  # keep at least this share when dropping components to save circuits
# A survey of overlaps takes about so many circuits a feature, however many rows there are. Past so
# many features it keeps only the leading components, since each adds to a prediction's cost.
_SURVEY_CIRCUITS, _SURVEYED_FEATURES = 40, 64
LANDMARKS_A_FEATURE = 3  # a register needs landmarks for each of its features
NARROW_REACH, USUAL_REACH = 2.0, 1.5  # typical rows then have a kernel of 0.14, and of 0.32
# In regression a column is repeated until each of its qubits turns by at most this many radians a
# deviation. Exact angles can be small, and so never wrap round; sampled ones must stand out.
_EXACT_ANGLE, _SAMPLED_ANGLE = 0.4, 0.7
_MOST_REPEATS = 128  # over all the columns; enough for some dozens of waves along one
_SPECTRUM_ROWS = 1000  # enough to count the leading principal components


@dataclass(frozen=True)
class KernelConfig:
    """The options of a kernel model that shape its kernel, checked.

    `relevance` is no option: the active loop learns it, as `GuidedModel.weigh_columns` describes.
    For classes it can only make the kernel narrower than usual. For `regression` it is the length
    scale itself, and the angles and shots must also be good enough to read values from.
    Nor is `by_label`. It says that the rows are a pool, of which few will be labelled, so overlaps
    are measured a row at a time and not surveyed. Such a pool has `few_landmarks`, and so has a
    device whose own budget is small.
    """

    kernel: str = "fidelity"
    encoding: str | Circuit = "auto"
    n_qubits: int | None = None
    n_layers: int | None = None
    n_registers: int | None = None
    entangle: bool = True
    scale: bool = True
    angle_scale: float | None = None
    weights: ArrayLike | None = None
    method: str = "auto"
    n_landmarks: int | None = None
    train_shots: int | None = None
    relevance: NDArray | None = None
    regression: bool = False
    by_label: bool = False
    few_landmarks: bool = False

    def __post_init__(self) -> None:
        check_choice("kernel", self.kernel, KERNELS)
        check_choice("method", self.method, ["auto", "tomography", "overlap"])
        if not isinstance(self.encoding, Circuit):
            refuse_qiskit("encoding", self.encoding)
            names = ["auto", "angle", *LAYERED, "amplitude"]
            check_choice("encoding, if not a Circuit,", self.encoding, names)
        for name in ("n_registers", "n_landmarks", "train_shots"):
            if getattr(self, name) is not None:
                check_index(name, getattr(self, name), least=1)
        check_size(self.n_qubits, self.n_layers)
        if self.n_layers is not None and self.encoding not in LAYERED:
            raise InputError('Only the encodings "zz" and "heisenberg" have a number of layers.')
        if self.angle_scale is not None:
            check_number("angle_scale", self.angle_scale, least=1e-30)
        if self.kernel == "linear" and self.encoding not in ("auto", "amplitude"):
            raise InputError('kernel="linear" always encodes amplitudes; leave encoding out.')
        if self.method == {"linear": "tomography", "projected": "overlap"}.get(self.kernel):
            raise InputError(f"kernel={self.kernel!r} has no method={self.method!r}; leave it out.")

    def n_columns(self, X: NDArray) -> int:
        """How many of the columns the circuit reads."""
        return X.shape[1] if self.relevance is None else int(np.count_nonzero(self.relevance))

    @property
    def least_reach(self) -> float:
        """The length of the vector of angles, per standard deviation, that `relevance` asks for.

        A small angle t changes a fidelity by exp(-t^2 / 4).
        """
        return 0.0 if self.relevance is None else 2 * float(np.linalg.norm(self.relevance))


class CircuitsPerRow(NamedTuple):
    """On a sampled device: what a row gets by default, and the most that the budgets permit.

    `most_to_predict` goes by the device's own budget alone, which also pays for predictions.
    """

    usual: float
    most: float
    most_to_predict: float


def design(
    config: KernelConfig,
    X: NDArray,
    sample_weight: NDArray | None,
    per_row: CircuitsPerRow | None,
    most_qubits: int | None,
) -> Encoding:
    """Without `per_row`, there are as many registers as all the columns need."""
    choice = config.encoding
    if np.iscomplexobj(X) and not (choice == "auto" or takes_states(choice)):
        raise InputError('Complex rows are states, which need encoding="amplitude" or "auto".')
    if config.kernel == "linear" or np.iscomplexobj(X) or takes_states(choice):
        circuit, scaler = _amplitudes(config, X, sample_weight)
        n_registers = 1
    else:
        circuit = _register(config, config.n_columns(X), per_row is not None, most_qubits)
        circuit, scaler, n_registers = _angles(config, circuit, X, sample_weight, per_row)
    if not config.entangle and len(entangled_groups(circuit)) < circuit.n_qubits:
        raise InputError(
            'Only encoding="angle" has an entanglement-free form; keep entangle=True for this one.'
        )
    if config.n_qubits and circuit.n_qubits > config.n_qubits:
        raise InputError(
            f"n_qubits must be {circuit.n_qubits} or more for this encoding of {X.shape[1]} "
            f"columns, but it was {config.n_qubits}."
        )
    weights = _weights(config.weights, (n_registers, circuit.n_weights))
    return Encoding(circuit, scaler, weights, np.iscomplexobj(X))


def _amplitudes(
    config: KernelConfig, X: NDArray, sample_weight: NDArray | None
) -> tuple[Circuit, Scaler | Unscaled]:
    width = X.shape[1]
    if isinstance(circuit := config.encoding, Circuit):
        if width != circuit.n_features:
            raise InputError(f"The circuit reads {circuit.n_features} features, but X has {width}.")
        return circuit, Unscaled()
    if config.kernel != "linear" or np.iscomplexobj(X) or not config.scale:
        return circuits.amplitude_encoding(width), Unscaled()
    width = min(config.n_columns(X), 2**config.n_qubits if config.n_qubits else width)
    scaler = replace(Scaler.fit(X, sample_weight, width, config.relevance), gain=width**-0.5)
    return circuits.amplitude_encoding(width), scaler


def _register(config: KernelConfig, width: int, sampled: bool, most_qubits: int | None) -> Circuit:
    if isinstance(circuit := config.encoding, Circuit):
        if not 0 < circuit.n_features <= width:
            raise InputError(f"The circuit reads {circuit.n_features} features, but X has {width}.")
        return circuit
    n_qubits = _USUAL_QUBITS
    # A few landmarks cannot be shared among many registers.
    few_landmarks = config.few_landmarks and config.method != "tomography"
    if sampled and (
        config.kernel == "projected" or config.encoding not in LAYERED or few_landmarks
    ):
        # Qubits side by side share their shots; as few registers as can be, evenly filled.
        wanted = _repeated(width)
        n_qubits = 2 * ceil(wanted / ceil(wanted / _SAMPLED_QUBITS) / 2)
    n_qubits += config.encoding == "heisenberg"  # its features stand between the qubits
    n_qubits = config.n_qubits or min(n_qubits, most_qubits or n_qubits)
    if config.encoding == "zz":
        return circuits.zz_encoding(n_qubits, config.n_layers or 1, all_pairs=False)
    if config.encoding == "heisenberg":
        n_features = check_index("n_qubits", n_qubits, least=2) - 1
        return circuits.heisenberg_encoding(n_features, config.n_layers or 1)
    return angle_register(n_qubits, bool(config.entangle))


def _angles(
    config: KernelConfig,
    circuit: Circuit,
    X: NDArray,
    sample_weight: NDArray | None,
    per_row: CircuitsPerRow | None,
) -> tuple[Circuit, Scaler | Unscaled, int]:
    """Every column gets an angle if the registers allow, and else the principal components do."""
    width, each = config.n_columns(X), circuit.n_features
    own = isinstance(config.encoding, Circuit)
    wanted = width if own or not config.scale else max(_repeated(width), each // width * width)
    by_need = config.regression and config.relevance is not None and not own
    if by_need:
        wanted = max(wanted, _n_angles(config, sampled=per_row is not None))
    elif config.kernel == "fidelity" and not config.regression:
        # Large angles wrap round, so a narrow kernel repeats its columns on more qubits.
        wanted = max(wanted, width * ceil(config.least_reach**2 / width - 1e-9))
    n_registers = ceil(wanted / each)
    if not config.scale:
        if (config.n_registers or n_registers) < n_registers:
            raise InputError(f"Without scaling, {width} columns need {n_registers} registers.")
        return circuit, Unscaled(), n_registers
    if config.n_registers:
        n_registers = config.n_registers
        wanted = max(width, n_registers * each // width * width)
    elif per_row is not None:
        cost = LANDMARKS_A_FEATURE * each
        if tomography := uses_tomography(circuit, config.kernel, config.method):
            cost = Tomography.of(circuit, config.kernel).n_circuits
        usual, most = per_row.usual // cost, per_row.most / cost
        if not (tomography or config.by_label):
            usual, surveyed = _SURVEYED_FEATURES // each, _SURVEY_CIRCUITS * each / len(X)
            most = min(per_row.most / surveyed, per_row.most_to_predict / cost)
        affordable = int(min(max(usual, ceil(_n_leading(X) / each)), most))
        n_registers = min(n_registers, max(affordable, ceil(_LEAST_FEATURES / each)))
    scaler = Scaler.fit(X, sample_weight, min(wanted, n_registers * each), config.relevance)
    if by_need and n_registers * each >= width:
        scaler = replace(scaler, axes=_apportioned(scaler.relevance, n_registers * each))
    elif n_registers * each < width:
        # A rotation gives every angle a like share of the spread; the first alone would wrap.
        scaler = replace(scaler, axes=dct(scaler.axes, type=4, norm="ortho"))
    # About pi, the angles of the pairs are plain products of the features.
    scaler = replace(scaler, shift=pi * (config.encoding == "zz"))
    return circuit, within_domain(scaler, circuit), n_registers


def _n_angles(config: KernelConfig, sampled: bool) -> int:
    """How many angles give the columns their relevance, with none of them too large."""
    angles = 2 * np.asarray(config.relevance)
    if sampled:  # the kernel will then be no wider than usual, so that its angles beat the noise
        angles *= max(USUAL_REACH / config.least_reach, 1)
    repeats = np.ceil((angles / (_SAMPLED_ANGLE if sampled else _EXACT_ANGLE)) ** 2)
    return int(min(repeats.sum(), np.count_nonzero(repeats) + _MOST_REPEATS))


def _apportioned(relevance: NDArray | None, n_angles: int) -> NDArray:
    """Axes that give each column an angle, and each spare one to the column with the largest."""
    shares = np.asarray(relevance) ** 2
    columns = np.flatnonzero(shares).tolist()
    counts, n_used = np.ones(len(shares)), len(columns)
    while len(columns) < n_angles:
        columns.append(column := int((shares / counts).argmax()))
        counts[column] += 1
    axes = np.zeros((len(shares), n_angles))
    axes[columns, np.arange(n_angles)] = np.sqrt(n_angles / n_used / counts[columns])
    return axes


def _n_leading(X: NDArray) -> int:
    """How many principal components hold `_KEPT_VARIANCE` of the variance."""
    sample = X[spread_out(len(X), _SPECTRUM_ROWS)]
    variances = np.linalg.svd(Scaler.fit(sample)(sample), compute_uv=False) ** 2
    return int(np.searchsorted(variances.cumsum(), _KEPT_VARIANCE * variances.sum())) + 1


def _repeated(width: int) -> int:
    return width * ceil(_LEAST_FEATURES / width)


def _weights(given: ArrayLike | None, shape: tuple[int, int]) -> NDArray:
    weights = np.ones(shape) if given is None else np.asarray(given, float)
    if weights.shape not in (shape, shape[1:]) or not np.isfinite(weights).all():
        raise InputError(
            f"weights must be {shape[1]} finite numbers, or as many for each of the {shape[0]} "
            f"registers, but they were {given!r}."
        )
    return np.broadcast_to(weights, shape).copy()
