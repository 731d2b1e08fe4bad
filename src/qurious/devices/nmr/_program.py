"""A circuit as library pulses, with a virtual rz on each spin between them.

The library has rx(pi / 2) on each spin and cz on each pair. A virtual rz only moves the record of
a spin's frame, and a later pulse that turns that spin takes the frame as its transmitter phase.
The phase reaches every spin of the channel, but the pulse does nothing to the others except rz and
cz, which no phase can change.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Gate, per_circuit
from qurious.devices.nmr._lowering import TINY, Step, cx, is_diagonal, lower
from qurious.devices.nmr._molecule import Molecule
from qurious.devices.nmr._timing import coupling_seconds, turn_seconds
from qurious.errors import DeviceError

Spins = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class PulseProgram:
    """`pulses` names each pulse by its spins: one for rx(pi / 2), two for cz.

    `frames[p, j]` is minus the sum of spin j's virtual rz before pulse p, as an affine angle; the
    last entry is at the end. Qubit k starts on spin `starts[k]` and ends on `ends[k]`.
    """

    pulses: tuple[Spins, ...]
    frames: NDArray
    starts: Spins
    ends: Spins

    def phases(
        self, bindings: NDArray, frames: NDArray, shifts: list[NDArray]
    ) -> tuple[NDArray, NDArray]:
        """Each binding's transmitter phase for each pulse, and its frames at the end.

        `frames` are those at the start, and `shifts[p]` is what pulse p itself adds to them.
        """
        columns = np.hstack([np.ones((len(bindings), 1)), bindings])[:, : self.frames.shape[2]]
        before = np.cumsum([np.zeros(frames.shape[1]), *shifts], axis=0)
        at = np.arange(len(self.pulses)), np.array([spins[0] for spins in self.pulses], int)
        phases = frames[:, at[1]] + columns @ self.frames[at].T + before[at]
        return phases, frames + columns @ self.frames[-1].T + before[-1]


@per_circuit
def compile_circuit(
    circuit: Circuit, molecule: Molecule, ends: Spins | None = None
) -> PulseProgram:
    """Compile a job's circuit. Without `ends`, qubits go on the spins where it is quickest."""
    if circuit.n_qubits > molecule.n_spins:
        raise DeviceError(
            f"This circuit needs {circuit.n_qubits} qubits, counting any that post-selection adds, "
            f"but {molecule.name} has {molecule.n_spins} spins. Use fewer qubits."
        )
    steps, wires = lower(circuit)
    seconds, via = _routes(molecule)
    if ends is None:
        pairs = Counter(step.wires for step in steps if len(step.wires) == 2)
        starts = min(
            permutations(range(molecule.n_spins), circuit.n_qubits),
            key=lambda on: sum(count * seconds[on[a], on[b]] for (a, b), count in pairs.items()),
        )
    else:
        starts = tuple(ends[wires.index(wire)] for wire in range(circuit.n_qubits))
    placed = (step._replace(wires=tuple(starts[w] for w in step.wires)) for step in steps)
    routed = _routed(placed, molecule, seconds, via)
    pulses, frames = _pulses(routed, molecule.n_spins, 1 + circuit.n_features)
    return PulseProgram(pulses, frames, starts, tuple(starts[wire] for wire in wires))


def coupling_time(circuit: Circuit, molecule: Molecule) -> float:
    """The seconds that the circuit's cz gates take, with qubit k on spin k and real swaps."""
    gates = [part for gate in circuit.gates for part in _without_swaps(gate)]
    program = compile_circuit(
        replace(circuit, gates=tuple(gates)), molecule, tuple(range(circuit.n_qubits))
    )
    return sum(coupling_seconds(molecule, *spins) for spins in program.pulses if len(spins) == 2)


def library_spins(molecule: Molecule) -> list[Spins]:
    """What serves every circuit: a turn of each spin, and cz where no detour is quicker."""
    seconds, via = _routes(molecule)
    pairs = zip(*np.nonzero(np.triu((via < 0) & np.isfinite(seconds), 1)), strict=True)
    return [(j,) for j in range(molecule.n_spins)] + [(int(j), int(k)) for j, k in pairs]


def _without_swaps(gate: Gate) -> list[Gate]:
    if gate.name != "swap" or gate.controls:
        return [gate]
    a, b = gate.qubits
    return list(Circuit(max(a, b) + 1).cx(a, b).cx(b, a).cx(a, b).gates)


def _routes(molecule: Molecule) -> tuple[NDArray, NDArray]:
    """The least time for cz on each pair, and the spin that it goes through, or -1."""
    spins, turn = range(molecule.n_spins), turn_seconds(molecule)
    seconds = np.array([[coupling_seconds(molecule, j, k) for k in spins] for j in spins])
    via = np.full(seconds.shape, -1)
    for _, (middle, j, k) in product(spins, permutations(spins, 3)):
        detour = 2 * (seconds[j, middle] + seconds[middle, k]) + 4 * turn
        if detour < seconds[j, k]:
            seconds[j, k], via[j, k] = detour, middle
    return seconds, via


def _routed(
    steps: Iterable[Step], molecule: Molecule, seconds: NDArray, via: NDArray
) -> Iterator[Step]:
    for step in steps:
        if len(step.wires) == 2 and math.isinf(seconds[step.wires]):
            first, second = (molecule.names[j] for j in step.wires)
            raise DeviceError(
                f"This circuit entangles {first} and {second}, but no chain of usable couplings "
                f"joins them in {molecule.name}."
            )
        if len(step.wires) == 1 or via[step.wires] < 0:
            yield step
        else:
            (j, k), middle = step.wires, int(via[step.wires])
            yield from _routed([Step((middle, k)), *cx(j, middle)] * 2, molecule, seconds, via)


def _pulses(steps: Iterable[Step], n_spins: int, width: int) -> tuple[tuple[Spins, ...], NDArray]:
    """Fuse each spin's run of constant matrices, and spend two pulses on it at most."""
    pulses: list[Spins] = []
    frame, frames = np.zeros((n_spins, width)), list[NDArray]()
    waiting = [np.eye(2, dtype=complex) for _ in range(n_spins)]

    def play(spins: Sequence[int]) -> None:
        pulses.append(tuple(sorted(spins)))
        frames.append(frame.copy())

    def settle(j: int) -> None:
        first, *others = _euler(waiting[j])
        frame[j, 0] -= first
        for angle in others:
            play([j])
            frame[j, 0] -= angle
        waiting[j] = np.eye(2, dtype=complex)

    for step in steps:
        j = step.wires[0]
        if step.matrix is not None:
            waiting[j] = step.matrix @ waiting[j]
        elif step.angle is None:
            for spin in step.wires:
                settle(spin)
            play(step.wires)
        elif step.angle[1:].any():
            settle(j)
            frame[j] -= step.angle
        else:
            waiting[j] = np.diag([1, np.exp(1j * step.angle[0])]) @ waiting[j]
    for j in range(n_spins):
        settle(j)
    return tuple(pulses), np.array([*frames, frame])


def _euler(matrix: NDArray) -> list[float]:
    """The fewest rz angles, in order of time, that make `matrix` with rx(pi / 2) between them."""
    a, b = matrix[:, 0] / np.sqrt(np.linalg.det(matrix))
    if is_diagonal(matrix):
        return [-2 * np.angle(a)]
    first, last = -np.angle(a) - np.angle(b), np.angle(b) - np.angle(a)
    tilt = 2 * math.atan2(abs(b), abs(a))
    if abs(tilt - math.pi / 2) < TINY:
        return [first - math.pi / 2, last + math.pi / 2]
    return [first, tilt - math.pi, last + math.pi]
