"""Choose the angle scale, and the projected kernel's bandwidth, from unlabelled rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, prune
from qurious.devices import Ledger
from qurious.measurement import affordable_shots, jobs_are_scarce, require_jobs
from qurious.models._domain import most_gain
from qurious.models._scaling import Scaler
from qurious.models.kernel._design import NARROW_REACH, USUAL_REACH, KernelConfig
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._probes import overlap, uses_tomography

# A kernel's matrix for some rows, by simulation or else on its device.
Gram = Callable[[QuantumKernel, NDArray], NDArray]

# Radians a deviation: well above the shot noise, and short of wrapping round.
_PROJECTED_ANGLE = 0.6
# A qubit of a wide register sees only its neighbours' features, so angles need not shrink with the
# whole width. They are sized for at least this many, which is about 0.3 radians a deviation.
_LOCAL_FEATURES = 25
_SIGNAL_TO_NOISE = 4  # in variance: a reading then differs between rows by twice its error
_LEAST_GAIN, _MOST_GAIN = 1 / 64, 4  # times the angle encoding's; other circuits mostly need less
_BISECTIONS = 7  # which fix the gain to about 2%
_SCANNED_GAINS = 9  # each about twice the one before, from the least to the most
_TUNING_SHARE = 1 / 4  # of what the budgets have left
_TUNING = "Tuning and training a kernel too wide to simulate"
_MEASURED_ROWS = 8  # on a device, their 28 pairs are enough for a median
_FEW_COLUMNS = 4  # with fewer, rows lie close enough together for a narrower kernel
# Overlaps blur a kernel's fine detail, so they take a narrower kernel, whose detail is coarser.
# One or two registers of a deep circuit do not: with larger angles they grow too rough to survey.
_OVERLAP_GAIN = 1.3
_LANDMARK_REACH = 0.75  # of the usual; a few landmarks can only span a kernel this much wider


def with_scale(
    kernel: QuantumKernel, config: KernelConfig, sample: NDArray, gram: Gram
) -> QuantumKernel:
    """Aim for a kernel of exp(-reach^2 / 2) between typical rows."""
    encoding, reach = kernel.encoding, _reach(kernel, config)
    if isinstance(scaler := encoding.scaler, Scaler) and kernel.kind != "linear":
        gain = reach / np.sqrt(scaler(sample).shape[1])
        plain = _is_plain(config)
        gain = min(gain, most_gain(scaler, sample))
        if config.angle_scale is not None:
            gain = config.angle_scale
        elif kernel.kind == "projected":
            # Its bandwidth is classical, so the angles can stay large enough to measure well.
            gain = min(gain * _locality(encoding.circuit) ** -0.5, most_gain(scaler, sample))
            gain = _PROJECTED_ANGLE if plain else min(gain, _PROJECTED_ANGLE)
            if config.encoding == "zz":  # each of its layers turns by the whole angle again
                gain /= config.n_layers or 1
        elif len(sample) > 1 and not plain:
            # Unrelated states of few qubits still overlap, and no gain gets below that.
            floor = 0.5 ** (encoding.n_registers * encoding.circuit.n_qubits)
            wanted = floor + (1 - floor) * np.exp(-(reach**2) / 2)
            gain = _search_gain(kernel, scaler, sample, gain, wanted, gram)
        if (
            config.angle_scale is None
            and _takes_overlaps(kernel, config)
            and not config.few_landmarks
        ):
            is_shallow = plain or (config.encoding == "zz" and (config.n_layers or 1) == 1)
            if is_shallow or encoding.n_registers > 2:
                gain = min(_OVERLAP_GAIN * gain, most_gain(scaler, sample))
        kernel = _with_gain(kernel, scaler, gain)
    return kernel


def with_bandwidth(kernel: QuantumKernel, config: KernelConfig, sample: NDArray) -> QuantumKernel:
    """Give a projected kernel the same aim, and enough shots for its readings to tell rows apart.

    Entanglement shortens each qubit's Bloch vector, so a deep circuit needs more shots.
    """
    if len(sample) < 2:
        return kernel
    if kernel.is_noisy and not kernel.can_be_simulated:
        require_jobs(kernel.device, 2, _TUNING)
    with kernel.simulated_if_possible() as reader:
        values, noise = reader.read(sample, reader.shots)
    spread = 2 * kernel.embed(values).var(axis=1, ddof=1).sum()  # the mean of |a - b|^2 over pairs
    if spread < 1e-20:
        return kernel
    kernel = replace(kernel, bandwidth=float(_reach(kernel, config) ** 2 / 2 / spread))
    if not (most := kernel.device.shots) or config.train_shots or _is_plain(config):
        return kernel
    signal = values.var(axis=0, ddof=1).mean() - (0 if noise is None else noise.mean())
    wanted = _SIGNAL_TO_NOISE / signal if signal > 0 else most
    return replace(kernel, shots=int(np.clip(wanted, kernel.shots, most)))


def _is_plain(config: KernelConfig) -> bool:
    """Whether it is the usual encoding, whose angles and shots are known without a trial."""
    return config.encoding in ("auto", "angle") and config.weights is None


def _takes_overlaps(kernel: QuantumKernel, config: KernelConfig) -> bool:
    circuit = kernel.encoding.circuit
    return kernel.is_noisy and not uses_tomography(circuit, kernel.kind, config.method)


def _reach(kernel: QuantumKernel, config: KernelConfig) -> float:
    """The length of a typical row's vector of angles. A longer one makes a narrower kernel."""
    n_columns = kernel.n_columns if config.relevance is None else np.count_nonzero(config.relevance)
    most = np.inf if kernel.kind == "projected" else np.sqrt(kernel.encoding.n_features)
    asked, is_fitted = (
        min(config.least_reach, most),
        config.regression and config.relevance is not None,
    )
    if is_fitted and not kernel.is_noisy:
        return asked
    reach = max(NARROW_REACH if n_columns < _FEW_COLUMNS and not is_fitted else USUAL_REACH, asked)
    if not kernel.is_noisy or kernel.kind != "fidelity":
        return reach
    if _takes_overlaps(kernel, config):
        is_wide = config.few_landmarks and n_columns >= _FEW_COLUMNS
        return _LANDMARK_REACH * reach if is_wide else reach
    # Shot noise is the same for every angle, so many small angles would drown in it.
    return reach * min(1 + kernel.encoding.n_features / kernel.shots / 2, 2) ** 0.5


def _locality(circuit: Circuit) -> float:
    """The share of a register's features that can change its middle qubit."""
    if (n := circuit.n_features) <= _LOCAL_FEATURES:
        return 1.0
    middle = circuit.n_qubits // 2
    return max(len(prune(circuit.h(middle), [middle])[0].features), _LOCAL_FEATURES) / n


def _search_gain(
    kernel: QuantumKernel, scaler: Scaler, sample: NDArray, usual: float, wanted: float, gram: Gram
) -> float:
    """Bisect for the gain that gives this median fidelity."""
    low, high = usual * _LEAST_GAIN, min(usual * _MOST_GAIN, most_gain(scaler, sample))
    sample = sample if kernel.can_be_simulated else sample[:_MEASURED_ROWS]
    if jobs_are_scarce(kernel.device) and not kernel.can_be_simulated:
        return _scan_gains(kernel, scaler, sample, np.geomspace(low, high, _SCANNED_GAINS), wanted)
    with Ledger() as tuning:
        for _ in range(_BISECTIONS):
            middle = np.sqrt(low * high)
            matrix = gram(_with_gain(kernel, scaler, middle), sample)
            too_alike = np.median(matrix[np.triu_indices(len(sample), 1)]) > wanted
            low, high = (middle, high) if too_alike else (low, middle)
            if has_spent_its_share(kernel, tuning):
                break
    return np.sqrt(low * high)


def _scan_gains(
    kernel: QuantumKernel, scaler: Scaler, sample: NDArray, gains: NDArray, wanted: float
) -> float:
    """Measure the sample's pairs at all these gains in one job, and interpolate."""
    require_jobs(device := kernel.device, 2, _TUNING)  # this one and the survey
    circuits, tables, _ = zip(
        *(_with_gain(kernel, scaler, gain).bindings(sample) for gain in gains), strict=True
    )
    pairs = np.concatenate([np.array(tables)[:, k] for k in np.triu_indices(len(sample), 1)], -1)
    bindings, rng = pairs.reshape(-1, pairs.shape[-1]), np.random.default_rng([kernel.seed, 4])
    shots = affordable_shots(device, len(bindings), kernel.shots, _TUNING_SHARE)
    found = overlap(device, circuits[0], bindings, False, shots, rng).values
    medians = np.median(found.reshape(pairs.shape[:-1]).prod(axis=2), axis=1)
    return np.exp(np.interp(-wanted, -np.minimum.accumulate(medians), np.log(gains)))


def has_spent_its_share(kernel: QuantumKernel, tuning: Ledger) -> bool:
    """Whether tuning on the device has taken its share of what the budgets had left."""
    return kernel.device.times_affordable(tuning.cost) < 1 / _TUNING_SHARE - 1


def _with_gain(kernel: QuantumKernel, scaler: Scaler, gain: float) -> QuantumKernel:
    encoding = replace(kernel.encoding, scaler=replace(scaler, gain=float(gain)))
    return replace(kernel, encoding=encoding)
