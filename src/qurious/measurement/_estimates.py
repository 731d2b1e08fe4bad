"""Expectation values as they were measured, with their variances."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qurious.measurement._cost import Cost

_TINY = 1e-12  # a kept weight that is above 0, but counts for nothing


@dataclass(frozen=True)
class Estimates:
    """Measured expectation values with their variances, as `Device.measure` returns them.

    Each array has the shape (n_rows, n_observables). Most code needs only `values`, `variance` and
    `cost`. A value is kept as the ratio `joint / kept`, because each of those two is an ordinary
    expectation even after post-selection.

    Attributes
    ----------
    joint
        The observable's mean over all shots, with the discarded ones counted as 0.
    kept
        The share of the shots that post-selection kept. An instrument may scale both this and
        `joint` by one factor of its own, the same for every row.
    variance
        The variance of `values`. It is 0 on an exact simulator.
    cost
        What the measurement cost.

    Examples
    --------
    >>> from qurious import Circuit, Simulator
    >>> found = Simulator(shots=10_000, random_state=0).measure(Circuit(1).h(0), ["X", "Z"])
    >>> found.values.round(1) + 0, (found.variance**0.5).round(2)
    (array([[1., 0.]]), array([[0.  , 0.01]]))
    """

    joint: NDArray
    kept: NDArray
    variance: NDArray
    cost: Cost

    @property
    def values(self) -> NDArray:
        """The expectation values, `joint / kept`. A value is 0 if no shot was kept."""
        return self.joint / np.where(self.kept > 0, self.kept, np.inf)

    @staticmethod
    def from_counts(
        counts: NDArray,
        outcomes: NDArray,
        exposure: float,
        cost: Cost,
        least: NDArray | None = None,
    ) -> Estimates:
        """Return the estimates that a table of counts gives.

        Parameters
        ----------
        counts
            How often each kept outcome was seen, of shape (n_rows, n_outcomes).
        outcomes
            Each observable's eigenvalue in each outcome, of shape (n_outcomes, n_observables).
        exposure
            The shots that were taken, or the time for which counts were gathered.
        cost
            What the counts cost.
        least
            Each observable's least eigenvalue, if `outcomes` may lack it because it was not seen.
        """
        # One imagined count at each extreme keeps the variance above 0 when all shots agree.
        low = outcomes.min(axis=0, initial=0) if least is None else least
        high = outcomes.max(axis=0, initial=1)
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
        """Return a table of this `shape`, from parts given as (rows, columns, estimates)."""
        if len(parts) == 1:
            return parts[0][2]
        arrays = np.empty((3, *shape))
        for rows, columns, part in parts:
            arrays[:, rows, columns] = part.joint, part.kept, part.variance
        return Estimates(arrays[0], arrays[1], arrays[2], sum((p.cost for *_, p in parts), Cost()))

    def take(self, rows: NDArray) -> Estimates:
        """Return the estimates of these rows."""
        return Estimates(self.joint[rows], self.kept[rows], self.variance[rows], self.cost)

    def averaged(self, copies: int) -> Estimates:
        """Return the mean of each run of `copies` rows, which must have had equal shots."""
        if copies == 1:
            return self
        joint, kept, variance = (
            array.reshape(-1, copies, array.shape[1])
            for array in (self.joint, self.kept, self.variance)
        )
        weights = kept.clip(min=_TINY) / kept.clip(min=_TINY).sum(axis=1, keepdims=True)
        variance = (weights**2 * variance).sum(axis=1)
        return Estimates(joint.mean(axis=1), kept.mean(axis=1), variance, self.cost)

    def pooled(self, rows: NDArray, new: Estimates, share: float) -> Estimates:
        """Return a copy with `new` added at `rows`, where it has `share` of all the shots."""
        joint, kept, variance = self.joint.copy(), self.kept.copy(), self.variance.copy()
        joint[rows] += share * (new.joint - joint[rows])
        kept[rows] += share * (new.kept - kept[rows])
        # A round weighs in the ratio by the counts that it kept, not by the shots that it took.
        weight = np.divide(
            share * new.kept, kept[rows], out=np.full(new.kept.shape, share), where=kept[rows] > 0
        )
        variance[rows] = (1 - weight) ** 2 * variance[rows] + weight**2 * new.variance
        return Estimates(joint, kept, variance, self.cost + new.cost)
