"""Compile a circuit to the arrays that the kernel interprets."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import AngleTable, Circuit, eigenvalues
from qurious.engine._lowering import Factor, Operation, lower
from qurious.engine._staging import stages
from qurious.engine.lanes import WIDTH

# A tile of 2^10 amplitudes in eight lanes takes 128 KiB, so two of them fit a level-2 cache.
TILE_QUBITS = 10
_LANE_QUBITS = 3


class Program(NamedTuple):
    """The last arguments of `_kernels.run`.

    A stage is a row (first operation, stop, local bits, tile bits, lane bits, number of tiles).
    """

    n_qubits: int
    n_weights: int
    n_features: int
    first_trained: int
    stages: NDArray
    ops: NDArray
    starts: NDArray
    coefficients: NDArray
    symbols: NDArray
    axes: NDArray
    entries: NDArray
    patterns: NDArray
    inner: NDArray
    outer: NDArray


def compile_program(
    circuit: Circuit, diagonals: Sequence[str] = (), keep: str = "", from_zero: bool = True
) -> Program:
    """Compile a circuit without loads or post-selection.

    It measures each of `diagonals` times the projector `keep`; with none, it keeps the global
    phase. `from_zero` promises |0...0> as input, so qubits not yet moved can be skipped.
    """
    n = circuit.n_qubits
    operations = lower(circuit, keep_phase=not diagonals)
    size = max([min(TILE_QUBITS, n - _LANE_QUBITS), *(len(op.touched) for op in operations)])
    if n <= TILE_QUBITS + 1 or size > n - _LANE_QUBITS:
        size = n
    tables = _Tables(idle=set(range(n)) if from_zero else set())
    rows = []
    for opened, taken in stages(operations, size):
        idle = tables.idle.difference(*(op.moved for op in taken))
        # Low bits (high qubits) in the tile make each gather read whole cache lines.
        others = sorted(set(range(n)) - opened, key=lambda q: (q in idle, -q))
        lanes = sorted(others[:_LANE_QUBITS]) if size < n else []
        filler = others[len(lanes) :][: size - len(opened)]
        local = sorted([*opened, *filler])
        tiles = sorted(set(others) - {*lanes, *filler} - idle)
        first = len(tables.ops)
        for operation in taken:
            tables.add(operation, local)
        lane_bits = _mask(lanes, range(n)) or (WIDTH - 1) << n
        masks = _mask(local, range(n)), _mask(tiles, range(n)), lane_bits
        rows.append((first, len(tables.ops), *masks, 2 ** len(tiles)))

    def table(qubits: list[int]) -> NDArray:
        values = [eigenvalues(d, qubits) * eigenvalues(keep, qubits) for d in diagonals]
        return np.array(values).reshape(len(diagonals), 2 ** len(qubits))

    rest = table(sorted(set(range(n)) - {*local, *tiles, *lanes}))[:, 0] if diagonals else 1.0
    outer = (table(tiles).T * rest)[:, :, None] * table(lanes) * np.ones(WIDTH)
    angles = AngleTable([t for _, t in tables.factors], circuit.n_weights, circuit.n_features)
    return Program(
        n,
        circuit.n_weights,
        circuit.n_features,
        min(tables.trained, default=len(tables.ops)),
        np.array(rows, np.int64),
        np.array(tables.ops, np.int64).reshape(-1, 6),
        angles.starts,
        angles.coefficients,
        angles.symbols,
        np.array([axis for axis, _ in tables.factors], np.complex128).reshape(-1, 2),
        np.concatenate([np.empty(0, np.complex128), *tables.matrices]),
        np.array(tables.patterns, np.int64),
        table(local),
        _aligned(outer.ravel()),
    )


class _Tables:
    """The operations so far, in the kernel's form."""

    def __init__(self, idle: set[int]) -> None:
        self.idle = idle
        self.ops: list[tuple[int, ...]] = []
        self.factors: list[Factor] = []
        self.trained: list[int] = []
        self.matrices: list[NDArray] = []
        self.patterns: list[int] = []
        self._n_entries = 0

    def add(self, operation: Operation, local: list[int]) -> None:
        self.idle -= operation.moved
        controls = dict(operation.controls)
        # An idle qubit is still 0, so it acts as one more control.
        fixed = {*controls, *operation.moved, *self.idle.intersection(local)}
        if operation.matrix is None:
            span = len(self.factors), len(self.factors) + len(operation.factors)
            self.factors += operation.factors
        else:
            span = self._n_entries, len(self.patterns)
            self.matrices.append(operation.matrix.ravel())
            self._n_entries += operation.matrix.size
            patterns = [0]
            for q in operation.targets:
                patterns = [p | bit for p in patterns for bit in (0, _mask([q], local))]
            self.patterns += [len(patterns), *patterns]
        if any(angle.weights for _, angle in operation.factors):
            self.trained.append(len(self.ops))
        targets, free = _mask(operation.targets, local), _mask(set(local) - fixed, local)
        value = _mask((q for q in controls if controls[q]), local)
        self.ops.append((operation.kind, targets, free, value, *span))


def _mask(qubits: Iterable[int], among: Sequence[int]) -> int:
    """The bits of `qubits` in an index over `among`, whose first qubit is the highest bit."""
    return sum(1 << (len(among) - 1 - among.index(q)) for q in qubits)


def _aligned(values: NDArray) -> NDArray:
    """A copy that starts on a vector boundary."""
    padded = np.empty(len(values) + WIDTH)
    aligned = padded[-padded.ctypes.data // 8 % WIDTH :][: len(values)]
    aligned[:] = values
    return aligned
