"""Choose the angle scale, and the projected kernel's bandwidth, from unlabelled rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qurious.devices import Ledger, Simulator
from qurious.models._scaling import Scaler
from qurious.models.kernel._design import Wishes
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._probes import uses_tomography

_PROJECTED_ANGLE = 0.6
_MOST_SIMULATED_QUBITS = 20
_MANY_LANDMARKS = 32


@contextmanager
def rehearsal(kernel: QuantumKernel) -> Iterator[QuantumKernel]:
    """The kernel on a classical simulation of its registers, for which nobody is charged."""
    with Ledger(apart=True):
        yield replace(kernel, device=Simulator())


def with_scale(kernel: QuantumKernel, wishes: Wishes, sample: NDArray) -> QuantumKernel:
    """Aim for a kernel of exp(-reach^2 / 2) between typical rows."""
    encoding, reach = kernel.encoding, _reach(kernel, wishes)
    rehearsable = len(sample) > 1 and encoding.circuit.n_qubits <= _MOST_SIMULATED_QUBITS
    if isinstance(scaler := encoding.scaler, Scaler) and kernel.kind != "linear":
        gain = reach / np.sqrt(scaler(sample).shape[1])
        plain = wishes.encoding in ("auto", "angle") and wishes.weights is None
        if wishes.angle_scale is not None:
            gain = wishes.angle_scale
        elif kernel.kind == "projected":
            # Its bandwidth is classical, so the angles can stay large enough to measure well.
            gain = _PROJECTED_ANGLE if plain else min(gain, _PROJECTED_ANGLE)
        elif rehearsable and not plain:
            gain = _search_gain(kernel, scaler, sample, gain, np.exp(-(reach**2) / 2))
        kernel = _with_gain(kernel, scaler, gain)
    if kernel.kind != "projected":
        return kernel
    # The mean of |a - b|^2 over pairs of rows; for one qubit it is half the angles' difference^2.
    spread = encoding.n_features * _PROJECTED_ANGLE**2
    if rehearsable:
        with rehearsal(kernel) as twin:
            spread = 2 * twin.embed(twin.read(sample)[0]).var(axis=1, ddof=1).sum()
    return replace(kernel, bandwidth=float(reach**2 / 2 / spread) if spread > 1e-20 else 1.0)


def _reach(kernel: QuantumKernel, wishes: Wishes) -> float:
    """Few columns can bear a narrow kernel. Few landmarks can only span a wide one."""
    n_columns = kernel.n_columns if wishes.relevance is None else np.count_nonzero(wishes.relevance)
    most = np.inf if kernel.kind == "projected" else np.sqrt(kernel.encoding.n_features)
    reach = max(2.0 if n_columns < 4 else 1.5, min(wishes.least_reach, most))
    if kernel.device.exact or kernel.kind != "fidelity":
        return reach
    if not uses_tomography(kernel.encoding.circuit, kernel.kind, wishes.method):
        few = n_columns >= 4 and (wishes.n_landmarks or 0) < _MANY_LANDMARKS
        return 0.75 * reach if few else reach
    # Shot noise is the same for every angle, so many small angles would drown in it.
    return reach * min(1 + kernel.encoding.n_features / kernel.shots / 2, 2) ** 0.5


def _search_gain(
    kernel: QuantumKernel, scaler: Scaler, sample: NDArray, usual: float, wanted: float
) -> float:
    """Bisect for the gain that gives this median fidelity."""
    low, high = usual / 64, 4 * usual
    for _ in range(7):
        middle = np.sqrt(low * high)
        with rehearsal(_with_gain(kernel, scaler, middle)) as twin:
            median = np.median(twin(sample)[np.triu_indices(len(sample), 1)])
        low, high = (middle, high) if median > wanted else (low, middle)
    return np.sqrt(low * high)


def _with_gain(kernel: QuantumKernel, scaler: Scaler, gain: float) -> QuantumKernel:
    encoding = replace(kernel.encoding, scaler=replace(scaler, gain=float(gain)))
    return replace(kernel, encoding=encoding)
