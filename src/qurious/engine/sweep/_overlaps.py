"""Fidelities from a sweep of one row's circuit, followed by the inverse of another's."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, per_circuit
from qurious.engine._choice import NANOSECONDS_PER_WORK, Simulation
from qurious.engine._memory import row_chunks
from qurious.engine._rotations import rotations
from qurious.engine.lanes import WIDTH
from qurious.engine.sweep._schedule import schedule
from qurious.engine.sweep._states import MOST_WIDTH, StateProgram


def fidelities(circuit: Circuit, n_pairs: int) -> Simulation | None:
    """Return an offer whose `run(A, B, w)` gives the Gram matrix, or None if it is too deep."""
    for program in _there_and_back(circuit):
        work = -(-n_pairs // WIDTH) * program.block_nanoseconds / NANOSECONDS_PER_WORK
        return Simulation(work, partial(_fidelities, program))
    return None


def _fidelities(program: StateProgram, A: NDArray, B: NDArray | None, w: NDArray) -> NDArray:
    sides = np.array([step.number for step in program.steps], np.uint8)
    others = A if B is None else B
    found = np.eye(len(A)) if B is None else np.empty((len(A), len(B)))
    row_bytes = max(64 * len(sides), 1 << 15)  # at most a million pairs at a time
    for left in row_chunks(len(A), row_bytes):
        for right in row_chunks(len(others), row_bytes):
            a, b = np.mgrid[left, right].reshape(2, -1)
            a, b = (a[a < b], b[a < b]) if B is None else (a, b)
            if not len(a):
                continue
            turns = np.vstack([program.turns.at(A[left], w), program.turns.at(others[right], w)])
            rows = np.column_stack([a - left.start, b - right.start + left.stop - left.start])
            found[a, b] = chances = program.chances_of_zeros(turns, sides, rows)
            if B is None:
                found[b, a] = chances
    return found


@per_circuit
def _there_and_back(circuit: Circuit) -> list[StateProgram]:
    """One program, or none. A rotation's `number` says which of the two rows it reads."""
    for form in rotations(circuit):
        there = [step._replace(number=0) for step in form.steps]
        back = [step._replace(scale=-step.scale, number=1) for step in reversed(form.steps)]
        if (whole := schedule(there + back, [0])).width <= MOST_WIDTH:
            return [StateProgram(whole)]
    return []
