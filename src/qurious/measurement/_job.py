"""What a device is asked to run, and what it answers."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, defer, eigenvalues, per_circuit, support
from qurious.measurement._estimates import Estimates


class Job(NamedTuple):
    """What a device's `_run` is given: one circuit, to be run at several sets of angles.

    Attributes
    ----------
    circuit
        A circuit without weights or loads. Each angle is a constant, or a column of `settings`.
    settings
        The angles, with one row for each run of the circuit.
    observables
        Strings of I, Z, 0 and 1. Any change of basis is already part of the circuit.
    shots
        The shots for each row, or 0 on a device without shots.
    corrects_readout
        Whether the estimates should undo any read-out errors that the device publishes.
    """

    circuit: Circuit
    settings: NDArray
    observables: tuple[str, ...]
    shots: int
    corrects_readout: bool = False

    @property
    def on_gates(self) -> tuple[Circuit, tuple[int, ...]]:
        """The circuit with post-selection left to the end, and the qubits to measure after it."""
        return _deferred(self.circuit, self.observables)


class Outcomes(Protocol):
    """What a device recorded for a job: bit strings, coincidences or spectral lines."""

    def estimates(self, job: Job) -> Estimates:
        """Return the values of the job's observables, and what the job really cost."""


class OutcomeTable(NamedTuple):
    """All the outcomes of measuring a few `qubits` of `circuit`, which has no post-selection.

    Outcome i (the first qubit is its highest bit) falls in class `classes[i]`. Class c has the
    eigenvalues `outcomes[c]`, and the one class past those is discarded.
    """

    circuit: Circuit
    qubits: tuple[int, ...]
    classes: NDArray
    outcomes: NDArray


@per_circuit
def readout(circuit: Circuit, observables: tuple[str, ...]) -> OutcomeTable:
    """Return a table of all the outcomes of a measurement, with their eigenvalues.

    It serves a simulation that has the chance of every outcome. Outcomes that give the same values
    for all the `observables` are put in one class.
    """
    (unitary, qubits), keep = _deferred(circuit, observables), defer(circuit).keep
    kept = eigenvalues(keep, qubits) > 0
    table = np.transpose([eigenvalues(o.ljust(len(keep), "I"), qubits) for o in observables])
    outcomes, kept_classes = np.unique(table[kept] + 0.0, axis=0, return_inverse=True)
    classes = np.full(len(kept), len(outcomes))
    classes[kept] = kept_classes.ravel()
    return OutcomeTable(unitary, qubits, classes, outcomes)


@per_circuit
def _deferred(circuit: Circuit, observables: tuple[str, ...]) -> tuple[Circuit, tuple[int, ...]]:
    unitary, keep = defer(circuit)
    return unitary, tuple(sorted(support([*observables, keep]))) or (0,)
