"""Run circuits on batches of rows.

Circuits here have no load gates, `X` and `w` are writable C-ordered float64 arrays that are wide
enough, and observables are diagonal. `qurious.devices` checks and converts them.
"""

import threading
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, defer, per_circuit, polynomial_form
from qurious.engine._kernels import GRADIENT, JACOBIAN, STATES, VALUES, run
from qurious.engine._memory import require_memory, require_qubits
from qurious.engine._program import Program, compile_program
from qurious.engine._threads import in_parallel, n_threads

NOTHING = np.empty((0, 0))
_NO_STATE = np.empty(0, np.complex128)
_WORK_PER_CHUNK = 40_000  # about 0.1 ms, which repays waking a thread
_MOST_CHUNKS = 64  # enough to even out the threads' loads


class _Workspace(threading.local):
    """Each thread keeps a workspace of 4 MiB, since fresh pages cost more than a small circuit."""

    def __init__(self) -> None:
        self.workspace = np.empty(1 << 19)


_thread = _Workspace()


def states(circuit: Circuit, X: NDArray, w: NDArray, initial: NDArray | None = None) -> NDArray:
    """Return each row's final state, as (n_rows, 2^n).

    It starts from all zeros, or from `initial`, which is one state or one a row. After
    post-selection, a state's squared norm is the probability of being kept.
    """
    if not circuit.is_polynomial:
        form = polynomial_form(circuit)
        return states(form.circuit, *form.inputs(X, w), initial)
    unitary, keep = defer(circuit)
    program, n = _evolution(unitary, initial is None), circuit.n_qubits
    extra = keep[n:]
    n_padded = -(-len(X) // program.rows_per_block) * program.rows_per_block
    require_memory((16 * n_padded) << len(keep), f"Holding {len(X):,} states of {len(keep)} qubits")
    buffer = np.zeros((n_padded, 2**n, 2 ** len(extra)), np.complex128)
    if initial is None:
        buffer[:, 0, 0] = 1
    else:
        buffer[: len(X), :, 0] = initial
    run_program(program, STATES, X, w, state=buffer.reshape(-1))
    result = np.ascontiguousarray(buffer[: len(X), :, int("0" + extra, 2)])
    for q, letter in enumerate(keep[:n]):
        if letter != "I":
            result.reshape(len(X), 2**q, 2, 2 ** (n - q - 1))[:, :, 1 - int(letter)] = 0
    return result


@per_circuit
def _evolution(circuit: Circuit, from_zero: bool) -> Program:
    require_qubits(circuit.n_qubits)
    return compile_program(circuit, from_zero=from_zero)


def run_program(
    program: Program,
    task: int,
    X: NDArray,
    w: NDArray,
    cotangents: NDArray = NOTHING,
    state: NDArray = _NO_STATE,
) -> tuple[NDArray, NDArray]:
    """Do one of the kernel's tasks, on as many threads as pay. Return `joint` and the derivatives.

    Those are (n_rows, n_weights) for JACOBIAN, (n_weights,) for GRADIENT, and otherwise empty.
    """
    arrays, n_qubits, n_observables, block, work_per_block, size = program
    n_rows, workspace = len(X), _thread.workspace
    bounds = _split(task, n_rows, block, work_per_block)
    n_chunks = len(bounds) - 1
    joint = np.empty((n_observables, n_rows))
    n_slopes = n_rows if task == JACOBIAN else n_chunks
    slopes = np.zeros((n_slopes, len(w))) if task > VALUES else NOTHING
    if n_chunks == 1 and block > 1 and size <= len(workspace):
        run(task, 0, n_rows, X, w, cotangents, joint, slopes, state, workspace, *arrays)
        return joint, slopes[0] if task == GRADIENT else slopes

    n_scratch = 0 if task == STATES or block > 1 else (1 if task == VALUES else 2) << n_qubits
    room = require_memory(16 * n_scratch + 8 * size, f"Simulating {n_qubits} qubits")

    def work(chunks: Iterator[int]) -> None:
        scratch = np.zeros(n_scratch, np.complex128) if n_scratch else state
        own = _thread.workspace if size <= len(_thread.workspace) else np.empty(size)
        for chunk in chunks:
            out = slopes[chunk:] if task == GRADIENT else slopes
            begin, end = bounds[chunk : chunk + 2]
            run(task, begin, end, X, w, cotangents, joint, out, scratch, own, *arrays)

    in_parallel(work, range(n_chunks), min(n_chunks, n_threads(), room))
    return joint, slopes.sum(axis=0) if task == GRADIENT else slopes


@lru_cache(maxsize=1024)
def _split(task: int, n_rows: int, block: int, work_per_block: int) -> list[int]:
    """The chunks' bounds. They depend on the work alone, so any number of threads gives one sum."""
    n_blocks = -(-n_rows // block)
    wanted = n_blocks * work_per_block * (3 if task >= JACOBIAN else 1) // _WORK_PER_CHUNK
    n_chunks = max(1, min(1 << wanted.bit_length() >> 1, n_blocks, _MOST_CHUNKS))
    return [min(chunk * n_blocks // n_chunks * block, n_rows) for chunk in range(n_chunks + 1)]
