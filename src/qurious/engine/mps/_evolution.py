"""Run a plan: apply its slabs, and compress the state between them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.engine._memory import CHUNK_BYTES, require_memory
from qurious.engine._options import BondError, Options
from qurious.engine.mps._chain import Chain
from qurious.engine.mps._columns import Columns
from qurious.engine.mps._plan import FREE_BOND, Plan
from qurious.engine.mps._tensors import (
    State,
    adjoint,
    apply,
    as_columns,
    as_rows,
    from_left,
    from_right,
)

_COPIES = 3  # a state is held with its environments, or with its compressed form


class Evolution:
    """The states of some rows, slab by slab. `distance` bounds how far each is from the truth."""

    def __init__(self, plan: Plan, X: NDArray, w: NDArray, options: Options) -> None:
        self.plan, self.options = plan, options
        self.slabs, table = plan.operators
        half = table.evaluate(X, w).T / 2
        self.waves = np.stack([np.ones(half.shape, complex), np.cos(half), np.sin(half)], axis=2)
        self.distance = np.zeros(len(X))

    def states(self) -> Iterator[State]:
        """The state that each slab acts on, and then the final one."""
        state = [np.ones((len(self.distance), 1, 1, 1), complex)] * len(self.plan.sites)
        for k in range(len(self.slabs)):
            yield (state := self.compressed(state, k) if k else state)
            state = self.applied(state, k)
        if self.options.on_truncation:
            self.options.on_truncation(min(2.0, 2 * self.distance.max(initial=0)))
        yield state

    def applied(self, state: State, k: int, inverse: bool = False) -> State:
        """The state after slab k, or after its inverse."""
        bonds = _bonds(state) * self.plan.slabs[k].growth
        n_bytes = _COPIES * 32 * len(self.distance) * int(bonds[1:] @ bonds[:-1])
        require_memory(n_bytes, f"A matrix product state with bonds of {bonds.max():,}")
        result = list(state)
        for site, operator in self._operators(self.slabs[k]):
            if inverse:
                operator = operator.conj().swapaxes(-2, -3)
            result[site] = apply(operator, state[site]) if k else operator[..., 0, :]
        return result

    def compressed(self, state: State, k: int) -> State:
        """The state with the least bonds that are accurate enough, unless slab k leaves them small.

        It keeps its norm. The errors of one pass are orthogonal, so their squares add. Those of
        different passes add as lengths, and an expectation is off by at most twice their sum.
        """
        max_bond, on_truncation = self.options.max_bond, self.options.on_truncation
        if (_bonds(state) * self.plan.slabs[k].growth).max() <= min(FREE_BOND, max_bond):
            return state
        spare = (self.options.tolerance / 2 / len(self.slabs)) ** 2 / len(state)
        result, lost, carried = [], np.zeros(len(self.distance)), np.ones((1, 1, 1))
        for tensor, root in zip(state, _roots(state), strict=True):
            tensor = from_left(carried, tensor)
            basis, values, _ = np.linalg.svd(as_columns(from_right(tensor, root)), False)
            tails = np.cumsum(values[:, ::-1] ** 2, axis=1)[:, ::-1]
            needed = max(1, int((tails > spare * tails[:, :1]).sum(axis=1).max()))
            if needed > max_bond and not on_truncation:
                raise self._refusal(needed, k)
            if (kept := min(needed, max_bond)) < values.shape[1]:
                share = tails[:, kept] / np.maximum(tails[:, 0], np.finfo(float).tiny)
                lost, tensor = lost + share, tensor / np.sqrt(1 - share)[:, None, None, None]
            carried = adjoint(basis[:, :, :kept]) @ as_columns(tensor)
            result.append(basis[:, :, :kept].reshape(len(basis), -1, 2, kept))
        result[-1] = result[-1] * carried[:, None]
        self.distance += np.sqrt(lost)
        return result

    def _operators(self, slab: list[Columns]) -> Iterator[tuple[int, NDArray]]:
        for group in slab:
            operators = group.operators(self.waves)
            shape = len(operators), len(self.distance), *operators.shape[2:]
            yield from zip(group.sites, np.broadcast_to(operators, shape), strict=True)

    def _refusal(self, needed: int, k: int) -> BondError:
        bits = self.plan.bond_bits[-1].max()
        most = f"{max(needed, round(2**bits)):,}" if bits < 30 else f"2^{bits:.0f}"
        sizes = [sum(len(step.touched) for step in slab.operations) for slab in self.plan.slabs]
        share = sum(sizes[:k]) / sum(sizes)
        return BondError(
            f"As a matrix product state, this circuit needs a bond dimension of {needed:,} after "
            f"{share:.0%} of its gates, and up to {most} by the end, but max_bond is "
            f"{self.options.max_bond:,}. Use fewer layers, Simulator(max_bond=...) for a larger "
            "bond, or Simulator(truncate=True) for an approximation that reports its error."
        )


def final_states(
    plan: Plan | Chain, X: NDArray, w: NDArray, options: Options
) -> Iterator[tuple[slice, State]]:
    """Chunks of rows, and their states."""
    start = 0
    if isinstance(plan, Chain):
        for block in plan.blocks(options, X, w):
            yield slice(start, start := start + block.n_rows), block.state()
        return
    size = rows_per_chunk(plan)
    while start < len(X):
        rows, largest = slice(start, min(start + size, len(X))), 1
        for state in Evolution(plan, X[rows], w, options).states():
            largest = max(largest, sum(tensor[0].nbytes for tensor in state))
        yield rows, state
        # Compression may have left far less than the plan allowed for.
        start, size = rows.stop, max(size, CHUNK_BYTES // (4 * _COPIES * largest))


def rows_per_chunk(plan: Plan) -> int:
    return max(1, int(CHUNK_BYTES / (_COPIES * 32 * (plan.bonds[-1] ** 2).sum())))


def _bonds(state: State) -> NDArray:
    return np.array([tensor.shape[-1] for tensor in state])


def _roots(state: State) -> list[NDArray]:
    """Square roots of the right environments, by QR, which keeps the small singular values."""
    roots: list[Any] = [np.ones((1, 1, 1))]
    for tensor in state[:0:-1]:
        roots.append(np.linalg.qr(as_rows(from_right(tensor, roots[-1])).swapaxes(1, 2), "r"))
    return roots[::-1]
