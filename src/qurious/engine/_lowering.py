"""From gates to the kernel's operations, fusing each qubit's runs of gates."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Angle, Circuit, Gate
from qurious.engine._kernels import DENSE, FLIP, PHASE, ROTATE

# A rotation exp(-i t n.sigma / 2), as the first column of -i n.sigma, and t.
Factor = tuple[tuple[complex, complex], Angle]
Controls = tuple[tuple[int, int], ...]

AXES = {"rx": (0j, -1j), "ry": (0j, 1 + 0j), "rz": (-1j, 0j)}
_PHASE_GATES = {"z": np.pi, "s": np.pi / 2, "sdg": -np.pi / 2, "t": np.pi / 4, "tdg": -np.pi / 4}


@dataclass(eq=False)
class Operation:
    kind: int
    targets: tuple[int, ...]
    controls: Controls = ()
    factors: tuple[Factor, ...] = ()
    matrix: NDArray | None = None

    def __post_init__(self) -> None:
        self.touched = {*self.targets, *(q for q, _ in self.controls)}
        self.moved = set() if self.kind == PHASE else set(self.targets)

    def placed(self, qubits: dict[int, int]) -> Operation:
        """The same with each qubit q moved to `qubits[q]`."""
        controls = tuple((qubits[q], value) for q, value in self.controls)
        return replace(self, targets=tuple(qubits[q] for q in self.targets), controls=controls)

    def conjugate(self) -> Operation:
        factors = tuple(((a.conjugate(), b.conjugate()), t) for (a, b), t in self.factors)
        matrix = None if self.matrix is None else self.matrix.conj()
        return replace(self, factors=factors, matrix=matrix)


def lower(circuit: Circuit, keep_phase: bool) -> list[Operation]:
    """The operations of a circuit without loads or post-selection, with or without global phase."""
    operations: list[Operation] = []
    runs: dict[int, list[Factor]] = defaultdict(list)
    phases: list[Angle] = []

    def flush(qubits: tuple[int, ...]) -> None:
        operations.extend(
            Operation(ROTATE, (q,), (), tuple(runs.pop(q))) for q in qubits if q in runs
        )

    for gate in circuit.gates:
        if len(gate.touched) == 1:
            factors, phase = _factorise(gate)
            runs[gate.qubits[0]] += factors
            phases.append(phase)
        else:
            flush(gate.touched)
            operations += _multi_qubit(gate)
    flush(tuple(runs))
    # At the very start, the global phase has only one amplitude to turn.
    return [*_phase(Angle.sum(phases), ()), *operations] if keep_phase else operations


def _multi_qubit(gate: Gate) -> list[Operation]:
    targets, controls = gate.qubits, gate.controls
    if gate.name == "x":
        return [Operation(FLIP, targets, controls)]
    if gate.name == "swap":
        pairs = [targets, targets[::-1], targets]
        return [Operation(FLIP, (b,), (*controls, (a, 1))) for a, b in pairs]
    if gate.name == "p" or gate.name in _PHASE_GATES:
        angle = gate.angle or Angle.of(_PHASE_GATES[gate.name])
        return _phase(angle, (*controls, (targets[0], 1)))
    if gate.name == "rzz" and gate.angle:
        return [Operation(PHASE, targets, controls, ((AXES["rz"], gate.angle),))]
    if len(targets) > 1:
        return [Operation(DENSE, targets, controls, matrix=gate.matrix())]
    factors, phase = _factorise(gate)
    return [Operation(ROTATE, targets, controls, tuple(factors)), *_phase(phase, controls)]


def _phase(angle: Angle, controls: Controls) -> list[Operation]:
    """Multiply by exp(i angle) where the controls hold."""
    return [Operation(PHASE, (), controls, ((AXES["rz"], -2 * angle),))] if angle.terms else []


def _factorise(gate: Gate) -> tuple[list[Factor], Angle]:
    """A one-qubit gate as rotations, in order, and a phase."""
    if gate.angle is None:
        return _constant(gate.matrix().tobytes())
    if gate.name == "p":
        return [(AXES["rz"], gate.angle)], gate.angle / 2
    if gate.name == "hwp":
        return [(AXES["rz"], Angle.of(np.pi)), (AXES["ry"], 2 * gate.angle)], Angle.of(np.pi / 2)
    return [(AXES[gate.name], gate.angle)], Angle()


@lru_cache(maxsize=64)
def _constant(entries: bytes) -> tuple[list[Factor], Angle]:
    matrix = np.frombuffer(entries, np.complex128).reshape(2, 2)
    phase = np.angle(np.linalg.det(matrix)) / 2
    a, b = matrix[:, 0] * np.exp(-1j * phase)
    sine = np.hypot(a.imag, abs(b))
    axis = (1j * a.imag / sine, b / sine) if sine > 1e-100 else AXES["rz"]
    return [(axis, Angle.of(2 * np.arctan2(sine, a.real)))], Angle.of(phase)
