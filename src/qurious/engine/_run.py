"""Run circuits on batches of rows.

Circuits here have no load gates, `X` and `w` are writable C-ordered float64 arrays that are wide
enough, and observables are diagonal. `qurious.devices` sees to all that.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, defer, per_circuit, prune, support
from qurious.engine import _kernels as kernels
from qurious.engine._memory import require_memory
from qurious.engine._program import Program, compile_program
from qurious.engine._threads import in_parallel, n_threads
from qurious.engine.lanes import WIDTH

_NOTHING = np.empty((0, 0))
_NO_STATE = np.empty(0, np.complex128)
_WORK_PER_CHUNK = 40_000  # vector updates: about 0.1 ms, which repays waking a thread
_MOST_CHUNKS = 64


class _Plan(NamedTuple):
    program: Program
    rows_per_block: int
    work_per_block: int
    workspace_size: int


def require_qubits(n_qubits: int) -> None:
    """Raise `TooLargeError` unless a state of this size, and its adjoint, fit in memory."""
    require_memory(32 << n_qubits, f"Simulating {n_qubits} qubits")


def states(circuit: Circuit, X: NDArray, w: NDArray, initial: NDArray | None = None) -> NDArray:
    """Each row's final state, (n_rows, 2^n), from |0...0> or from `initial` (one, or one a row).

    After post-selection, a state's squared norm is the probability of being kept.
    """
    unitary, keep = defer(circuit)
    plan, n = _evolution(unitary, initial is None), circuit.n_qubits
    extra = keep[n:]
    n_padded = -(-len(X) // plan.rows_per_block) * plan.rows_per_block
    require_memory((16 * n_padded) << len(keep), f"Holding {len(X):,} states of {len(keep)} qubits")
    buffer = np.zeros((n_padded, 2**n, 2 ** len(extra)), np.complex128)
    if initial is None:
        buffer[:, 0, 0] = 1
    else:
        buffer[: len(X), :, 0] = initial
    _run(kernels.STATES, plan, X, w, state=buffer.reshape(-1))
    result = np.ascontiguousarray(buffer[: len(X), :, int("0" + extra, 2)])
    for q, letter in enumerate(keep[:n]):
        if letter != "I":
            result.reshape(len(X), 2**q, 2, 2 ** (n - q - 1))[:, :, 1 - int(letter)] = 0
    return result


def measure_whole(circuit: Circuit, diagonals: tuple[str, ...], X: NDArray, w: NDArray) -> NDArray:
    """`expectations`, by running the whole circuit for each row."""
    return _run(kernels.VALUES, _measurement(circuit, diagonals), X, w)[0]


def gradients(
    circuit: Circuit,
    diagonals: tuple[str, ...],
    X: NDArray,
    w: NDArray,
    cotangents: NDArray | None,
    per_row: bool,
) -> tuple[NDArray, NDArray]:
    """`expectations`, and the adjoint gradient of cotangents . (joint / kept), by row or summed.

    No cotangents means ones.
    """
    task = kernels.JACOBIAN if per_row else kernels.GRADIENT
    factors = _NOTHING if cotangents is None else cotangents
    joint, slopes = _run(task, _measurement(circuit, diagonals), X, w, factors)
    return joint, slopes if per_row else slopes.sum(axis=0)


@per_circuit
def _evolution(circuit: Circuit, from_zero: bool) -> _Plan:
    require_qubits(circuit.n_qubits)
    return _plan(compile_program(circuit, from_zero=from_zero))


@per_circuit
def _measurement(circuit: Circuit, diagonals: tuple[str, ...]) -> _Plan:
    unitary, keep = defer(circuit)
    require_qubits(unitary.n_qubits)
    strings = [*(d.ljust(len(keep), "I") for d in (*diagonals, "")), keep]
    pruned, qubits = prune(unitary, support(strings))
    *strings, keep = ["".join(string[q] for q in qubits) for string in strings]
    return _plan(compile_program(pruned, strings, keep))


def _plan(program: Program) -> _Plan:
    n_observables, size = program.inner.shape
    n_operations = program.stages[:, 1] - program.stages[:, 0] + 2 + n_observables
    work = size * int(n_operations @ program.stages[:, 5]) // 2 + len(program.entries)
    n_values = program.n_weights + program.n_features + 1
    return _Plan(
        program,
        WIDTH if size == 2**program.n_qubits else 1,
        work + 4 * len(program.axes) + len(program.symbols),
        kernels.workspace_size(n_values, len(program.axes), n_observables, size),
    )


class _Split(NamedTuple):
    """Chunk i is rows bounds[i]..bounds[i + 1]. Each thread needs `n_scratch` amplitudes."""

    bounds: list[int]
    n_scratch: int


@lru_cache(maxsize=1024)
def _split(task: int, n_rows: int, block: int, work_per_block: int, n_qubits: int) -> _Split:
    """Chunks depend on the work alone, so sums are the same whatever the number of threads."""
    backward = task in (kernels.JACOBIAN, kernels.GRADIENT)
    n_blocks = -(-n_rows // block)
    wanted = n_blocks * work_per_block * (3 if backward else 1) // _WORK_PER_CHUNK
    n_chunks = max(1, min(1 << wanted.bit_length() >> 1, n_blocks, _MOST_CHUNKS))
    bounds = [min(chunk * n_blocks // n_chunks * block, n_rows) for chunk in range(n_chunks + 1)]
    return _Split(bounds, 0 if task == kernels.STATES or block > 1 else (1 + backward) << n_qubits)


def _run(
    task: int,
    plan: _Plan,
    X: NDArray,
    w: NDArray,
    cotangents: NDArray = _NOTHING,
    state: NDArray = _NO_STATE,
) -> tuple[NDArray, NDArray]:
    program, block, work_per_block, workspace_size = plan
    bounds, n_scratch = _split(task, len(X), block, work_per_block, program.n_qubits)
    n_chunks, n_shares = len(bounds) - 1, 1
    joint = np.zeros((len(X), len(program.inner)))
    slopes = np.zeros((len(X) if task == kernels.JACOBIAN else n_chunks, len(w)))

    def work(share: int) -> None:
        scratch = np.zeros(n_scratch, np.complex128) if n_scratch else state
        workspace = np.zeros(workspace_size)
        for chunk in range(share, n_chunks, n_shares):
            out = slopes[chunk:] if task == kernels.GRADIENT else slopes
            kernels.run(
                task, bounds[chunk], bounds[chunk + 1], X, w, cotangents, joint, out,
                scratch, workspace, *program,
            )  # fmt: skip

    if n_chunks == 1 and work_per_block < _WORK_PER_CHUNK:
        work(0)
    else:
        n_bytes = 16 * n_scratch + 8 * workspace_size
        room = require_memory(n_bytes, f"Simulating {program.n_qubits} qubits")
        n_shares = min(n_chunks, n_threads(), room)
        in_parallel(work, n_shares)
    return joint, slopes
