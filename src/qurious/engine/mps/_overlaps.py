"""Fidelities of matrix product states."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from qurious.engine._memory import require_memory
from qurious.engine._options import Options
from qurious.engine._threads import in_parallel, n_threads
from qurious.engine.lanes import WIDTH, aligned
from qurious.engine.mps._blocks import Block, are_small, pair_nanoseconds
from qurious.engine.mps._chain import Chain
from qurious.engine.mps._evolution import final_states
from qurious.engine.mps._plan import Plan
from qurious.engine.mps._tensors import State, adjoint, as_columns

_NANOSECONDS_PER_THREAD = 200_000  # repays waking a thread
_BLOCK_BYTES = 1 << 18  # of the environments of pairs of states, to stay in the level-2 cache


def fidelities(
    plan: Plan | Chain, options: Options, A: NDArray, B: NDArray | None, w: NDArray
) -> NDArray:
    """Return the fidelity of each row of `A` with each of `B`, or of `A` again if that is None."""
    if are_small(plan.final_bonds):
        return _in_lanes(plan, options, A, B, w)
    bras = _held(plan, A, w, options)
    kets = bras if B is None else _held(plan, B, w, options)
    found = np.zeros((len(A), len(A if B is None else B)))
    for i, (rows, bra) in enumerate(bras):
        conjugates = [adjoint(as_columns(tensor)) for tensor in bra]
        for columns, ket in kets[i if B is None else 0 :]:
            found[rows, columns] = abs(_overlaps(conjugates, ket)) ** 2
    return np.triu(found) + np.triu(found, 1).T if B is None else found


def _in_lanes(
    plan: Plan | Chain, options: Options, A: NDArray, B: NDArray | None, w: NDArray
) -> NDArray:
    # Imported here, since a kernel takes some milliseconds to declare.
    from qurious.engine.mps._pairs import run_pairs, workspace_size

    found = np.empty((len(A), len(A if B is None else B)))
    if not found.size:
        return found
    bras = _blocks(plan, options, A, w)
    blocks = bras if B is None else bras + _blocks(plan, options, B, w)
    stacks = aligned(*(block.stack for block in blocks))
    sizes = [len(block.stack) // (2 * WIDTH) for block in blocks]
    starts, rows = np.cumsum([[0, *sizes], [0, *(block.n_rows for block in blocks)]], axis=1)
    bonds = np.array([block.bonds for block in blocks])
    first_ket, widest = 0 if B is None else len(bras), int(bonds.max())

    def work(queue: Iterator[int]) -> None:
        workspace = np.empty(workspace_size(max(sizes), widest))
        for block in queue:
            run_pairs(block, first_ket, stacks, starts, rows, bonds, widest, found, workspace)

    nanoseconds = found.size * pair_nanoseconds(bonds[0])
    n_shares = min(len(bras), n_threads(), 1 + int(nanoseconds / _NANOSECONDS_PER_THREAD))
    in_parallel(work, range(len(bras)), n_shares)
    return found


def _blocks(plan: Plan | Chain, options: Options, X: NDArray, w: NDArray) -> list[Block]:
    if isinstance(plan, Chain):
        blocks = plan.blocks(options, X, w)
    else:
        states = final_states(plan, X, w, options)
        blocks = (block for _, state in states for block in Block.all_of(state))
    held = list[Block]()
    for block in blocks:
        if not held:
            n_bytes = 2 * block.stack.nbytes * len(X) // block.n_rows
            require_memory(n_bytes, f"Holding {len(X):,} matrix product states")
        held.append(Block(block.n_rows, block.stack.copy(), block.bonds.copy()))
    return held


def _held(
    plan: Plan | Chain, X: NDArray, w: NDArray, options: Options
) -> list[tuple[slice, State]]:
    """Every row's state, in blocks whose pairs fit in the cache."""
    blocks = []
    for rows, state in final_states(plan, X, w, options):
        each = sum(tensor[0].nbytes for tensor in state)
        require_memory(each * (len(X) - rows.stop), f"Holding {len(X):,} matrix product states")
        widest = max(tensor.shape[-1] for tensor in state)
        size = max(1, int((_BLOCK_BYTES / 16) ** 0.5 / widest))
        for start in range(rows.start, rows.stop, size):
            stop = min(start + size, rows.stop)
            part = slice(start - rows.start, stop - rows.start)
            blocks.append((slice(start, stop), [tensor[part] for tensor in state]))
    return blocks


def _overlaps(conjugates: Sequence[NDArray], ket: State) -> NDArray:
    """All the pairs' environments lie side by side, so a state meets them in one product."""
    m, n = len(conjugates[0]), len(ket[0])
    left = np.ones((m, 1, n, 1), complex)
    for bra, tensor in zip(conjugates, ket, strict=True):
        right = tensor.shape[-1]
        by_ket = left.reshape(-1, n, left.shape[-1]).swapaxes(0, 1)
        half = np.empty((by_ket.shape[1], 2, n, right), complex)
        for bit in (0, 1):
            np.matmul(by_ket, tensor[:, :, bit], out=half[:, bit].swapaxes(0, 1))
        left = (bra @ half.reshape(m, -1, n * right)).reshape(m, -1, n, right)
    return left[:, 0, :, 0]
