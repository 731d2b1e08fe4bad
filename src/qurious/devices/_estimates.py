"""What a device is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, defer, eigenvalues, per_circuit, support
from qurious.devices._ledger import Cost


class Job(NamedTuple):
    """Run `circuit` once for each row of `settings`, with `shots` of effort each.

    The circuit has no weights and no loads: each angle is a constant or a column of its own in
    `settings`. The observables are diagonal, so their letters are I, Z, 0 and 1.
    """

    circuit: Circuit
    settings: NDArray
    observables: tuple[str, ...]
    shots: int


@dataclass(frozen=True)
class Estimates:
    """Arrays of shape (n_rows, n_observables), and what they cost.

    `joint` is an observable's weight jointly with passing post-selection, and `kept` the weight of
    passing. Their scale is the device's own, the same for every setting. `variance` is that of
    `values`.
    """

    joint: NDArray
    kept: NDArray
    variance: NDArray
    cost: Cost

    @property
    def values(self) -> NDArray:
        """joint / kept; 0 where nothing was kept."""
        return self.joint / np.where(self.kept > 0, self.kept, np.inf)

    @staticmethod
    def from_counts(counts: NDArray, outcomes: NDArray, exposure: float, cost: Cost) -> Estimates:
        """From the counts (n_rows, k) of kept outcomes whose eigenvalues are `outcomes` (k, m).

        `exposure` sets the scale: the shots taken, or the time for which counts were gathered.
        """
        # One imagined count at each extreme keeps the variance above 0 when all shots agree.
        low, high = outcomes.min(axis=0, initial=0), outcomes.max(axis=0, initial=1)
        powers = np.concatenate([np.ones_like(outcomes.T), outcomes.T, outcomes.T**2])
        totals, sums, squares = powers.dot(counts.T.astype(float)).reshape(3, len(low), -1)
        mean = (sums + (low + high)[:, None]) / (totals + 2)
        square = (squares + (low**2 + high**2)[:, None]) / (totals + 2)
        variance = (square - mean**2) / np.maximum(totals, 1)
        return Estimates(sums.T / exposure, totals.T / exposure, variance.T, cost)

    @staticmethod
    def assemble(
        shape: tuple[int, int], parts: Sequence[tuple[slice, list[int], Estimates]]
    ) -> Estimates:
        """Put each part at its rows and columns."""
        if len(parts) == 1:
            return parts[0][2]
        arrays = np.empty((3, *shape))
        for rows, columns, part in parts:
            arrays[:, rows, columns] = part.joint, part.kept, part.variance
        return Estimates(arrays[0], arrays[1], arrays[2], sum((p.cost for *_, p in parts), Cost()))


class Readout(NamedTuple):
    """How a gate device runs a job: measure `qubits` of `circuit`, which has no post-selection.

    Outcome i (the first qubit is its highest bit) falls in class `classes[i]`. Class c has the
    eigenvalues `outcomes[c]`, and the one class past those is discarded.
    """

    circuit: Circuit
    qubits: tuple[int, ...]
    classes: NDArray
    outcomes: NDArray


@per_circuit
def readout(circuit: Circuit, observables: tuple[str, ...]) -> Readout:
    """Defer post-selection, and merge the outcomes that no observable tells apart."""
    unitary, keep = defer(circuit)
    qubits = tuple(sorted(support([*observables, keep]))) or (0,)
    kept = eigenvalues(keep, qubits) > 0
    table = np.transpose([eigenvalues(o.ljust(len(keep), "I"), qubits) for o in observables])
    outcomes, kept_classes = np.unique(table[kept] + 0.0, axis=0, return_inverse=True)
    classes = np.full(len(kept), len(outcomes))
    classes[kept] = kept_classes.ravel()
    return Readout(unitary, qubits, classes, outcomes)
