"""Expectations and bit strings of matrix product states."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from qurious.engine._memory import row_chunks
from qurious.engine._options import Options
from qurious.engine.mps._chain import Chain
from qurious.engine.mps._evolution import final_states
from qurious.engine.mps._plan import Plan
from qurious.engine.mps._tensors import (
    State,
    close_left,
    from_left,
    from_right,
    right_environments,
)

LETTERS = {
    "I": np.eye(2, dtype=complex),
    "X": np.array([[0, 1], [1, 0]], complex),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1 + 0j]),
    "0": np.diag([1, 0j]),
    "1": np.diag([0j, 1]),
    "-": np.diag([0j, -1]),  # Z times 1
    "N": np.zeros((2, 2), complex),  # 0 times 1
}

Word = dict[int, str]  # an observable's letters by site, without I


def expectations(
    plan: Plan | Chain, options: Options, observables: tuple[str, ...], X: NDArray, w: NDArray
) -> NDArray:
    """Return each observable's value for each row: (n_observables, n_rows)."""
    found, spelled = np.empty((len(observables), len(X))), words(tuple(plan.sites), observables)
    for rows, state in final_states(plan, X, w, options):
        found[:, rows] = measure(state, spelled)
    return found


@lru_cache(maxsize=16)
def words(sites: tuple[int, ...], observables: tuple[str, ...]) -> list[Word]:
    return [
        {sites[q]: letter for q, letter in enumerate(name) if letter != "I"} or {0: "I"}
        for name in observables
    ]


def measure(state: State, spelled: list[Word]) -> NDArray:
    """One sweep, with an environment for each distinct beginning of the words under way."""
    found = np.empty((len(spelled), len(state[0])), complex)
    starting, last = defaultdict(list), [max(word) for word in spelled]
    for o, word in enumerate(spelled):
        starting[min(word)].append(o)
    plain, under_way = np.ones((1, 1, 1), complex), list[tuple[NDArray, list[int]]]()
    for site, right in enumerate(right_environments(state, state)):
        tensor, branches, under_way = state[site], [(plain, starting[site]), *under_way], []
        bra = from_right(tensor, right.swapaxes(1, 2).conj()).conj()
        for k, (left, members) in enumerate(branches):
            ket, going_on = from_left(left, tensor), defaultdict(list)
            if ending := [o for o in members if last[o] == site]:
                reduced = (bra @ ket.swapaxes(2, 3)).sum(axis=1).reshape(-1, 4)
                letters = np.array([LETTERS[spelled[o][site]] for o in ending])
                found[ending] = letters.reshape(-1, 4) @ reduced.T
            for o in members:
                if last[o] > site:
                    going_on[spelled[o].get(site, "I")].append(o)
            for letter, some in going_on.items():
                under_way.append((close_left(tensor, LETTERS[letter] @ ket), some))
            if not k:
                plain = close_left(tensor, ket)
    return found.real / plain[:, 0, 0].real


def samples(
    plan: Plan | Chain,
    options: Options,
    X: NDArray,
    w: NDArray,
    shots: int,
    rng: np.random.Generator,
) -> NDArray:
    """Return bits of the shape (rows, shots, qubits). Each is drawn given those before it."""
    bits = np.empty((len(X), shots, len(plan.sites)), np.uint8)
    for rows, state in final_states(plan, X, w, options):
        n_rows, rights = len(state[0]), right_environments(state, state)
        widest = max(tensor.shape[-1] for tensor in state)
        for some in row_chunks(shots, 256 * n_rows * widest):
            vectors = np.ones((n_rows, some.stop - some.start, 1), complex)
            for site, (tensor, right) in enumerate(zip(state, rights, strict=True)):
                both = from_left(vectors, tensor)
                chances = np.einsum("rsbk,rsbk->brs", both.conj(), from_right(both, right)).real
                one = rng.random(chances.shape[1:]) * chances.sum(axis=0) < chances[1]
                vectors = np.where(one[..., None], both[:, :, 1], both[:, :, 0])
                vectors /= np.sqrt(np.where(one, chances[1], chances[0]))[..., None]
                bits[rows, some, site] = one
    return bits[:, :, plan.sites]
