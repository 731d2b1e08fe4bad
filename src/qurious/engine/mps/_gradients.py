"""Adjoint gradients of matrix product states.

The derivative of <psi|O|psi> is 2 Re <O psi|d psi>. The costate O psi is a matrix product state
too, and goes back through the slabs. Against it, each slab is an exact network, linear in each of
its gates. Differentiating the compressed state instead would miss the directions that a gate is
about to entangle, as at an angle of zero.
"""

import numpy as np
from numpy.typing import NDArray

from qurious.engine._options import Options
from qurious.engine.mps._evolution import Evolution, rows_per_chunk
from qurious.engine.mps._plan import Plan
from qurious.engine.mps._readout import LETTERS, Word, measure, words
from qurious.engine.mps._tensors import (
    State,
    apply,
    close_left,
    compose_backward,
    from_left,
    from_right,
    right_environments,
)

_NEVER_KEPT = 1e-150
_COSTATE_BONDS = 4  # times the state's; a sum of local observables needs about twice as large


def gradients(
    plan: Plan,
    options: Options,
    observables: tuple[str, ...],
    X: NDArray,
    w: NDArray,
    cotangents: NDArray,
) -> tuple[NDArray, NDArray]:
    """Return the values, and each row's gradient of their sum, weighted by `cotangents`.

    The last observable is what post-selection keeps, and the others are divided by it.
    """
    spelled = words(tuple(plan.sites), observables)
    values, slopes = np.empty((len(observables), len(X))), np.zeros((len(X), len(w)))
    table = plan.operators[1]
    size = max(1, rows_per_chunk(plan) // _COSTATE_BONDS)
    for rows in (slice(start, start + size) for start in range(0, len(X), size)):
        *before, final = Evolution(plan, X[rows], w, options).states()
        values[:, rows] = found = measure(final, spelled)
        mix = cotangents[rows].T / (found[-1] + _NEVER_KEPT)
        mix = np.vstack([mix, -(mix * found[:-1]).sum(axis=0) / (found[-1] + _NEVER_KEPT)])
        costate = [apply(*pair) for pair in zip(_sum(spelled, mix, len(final)), final, strict=True)]
        roomy = options._replace(max_bond=_COSTATE_BONDS * options.max_bond)
        by_angle = 2 * _back(Evolution(plan, X[rows], w, roomy), before, final, costate)
        slopes[rows, : table.n_weights] = table.pull_back(by_angle.T, X[rows], w)
    return values, slopes


def _back(evolution: Evolution, before: list[State], final: State, costate: State) -> NDArray:
    """The derivatives (n_angles, n_rows) of Re <costate|final>, with the costate held fixed."""
    slopes = np.zeros(evolution.waves.shape[:2])
    for k, state in reversed(list(enumerate(before))):
        after = final if state is before[-1] else evolution.applied(state, k)
        by_tensor, left = [], np.ones((1, 1, 1), complex)
        for bra, ket, right in zip(costate, after, right_environments(costate, after), strict=True):
            around = from_left(left.swapaxes(1, 2), bra.conj())
            by_tensor.append(from_right(around, right.swapaxes(1, 2))[..., None, :])
            left = close_left(bra, from_left(left, ket))
        for group in evolution.slabs[k]:
            by_operator = [by_tensor[site] for site in group.sites]
            for j, operator in enumerate(group.operators(evolution.waves) if k else ()):
                tensor = state[group.sites[j]][..., None, :]
                by_operator[j] = compose_backward(operator, tensor, by_operator[j])[0]
            group.add_slopes(evolution.waves, np.array(by_operator), slopes)
        if k:
            costate = evolution.applied(evolution.compressed(costate, k), k, inverse=True)
    return slopes


def _sum(spelled: list[Word], mix: NDArray, n_sites: int) -> list[NDArray]:
    """The words, weighted for each row, as one operator.

    A bond's value says that no word has begun (0), that one has ended (1), or which is under way.
    """
    spans = [(min(word), max(word)) for word in spelled]
    operators, before = [], dict[int, int]()
    for site in range(n_sites):
        here = [o for o, (first, last) in enumerate(spans) if first <= site <= last]
        after = {o: 2 + k for k, o in enumerate(o for o in here if spans[o][1] > site)}
        operator = np.zeros((mix.shape[1], 2 + len(before), 2, 2, 2 + len(after)), complex)
        operator[:, 0, :, :, 0] = operator[:, 1, :, :, 1] = LETTERS["I"]
        for o in here:
            weight = 1 if o in before else mix[o, :, None, None]
            letter = LETTERS[spelled[o].get(site, "I")]
            operator[:, before.get(o, 0), :, :, after.get(o, 1)] += weight * letter
        operators.append(operator)
        before = after
    operators[0] = operators[0][:, :1]
    operators[-1] = operators[-1][..., 1:]
    return operators
