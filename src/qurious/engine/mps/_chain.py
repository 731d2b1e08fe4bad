"""Matrix product states of weakly entangled chains, gate by gate in a compiled kernel.

Small tensors spend their time in calls, not in arithmetic. So where every gate joins neighbours,
this is tried first, and it gives way to another method if a bond grows large.
"""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qurious.engine._memory import require_memory, row_chunks
from qurious.engine._options import BondError, Options
from qurious.engine._rotations import Rotation, Turns
from qurious.engine.lanes import WIDTH
from qurious.engine.mps._blocks import Block, are_small, pair_nanoseconds, shot_nanoseconds

# For each size of chain, the most that a bond may be and the bond by which it is priced. Shots are
# quicker from a sweep unless bonds are small. Large ones leave the cache unless rows run alone.
_SIZES = {"small": (20, 16), "usual": (48, 32), "large": (128, 80)}
_FEW_ROWS = 4  # fewer also run alone, unless the bonds are too small to fill the lanes
_ALONE = 0.2  # the share of a block's time that one row then takes
# Measured nanoseconds for a bond D, once and times D^3: of a visit by eight rows, and of reading a
# site of eight rows.
_VISIT, _READ = (800, 12.0), (100_000, 10.0)
_MOST_BITS = 100  # of a bond, to keep it finite
_PER_CALL = 60_000
_ROUNDING = 1e-28  # the weight dropped where bonds are sure to be small, so that it stays exact


class Chain:
    """The passes that apply `steps`, whose qubit q is at `sites[q]`. Pairs must be neighbours.

    Afterwards the qubits are at `self.sites`, which is that order or its reverse. No bond can
    need more than `final_bonds`.
    """

    def __init__(self, steps: list[Rotation], sites: list[int]) -> None:
        self._most, self._typical = _SIZES["usual"]
        self._n_bonds = len(sites) - 1
        visits = self._visits(steps, sites)
        order = np.argsort(visits, kind="stable").tolist()
        self._n_passes = max(visits, default=0) // self._n_bonds + 1
        n_visits = self._n_passes * self._n_bonds
        self._starts = np.searchsorted(np.sort(visits), np.arange(n_visits + 1))
        self._paulis = np.array([self._pauli(steps[k], sites, visits[k]) for k in order], np.int64)
        self._steps = [steps[k] for k in order]
        self.sites = [self._n_bonds - site for site in sites] if self._n_passes % 2 else sites
        cuts = [min(sites[wire] for wire in step.wires) for step in steps if step.wires[1:]]
        places = np.arange(1, len(sites))
        bits = np.minimum(np.bincount(cuts, minlength=self._n_bonds), places)
        self.final_bonds = 2.0 ** np.minimum(bits, places[::-1]).clip(max=_MOST_BITS)

    def sized(self, size: str, max_bond: int) -> Self:
        """The same chain with room for "small", "usual" or "large" bonds, up to `max_bond`."""
        other, (most, typical) = copy(self), _SIZES[size]
        other._most, other._typical = min(most, max_bond), typical
        return other

    @property
    def may_refuse(self) -> bool:
        """Whether a state could turn out to need larger bonds than there is room for."""
        return bool(self.final_bonds.max() > self._most)

    def nanoseconds(self, n_rows: int, n_pairs: int = 0, shots: int = 0) -> float:
        """About how long it takes to make the states, and to overlap, or read and sample them."""
        bonds = self.final_bonds.clip(max=self._typical)
        doubled = 2.0 ** np.arange(1, self._n_passes + 1).clip(max=_MOST_BITS)
        grown = np.minimum.outer(doubled, bonds)
        each = (_VISIT[0] + _VISIT[1] * grown**3).sum()
        if not n_pairs:
            each += (_READ[0] + _READ[1] * bonds**3).sum()
        n_blocks = n_rows * _ALONE if self._runs_alone(n_rows) else -(-n_rows // WIDTH)
        using = n_pairs * pair_nanoseconds(bonds) + n_rows * shots * shot_nanoseconds(bonds)
        return _PER_CALL + n_blocks * each + using

    def blocks(self, options: Options, X: NDArray, w: NDArray) -> Iterator[Block]:
        """The rows' states, with the error bound of `final_states`. It never truncates.

        Each block is overwritten by the next.
        """
        # Imported here, since a kernel takes some milliseconds to declare.
        from qurious.engine.mps._kernel import run_chain, stack_size, workspace_size

        n, side = self._n_bonds + 1, self._n_passes % 2
        most = int(min(self._most, self.final_bonds.max()))
        require_memory(16 * stack_size(n, most), f"Matrix product states of {n} qubits")
        workspace, stacks = np.empty(workspace_size(most)), np.empty((2, stack_size(n, most)))
        final, bonds = stacks[side, -stacks[side].ctypes.data // 8 % WIDTH :], np.empty((2, n), int)
        spare = (options.tolerance / 2 / self._n_passes) ** 2 / n
        limits = _ROUNDING if are_small(self.final_bonds) and not self.may_refuse else spare, most
        size = 1 if self._runs_alone(len(X)) else WIDTH
        for rows in row_chunks(len(X), 64 * len(self._paulis)):
            turns = self._turns.at(X[rows], w)
            for some in (turns[k : k + size] for k in range(0, len(turns), size)):
                arrays = workspace, stacks, bonds
                if not (used := run_chain(self._starts, self._paulis, some, *limits, *arrays)):
                    raise BondError(f"This chain needs a bond dimension above {most}.")
                yield Block(len(some), final[: 2 * WIDTH * used], bonds[side])

    def _runs_alone(self, n_rows: int) -> bool:
        is_large = self._most > _SIZES["usual"][0]
        return (is_large or n_rows < _FEW_ROWS) and not are_small(self.final_bonds)

    @cached_property
    def _turns(self) -> Turns:
        return Turns(self._steps)

    def _visits(self, steps: list[Rotation], sites: list[int]) -> list[int]:
        """The first visit that has all a step's sites, and comes after the steps that it must."""
        latest, before_run, run_axis = [0] * len(sites), [0] * len(sites), [0] * len(sites)
        visits, period = [], 2 * self._n_bonds
        for step in steps:
            for wire, axis in zip(step.wires, step.axes, strict=True):
                if run_axis[wire] != axis:
                    run_axis[wire], before_run[wire] = axis, latest[wire]
            earliest, on = max(before_run[q] for q in step.wires), [sites[q] for q in step.wires]
            bonds = range(max(max(on) - 1, 0), min(min(on) + 1, self._n_bonds))
            waits = ((at - earliest) % period for b in bonds for at in (b, period - 1 - b))
            visits.append(earliest + min(waits))
            for wire in step.wires:
                latest[wire] = max(latest[wire], visits[-1])
        return visits

    def _pauli(self, step: Rotation, sites: list[int], visit: int) -> int:
        backwards, along = divmod(visit % (2 * self._n_bonds), self._n_bonds)
        behind = self._n_bonds - along if backwards else along
        pairs = zip(step.wires, step.axes, strict=True)
        return sum(4 * axis if sites[wire] == behind else axis for wire, axis in pairs)
