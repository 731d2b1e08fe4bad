"""Matrix product states of eight rows, side by side in lanes, as the kernels hold them."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from qurious.engine.lanes import WIDTH
from qurious.engine.mps._tensors import State

_MOST_KERNEL_BOND = 16  # BLAS overlaps states with larger bonds more quickly
# Measured nanoseconds for a site of one overlap, with the bond D: once, times D^2 and times D^3.
_BY_KERNEL, _BY_BLAS = (3.0, 0.0, 0.55), (0.0, 6.0, 0.5)
_PER_SHOT, _SHOT_PER_SQUARE = 150.0, 1.0  # the same for a site of one shot


class Block(NamedTuple):
    """`stack` has the tensors from the last site to the first, whose left bonds are `bonds`."""

    n_rows: int
    stack: NDArray
    bonds: NDArray

    @classmethod
    def all_of(cls, state: State) -> Iterator[Self]:
        """The blocks that hold the rows of `state`."""
        entries = np.hstack([tensor.reshape(len(tensor), -1) for tensor in state[::-1]])
        bonds = np.array([tensor.shape[1] for tensor in state[::-1]])
        for start in range(0, len(entries), WIDTH):
            some = np.ascontiguousarray(entries[start : start + WIDTH]).view(float)
            stack = np.zeros((some.shape[1], WIDTH))
            stack[:, : len(some)] = some.T
            yield cls(len(some), stack.ravel(), bonds)

    def state(self) -> State:
        ends = np.cumsum(2 * self.bonds * np.concatenate([[1], self.bonds[:-1]]))
        entries = self.stack.reshape(-1, WIDTH).T[: self.n_rows].copy().view(complex)
        tensors = zip(np.split(entries, ends[:-1], axis=1), self.bonds, strict=True)
        return [tensor.reshape(self.n_rows, bond, 2, -1) for tensor, bond in tensors][::-1]


def are_small(bonds: NDArray) -> bool:
    """Whether states with these bonds are overlapped in blocks."""
    return bool(bonds.max() <= _MOST_KERNEL_BOND)


def pair_nanoseconds(bonds: NDArray) -> float:
    """About how long it takes to overlap two states with these bonds."""
    once, per_square, per_cube = _BY_KERNEL if are_small(bonds) else _BY_BLAS
    return float((once + per_square * bonds**2 + per_cube * bonds**3).sum())


def shot_nanoseconds(bonds: NDArray) -> float:
    """About how long it takes to draw one shot from a state with these bonds."""
    return float((_PER_SHOT + _SHOT_PER_SQUARE * bonds**2).sum())
