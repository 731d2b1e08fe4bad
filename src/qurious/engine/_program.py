"""Compile a circuit to the arrays that the kernel interprets."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import AngleTable, Circuit, eigenvalues
from qurious.engine._kernels import CONTRACT, DENSE, ROTATE, workspace_size
from qurious.engine._lowering import Factor, Operation, lower
from qurious.engine._staging import stages
from qurious.engine.lanes import WIDTH, aligned

# A tile of 2^10 amplitudes in eight lanes takes 128 KiB, so two of them fit a level-2 cache.
TILE_QUBITS = 10
_LANE_QUBITS = 3  # their eight states fill the lanes
_MOST_QUBITS_FOR_FEW = 6  # a larger state is better spread over the lanes than run beside none
_AS_DIAGONAL = str.maketrans("XY", "IZ")  # what is left of a letter, once its flip is taken out
_CACHED_AMPLITUDES = 1 << 14  # a longer tape leaves the level-2 cache, and counts as more work


class Program(NamedTuple):
    """`arrays` are the last arguments of `_kernels.run`.

    The unit of work is one rotation of a pair of amplitudes in all lanes, about 2.5 nanoseconds.
    """

    arrays: tuple[NDArray, ...]
    n_qubits: int
    n_observables: int
    rows_per_block: int
    work_per_block: int
    workspace_size: int

    def work(self, n_rows: int) -> int:
        return -(-n_rows // self.rows_per_block) * self.work_per_block


def compile_program(
    circuit: Circuit,
    observables: Sequence[str] = (),
    keep: str = "",
    from_zero: bool = True,
    few_rows: bool = False,
) -> Program:
    """Compile a circuit without loads or post-selection.

    It measures each of `observables` times the projector `keep`; with none, it keeps the global
    phase. If any has an X or a Y, the state is one tile. `from_zero` promises |0...0> as input, so
    qubits not yet moved can be skipped. `few_rows` would leave most of the lanes empty.
    """
    n, diagonals = circuit.n_qubits, [name.translate(_AS_DIAGONAL) for name in observables]
    flips = [
        (_mask((q for q in range(n) if name[q] in "XY"), range(n)), name.count("Y") % 2)
        for name in observables
    ]
    operations = lower(circuit, keep_phase=not diagonals)
    size = max([min(TILE_QUBITS, n - _LANE_QUBITS), *(len(op.touched) for op in operations)])
    is_small = n <= (_MOST_QUBITS_FOR_FEW if few_rows else TILE_QUBITS + 1)
    if is_small or size > n - _LANE_QUBITS or any(bits for bits, _ in flips):
        size = n
    tables = _Tables(n, from_zero)
    for opened, taken in stages(operations, size):
        idle = tables.idle.difference(*(op.moved for op in taken))
        # Low bits (high qubits) in the tile make each gather read whole cache lines.
        others = sorted(set(range(n)) - opened, key=lambda q: (q in idle, -q))
        lanes = sorted(others[:_LANE_QUBITS]) if size < n else []
        filler = others[len(lanes) :][: size - len(opened)]
        local = sorted([*opened, *filler])
        tiles = sorted(set(others) - {*lanes, *filler} - idle)
        tables.add_stage(taken, local, tiles, lanes)

    def table(qubits: list[int]) -> NDArray:
        values = [eigenvalues(d, qubits) * eigenvalues(keep, qubits) for d in diagonals]
        return np.array(values).reshape(len(diagonals), 2 ** len(qubits))

    rest = table(sorted(set(range(n)) - {*local, *tiles, *lanes}))[:, 0] if diagonals else 1.0
    outer = (table(tiles).T * rest)[:, :, None] * table(lanes) * np.ones(WIDTH)
    signs = np.array([(-1) ** (name.count("Y") // 2) for name in observables]).reshape(-1, 1)
    return tables.program(circuit, table(local) * signs, flips, outer.ravel())


def compile_contracted(circuit: Circuit, operations: list[Operation]) -> Program:
    """Compile what `contract` made of `circuit`: its result is its first amplitude."""
    n = 1 + max(q for operation in operations for q in operation.touched)
    tables = _Tables(n, from_zero=True)
    tables.add_stage(operations, list(range(n)), [], [])
    return tables.program(circuit, np.zeros((2, 2**n)), [(0, 0)] * 2, np.zeros(2 * WIDTH))


class _Tables:
    """The operations so far, in the kernel's form.

    A stage is a row (first operation, stop, local bits, tile bits, lane bits, number of tiles).
    """

    def __init__(self, n_qubits: int, from_zero: bool) -> None:
        self.n_qubits = n_qubits
        self.idle = set(range(n_qubits) if from_zero else ())
        self.stages: list[tuple[int, ...]] = []
        self.ops: list[tuple[int, ...]] = []
        self.factors: list[Factor] = []
        self.matrices: list[NDArray] = []
        self.patterns: list[int] = []
        self.work = 0.0
        self._n_entries = self._n_taped = 0

    def add_stage(
        self, operations: list[Operation], local: list[int], tiles: list[int], lanes: list[int]
    ) -> None:
        first, qubits = len(self.ops), range(self.n_qubits)
        work = 2 ** len(local) + sum(self._add(operation, local) for operation in operations)
        self.work += work * 2 ** len(tiles)
        lane_bits = _mask(lanes, qubits) or (WIDTH - 1) << self.n_qubits
        masks = _mask(local, qubits), _mask(tiles, qubits), lane_bits
        self.stages.append((first, len(self.ops), *masks, 2 ** len(tiles)))

    def program(
        self, circuit: Circuit, inner: NDArray, flips: list[tuple[int, int]], outer: NDArray
    ) -> Program:
        # Each angle is worked out once, and those that read no feature only for the first rows.
        angles = sorted(dict.fromkeys(t for _, t in self.factors), key=lambda t: bool(t.features))
        places = {angle: k for k, angle in enumerate(angles)}
        n_fixed = sum(not angle.features for angle in angles)
        table = AngleTable(angles, circuit.n_weights, circuit.n_features)
        polynomials = table.with_derivatives()
        trained = (k for k, op in enumerate(self.ops) if op[0] < DENSE and op[6] < op[5])
        sizes = [self.n_qubits, circuit.n_weights, circuit.n_features, len(angles), n_fixed]
        sizes += [next(trained, len(self.ops)), bool(self._n_taped)]
        arrays = (
            np.array(sizes, np.int64),
            np.array(self.stages, np.int64),
            np.array(self.ops, np.int64).reshape(-1, 7),
            polynomials.starts.astype(np.uint64),
            polynomials.coefficients,
            polynomials.symbols.astype(np.uint64),
            table.trained.astype(np.uint64),
            np.array([places[angle] for _, angle in self.factors], np.uint64),
            np.array([axis for axis, _ in self.factors], np.complex128).reshape(-1, 2),
            np.concatenate([np.empty(0, np.complex128), *self.matrices]),
            np.array(self.patterns, np.int64),
            inner,
            np.array(flips, np.int64).reshape(-1, 2),
            aligned(outer),
        )
        n_observables, size = inner.shape
        n_values, n_spare = circuit.n_weights + circuit.n_features + 1, size + self._n_taped
        work = self.work + n_observables * size * self.stages[-1][-1] / 4
        work += size * sum(bits > 0 for bits, _ in flips) / 4
        work += 3 * max(self._n_taped - _CACHED_AMPLITUDES, 0)
        setting_up = (circuit.n_features + len(table.symbols)) / 2
        setting_up += 3 * len(angles) + 2 * len(self.factors)
        return Program(
            arrays,
            self.n_qubits,
            n_observables,
            WIDTH if size == 2**self.n_qubits else 1,
            int(work + setting_up),
            workspace_size(n_values, len(angles), len(self.factors), n_observables, size, n_spare),
        )

    def _add(self, operation: Operation, local: list[int]) -> float:
        """Return its work on one tile."""
        self.idle -= operation.moved
        controls = dict(operation.controls)
        # An idle qubit is still 0, so it acts as one more control.
        free = set(local).difference(controls, operation.moved, self.idle)
        if operation.matrix is None:
            first, n = len(self.factors), len(operation.factors)
            mark = next((i for i, (_, t) in enumerate(operation.factors) if t.weights), n)
            span, work = (first, first + n, first + mark), 1 if operation.kind == ROTATE else 0.3
            self.factors += operation.factors
        else:
            # The tape follows the tile of spare room that a dense matrix works in.
            span = self._n_entries, len(self.patterns), 2 ** len(local) + self._n_taped
            self.matrices.append(operation.matrix.ravel())
            self._n_entries += operation.matrix.size
            work = operation.matrix.size / (2 if operation.kind == DENSE else 1)
        if operation.kind == DENSE:
            patterns = [0]
            for q in operation.targets:
                patterns = [p | bit for p in patterns for bit in (0, _mask([q], local))]
            self.patterns += [len(patterns), *patterns]
        if operation.kind == CONTRACT:
            self._n_taped += 4 << len(free)
            self.idle |= operation.moved
        value = _mask((q for q in controls if controls[q]), local)
        masks = _mask(operation.targets, local), _mask(free, local), value
        self.ops.append((operation.kind, *masks, *span))
        return work * 2 ** len(free)


def _mask(qubits: Iterable[int], among: Sequence[int]) -> int:
    """The bits of `qubits` in an index over `among`, whose first qubit is the highest bit."""
    return sum(1 << (len(among) - 1 - among.index(q)) for q in qubits)
