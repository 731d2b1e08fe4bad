"""Exact expectations from a sweep of the density matrix. One sweep gives every one-qubit Pauli."""

from collections import defaultdict
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, per_circuit
from qurious.engine._choice import NANOSECONDS_PER_WORK, Simulation
from qurious.engine._memory import require_memory, row_chunks
from qurious.engine._rotations import AXES, Rotations, Z, rotations
from qurious.engine.sweep._kernels import LEAVE, paulis_workspace, run_paulis, span
from qurious.engine.sweep._program import Program, in_chunks, staged
from qurious.engine.sweep._schedule import Schedule, divide, light_cone, schedule

_MOST_WIDTH = 11  # 32 MiB, and about a second for a row of a hundred qubits
_NARROW = 5  # dividing a narrower sweep would take longer than running it
# From these widths, one row at a time is quicker: eight would leave the cache, or lanes be empty.
_ALONE_WIDTH, _ALONE_WIDTH_FOR_FEW, _FEW_ROWS = 8, 5, 4
_PER_ENTRY = 0.35  # measured nanoseconds, in eight lanes
_PER_CALL = 50_000

# An observable's factor on each wire: an axis, and twice the weights of I and of that axis.
Word = dict[int, tuple[int, int, int]]
_IDENTITY = (0, 2, 0)


class _Sweep(NamedTuple):
    """`ops` leave the observables `columns` at the start of `n_entries`."""

    program: Program
    stages: NDArray
    ops: NDArray
    n_entries: int
    columns: list[int]
    nanoseconds: float


def expectations(circuit: Circuit, observables: tuple[str, ...], n_rows: int) -> Simulation | None:
    """Return an offer whose `run(X, w)` gives the values of any strings, or None if too deep."""
    if not (sweeps := _sweeps(circuit, observables, n_rows <= _FEW_ROWS)):
        return None
    nanoseconds = sum(_PER_CALL - (-n_rows // s.program.n_runs) * s.nanoseconds for s in sweeps)
    return Simulation(nanoseconds / NANOSECONDS_PER_WORK, partial(_run, sweeps, len(observables)))


def _run(sweeps: list[_Sweep], n_observables: int, X: NDArray, w: NDArray) -> NDArray:
    found = np.empty((n_observables, len(X)))
    for program, stages, ops, n_entries, columns, nanoseconds in sweeps:
        size = paulis_workspace(len(program.steps), n_entries)
        room = require_memory(8 * size, f"A sweep for {len(columns):,} observables")
        for rows in row_chunks(len(X), 64 * len(program.steps)):
            turns = program.turns.at(X[rows], w)
            values = np.empty((len(columns), len(turns)))
            arrays = {"stages": stages, "ops": ops, "axes": program.axes, "turns": turns}
            run = partial(run_paulis, **arrays, values=values, n_runs=program.n_runs)
            in_chunks(run, len(turns), program.n_runs, nanoseconds, size, room)
            found[columns, rows] = values
    return found


@per_circuit
def _sweeps(circuit: Circuit, observables: tuple[str, ...], few_rows: bool) -> list[_Sweep]:
    """None if the circuit has other gates than rotations, or if any sweep would be too wide."""
    for form in rotations(circuit):
        words = [_word(form, name) for name in observables]
        measurements = [{wire: factor[0] for wire, factor in word.items()} for word in words]
        # No division can make a sweep narrower than one observable's.
        typical = measurements[len(words) // 2]
        least = schedule(light_cone(form.steps, typical), list(typical)).width
        if least > _MOST_WIDTH:
            break
        parts = divide(form.steps, measurements, max(least + 1, _NARROW), _price)
        if max(part.width for _, part, _ in parts) <= _MOST_WIDTH:
            return [_compile(part, words, columns, few_rows) for _, part, columns in parts]
    return []


def _price(part: Schedule) -> int:
    return _PER_CALL + len(part.steps) * 4**part.width // 8


def _word(form: Rotations, name: str) -> Word:
    word = {}
    for qubit, letter in [(q, letter) for q, letter in enumerate(name) if letter != "I"]:
        axis = form.axis(qubit, AXES.get(letter, Z))
        plain, weight = {"0": (1, 1), "1": (1, -1)}.get(letter, (0, 2))
        word[form.wires[qubit]] = abs(axis), plain, weight if axis > 0 else -weight
    return word or {0: (Z, 2, 0)}


def _compile(part: Schedule, words: list[Word], columns: list[int], few_rows: bool) -> _Sweep:
    """Observables that have begun alike share a vector, and each operation runs on every vector."""
    program, n_values = Program(part, bits=2), len(columns)
    if program.size >= 4 ** (_ALONE_WIDTH_FOR_FEW if few_rows else _ALONE_WIDTH):
        program.put_in_lanes()
    turns = {wire: turn for turn, wire in enumerate(program.leaving)}
    spelled = [words[column] for column in columns]
    first, last = ([end(map(turns.__getitem__, word)) for word in spelled] for end in (min, max))
    starting = defaultdict(list)
    for o, turn in enumerate(first):
        starting[turn].append(o)
    stride, last_start = span(program.size), max(first)
    vectors: dict[int, list[int]] = {n_values: []}
    ops, passes, turn, n_entries = [], [], 0, n_values + stride
    for kind, _, free, shift, *rest in program.ops:
        passes.append(len(vectors))
        if kind != LEAVE:
            ops += [(kind, at, free, shift, *rest) for at in vectors]
            continue
        wire = program.leaving[turn]
        for at, members in list(vectors.items()):
            is_plain = at == n_values and turn <= last_start
            going_on = defaultdict[tuple[int, int, int], list[int]](list)
            for o in starting[turn] if is_plain else members:
                axis, *weights = factor = spelled[o].get(wire, _IDENTITY)
                if last[o] == turn:
                    ops.append((LEAVE, at, 0, axis << shift, o, *weights))
                else:
                    going_on[factor].append(o)
            stays = is_plain and turn < last_start
            for k, (factor, some) in enumerate(going_on.items(), start=1):
                to = at  # the last of them overwrites its source
                if stays or k < len(going_on):
                    to = next(a for a in count(n_values + stride, stride) if a not in vectors)
                if to != at or factor != _IDENTITY:
                    ops.append((LEAVE, at, free, factor[0] << shift, to, *factor[1:]))
                vectors[to], n_entries = some, max(n_entries, to + stride)
            if not (stays or going_on):
                del vectors[at]
        turn += 1
    nanoseconds = program.nanoseconds(_PER_ENTRY, 8, np.array(passes))
    return _Sweep(program, *staged(ops, 2), n_entries, columns, nanoseconds)
