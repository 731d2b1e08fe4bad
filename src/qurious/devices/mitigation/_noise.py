"""How much error to expect of a circuit before it runs, and whether correcting that pays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, defer, light_cone, per_circuit, support

_ONE_QUBIT_SHARE = 0.1  # of a two-qubit gate's error
_NATIVE_GATES = 4  # each further qubit multiplies the two-qubit gates that realise a gate by this
_MOST_LOSS = 0.5  # past it, errors no longer add up
_STALE_SHARE = 0.5  # of a published read-out error, by which the true one may be off
_SIGNAL = 0.5  # the size of a typical value
_NEGLIGIBLE_LOSS = 0.002  # it would take a million shots to see


@dataclass(frozen=True)
class Noise:
    """The rough size of a device's errors. It decides whether to correct, and never by how much.

    Parameters
    ----------
    gate_error
        The chance of an error in a two-qubit gate.
    readout_error
        The chance that one bit is misread.
    shot_deviation
        The standard deviation of a value from a single shot.
    """

    gate_error: float
    readout_error: float = 0.0
    shot_deviation: float = 1.0

    def losses(self, circuit: Circuit, observables: tuple[str, ...]) -> NDArray:
        """The share of each observable's signal that only reference settings can restore."""
        n_measured, n_gates = _light_cones(circuit, observables)
        stale = 2 * _STALE_SHARE * self.readout_error * n_measured
        return np.minimum(self.gate_error * n_gates + stale, _MOST_LOSS)

    def readout_loss(self, circuit: Circuit, observables: tuple[str, ...]) -> float:
        """The largest share of an observable's signal that misread bits take."""
        return 2 * self.readout_error * _light_cones(circuit, observables)[0].max()

    def is_worth_correcting(self, loss: float, shots: float, overhead: float = 0.0) -> bool:
        """Whether the squared bias of `loss` exceeds the variance that removing it would add.

        `overhead` is the share by which calibration raises the variance.
        """
        added = (2 * loss + overhead) * self.shot_deviation**2 / shots
        return loss > _NEGLIGIBLE_LOSS and (_SIGNAL * loss) ** 2 > added


@per_circuit
def _light_cones(circuit: Circuit, observables: tuple[str, ...]) -> NDArray:
    """For each observable, its bits, and its light cone's worth in two-qubit gates."""
    unitary, keep = defer(circuit)
    widths = np.array([len(gate.touched) for gate in unitary.gates])
    worths = np.where(widths > 1, _NATIVE_GATES ** (widths - 2.0), _ONE_QUBIT_SHARE)
    reads = [support([observable, keep]) for observable in observables]
    return np.transpose([(len(read), worths[light_cone(unitary, read)].sum()) for read in reads])
