"""The quantities of a job that noise changes linearly, and estimates from their corrections."""

from __future__ import annotations

from collections import defaultdict
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, defer, eigenvalues, per_circuit, support
from qurious.measurement._correction import Correction
from qurious.measurement._estimates import Estimates

_TINY = 1e-10  # in place of a variance or a total of 0, by which nothing can be divided


class Quantities(NamedTuple):
    """Each observable's joint weight and then, after post-selection, the kept weight.

    A post-selected value is their ratio, and is not linear in the noise. `centres` are the
    quantities of the fully mixed state, towards which noise pulls. `least` is each observable's
    least eigenvalue. Each of `partitions` lists projectors whose chances must add up to 1.
    """

    centres: NDArray
    least: NDArray
    partitions: list[list[int]]

    @property
    def post_selects(self) -> bool:
        return len(self.centres) > len(self.least)

    def values(self, found: Estimates) -> NDArray:
        """The measured quantities less their centres, (n_rows, n_quantities)."""
        return np.c_[found.joint, found.kept[:, :1]][:, : len(self.centres)] - self.centres

    def variances(self, found: Estimates, of_a_parity: float) -> NDArray:
        """Their variances, given the most that a value's can be with so many shots."""
        kept = found.kept[:, :1].clip(of_a_parity, 1)
        of_kept = kept * (1 - kept) * of_a_parity
        of_joint = kept**2 * found.variance + found.values.clip(-1, 1) ** 2 * of_kept
        return np.c_[of_joint, of_kept][:, : len(self.centres)] + _TINY

    def corrected(self, found: Estimates, correction: Correction) -> Estimates:
        """The estimates without the noise. Their variance includes the correction's own."""
        values, added = correction.apply(self.values(found))
        values, n = values + self.centres, len(self.least)
        joint, variance = values[:, :n], found.variance / correction.gain[:n] ** 2
        if not self.post_selects:
            return Estimates(joint, found.kept, variance + added, found.cost)
        kept = np.maximum(values[:, n:], abs(joint))  # a ratio of two noisy weights has no bound
        ratios = Estimates(joint, kept, joint, found.cost).values
        spread = found.kept**2 * variance + added[:, :n] + ratios**2 * added[:, n:]
        variance = np.divide(spread, kept**2, out=np.ones_like(spread), where=kept > 0)
        return Estimates(joint, kept, variance.clip(0, 1), found.cost)

    def clipped(self, found: Estimates) -> Estimates:
        """Bring corrected estimates into the possible range, which only lowers their error."""
        values, kept = found.values.clip(self.least, 1), found.kept.clip(0, 1)
        for columns in self.partitions:
            values[:, columns] /= values[:, columns].sum(axis=1, keepdims=True).clip(min=_TINY)
        return Estimates(values * kept, kept, found.variance, found.cost)


@per_circuit
def quantities(circuit: Circuit, observables: tuple[str, ...]) -> Quantities:
    """Return what mitigation needs to know of a job's observables."""
    keep = defer(circuit).keep
    names = [name.ljust(len(keep), "I") for name in (*observables, *[""] * circuit.post_selects)]
    centres = [
        prod(eigenvalues(name, [q]) @ eigenvalues(keep, [q]) / 2 for q in range(len(keep)))
        for name in names
    ]
    projectors = defaultdict(list)
    for column, name in enumerate(observables):
        if "Z" not in name and name not in observables[:column]:
            projectors[frozenset(support([name]))].append(column)
    partitions = [found for qubits, found in projectors.items() if len(found) == 2 ** len(qubits)]
    least = np.array([-1.0 if "Z" in name else 0.0 for name in observables])
    return Quantities(np.array(centres), least, partitions)
