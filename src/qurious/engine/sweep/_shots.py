"""Shots from a sweep of the state vector, which measures each qubit as it leaves."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qurious.engine._choice import NANOSECONDS_PER_WORK, Simulation
from qurious.engine._faults import Faults
from qurious.engine._memory import row_chunks
from qurious.engine._rotations import Rotations, Z
from qurious.engine.lanes import WIDTH
from qurious.engine.sweep._schedule import Schedule, divide, light_cone, schedule
from qurious.engine.sweep._states import MOST_WIDTH, StateProgram

_JOINT_WIDTH = 14  # a wider sweep takes milliseconds a shot, so its qubits are measured in groups
_PER_DRAW = 15.0  # measured nanoseconds to draw a random number for a wire, and copy its bit
_APART = 100  # groups lose correlations, so they must be this much quicker than another method
_NO_WEIGHTS = np.empty(0)


class _Sweep(NamedTuple):
    """It measures `qubits`, which are the wires `leaving[columns]` of its program."""

    program: StateProgram
    qubits: tuple[int, ...]
    columns: list[int]


def shots(
    form: Rotations, supports: Sequence[Sequence[int]], faults: Faults | None = None
) -> Simulation | None:
    """Return an offer as `sampling` does, priced for one shot, or None if it is too deep.

    One sweep measures all the qubits of `supports`. If that is too wide, several do, and each
    support lies within one of them.
    """
    measurements = [{form.wires[q]: abs(form.axis(q, Z)) for q in some} for some in supports]
    typical = measurements[len(measurements) // 2]
    if schedule(light_cone(form.steps, typical), list(typical)).width > MOST_WIDTH:
        return None
    parts, sweeps = divide(form.steps, measurements, _JOINT_WIDTH, _price), []
    if max(part.width for _, part, _ in parts) > MOST_WIDTH:
        return None
    for _, part, members in parts:
        qubits = tuple(sorted({q for k in members for q in supports[k]}))
        wires = [form.wires[q] for q in qubits]
        program = StateProgram(part, {wire: form.closing(wire) for wire in wires})
        places = {wire: k for k, wire in enumerate(program.leaving)}
        sweeps.append(_Sweep(program, qubits, [places[wire] for wire in wires]))
    nanoseconds = sum(
        program.block_nanoseconds / WIDTH + _PER_DRAW * len(program.leaving)
        for program, *_ in sweeps
    )
    work = nanoseconds * (_APART if sweeps[1:] else 1) / NANOSECONDS_PER_WORK
    return Simulation(work, partial(_run, sweeps, faults))


def _run(
    sweeps: list[_Sweep], faults: Faults | None, X: NDArray, shots: int, rng: Generator
) -> list[tuple[tuple[int, ...], NDArray]]:
    found = []
    for program, qubits, columns in sweeps:
        turns, numbers = program.turns.at(X, _NO_WEIGHTS), [step.number for step in program.steps]
        bits = np.empty((len(X) * shots, len(qubits)), np.uint8)
        own = faults.on(numbers, qubits) if faults else None
        for runs in row_chunks(len(bits), 32 * len(program.leaving) + 4 * len(numbers)):
            rows = np.arange(runs.start, runs.stop) // shots
            if own is None:
                bits[runs] = program.outcomes(turns, rows, None, rng)[:, columns]
                continue
            flips, errors = np.hsplit(own.draw(len(rows), rng), [len(numbers)])
            bits[runs] = program.outcomes(turns, rows, flips, rng)[:, columns] ^ errors
        found.append((qubits, bits.reshape(len(X), shots, -1)))
    return found


def _price(part: Schedule) -> int:
    return len(part.steps) << part.width
