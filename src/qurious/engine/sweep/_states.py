"""Run a sweep of the state vector."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qurious.engine._memory import require_memory
from qurious.engine._rotations import Rotation
from qurious.engine.sweep._kernels import run_states, states_workspace
from qurious.engine.sweep._program import Program, in_chunks, staged
from qurious.engine.sweep._schedule import Schedule

MOST_WIDTH = 21  # 256 MiB in eight lanes
_PER_ENTRY = 1.0  # measured nanoseconds, in eight lanes
_NO_BITS, _NO_DRAWS, _NO_CHANCES = np.empty((0, 0), np.uint8), np.empty((0, 0)), np.empty(0)


class StateProgram(Program):
    """A program for `run_states`, which describes the arrays that its methods take."""

    def __init__(self, schedule: Schedule, closing: Mapping[int, list[Rotation]] | None = None):
        super().__init__(schedule, 1, closing)
        self.block_nanoseconds = self.nanoseconds(_PER_ENTRY, 16)

    def outcomes(
        self, turns: NDArray, rows: NDArray, flips: NDArray | None, rng: Generator
    ) -> NDArray:
        """One shot for each of `rows`, with a column for each wire in `leaving`."""
        draws = rng.random((len(rows), len(self.leaving)))
        bits, sides = np.empty(draws.shape, np.uint8), np.zeros(len(self.steps), np.uint8)
        flips = _NO_BITS if flips is None else np.ascontiguousarray(flips)
        self._run(turns, sides, rows.reshape(-1, 1), flips, draws, bits, _NO_CHANCES)
        return bits

    def chances_of_zeros(self, turns: NDArray, sides: NDArray, rows: NDArray) -> NDArray:
        chances = np.empty(len(rows))
        self._run(turns, sides, rows, _NO_BITS, _NO_DRAWS, _NO_BITS, chances)
        return chances

    @cached_property
    def _staged(self) -> tuple[NDArray, NDArray]:
        return staged(self.ops, 1)

    def _run(self, turns: NDArray, sides: NDArray, rows: NDArray, *others: NDArray) -> None:
        size = states_workspace(len(self.steps), self.size)
        room = require_memory(8 * size, f"A sweep of {self.size.bit_length() - 1} qubits at a time")
        arrays = *self._staged, self.axes, turns, sides, rows, *others

        def run(begin: int, end: int, workspace: NDArray) -> None:
            run_states(begin, end, workspace, *arrays)

        in_chunks(run, len(rows), self.n_runs, self.block_nanoseconds, size, room)
