"""Find the averages of Pauli strings that differ from state to state, without seeing a label.

Strings that a symmetry maps to one another have one value, so their average has less noise. Every
string is first taken to equal its translations along a ring. A smaller group, down to one string,
gets a column of its own only where it differs from that average by more than shot noise. So a
symmetry is used wherever the data bear it out, and a lattice or disorder loses nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc

from qurious.measurement import PauliStrings, Tally

_SWAPS = (1, 0, 2), (2, 1, 0), (0, 2, 1)  # of two axes, which leave a rotating model as it was
_FALSE_DISCOVERIES = 0.05  # the share of the columns that may be noise alone
_FALSE_BREAKING = 1e-3  # the chance of rejecting a symmetry that is there
_LEAST_NOISE = 0.05  # the variance of a shot, taken for a string whose outcomes hardly ever differ
_MOST_COLUMNS, _FEWEST_COLUMNS = 512, 3
_NEGLIGIBLE = 1e-7  # of the largest column's variance


@dataclass(frozen=True, eq=False)
class Averages:
    """A reader's columns, each of which is the average of some Pauli strings.

    Column `members[0, i]` includes the string `members[1, i]`. `usual` is each string's mean over
    the states. It is taken off before averaging, so it does not matter which of a column's
    strings were measured most.
    """

    strings: PauliStrings
    members: NDArray
    usual: NDArray

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """A matrix of the shape (n_strings, n_columns), with 1 for each member."""
        columns, strings = self.members
        shape = len(self.strings), columns.max() + 1
        return sparse.csr_array((np.ones(len(columns)), (strings, columns)), shape)

    @cached_property
    def sizes(self) -> NDArray:
        """The number of strings in each column."""
        return np.bincount(self.members[0])

    @cached_property
    def centre(self) -> NDArray:
        """Each column's mean over the states."""
        return self.usual @ self.matrix / self.sizes

    def __call__(self, tally: Tally) -> Tally:
        """The tally of the columns, less their `centre`, from that of the strings."""
        sums = (tally.sums - tally.counts * self.usual) @ self.matrix
        return Tally(sums, tally.counts @ self.matrix)

    @cached_property
    def shot_variance(self) -> NDArray:
        """The largest variance that one shot of each column can have."""
        return np.maximum((1 - self.usual**2) @ self.matrix / self.sizes, _LEAST_NOISE)

    def variance(self, columns: Tally) -> NDArray:
        """The variance of each column's true value over the states, without the shot noise."""
        n_seen, totals = (columns.counts > 0).sum(axis=0), columns.counts.sum(axis=0)
        excess = (columns.sums * columns.means).sum(axis=0) - (n_seen - 1) * self.shot_variance
        return (excess / np.maximum(totals - n_seen, 1)).clip(0, self.shot_variance) * (n_seen > 1)

    def names(self) -> list[str]:
        """The columns' names, such as "X0 Z1 X2", or "X0 Z1 X2 (mean of 10)" for an average."""
        firsts = [self._spelt(strings.min()) for strings in self._by_column()]
        pairs = zip(firsts, self.sizes, strict=True)
        return [name if size == 1 else f"{name} (mean of {size})" for name, size in pairs]

    def spellings(self) -> list[list[str]]:
        """The strings that each column averages, written as in its name."""
        return [[self._spelt(one) for one in sorted(strings)] for strings in self._by_column()]

    def _by_column(self) -> list[NDArray]:
        matrix = self.matrix.tocsc()
        return np.split(matrix.indices, matrix.indptr[1:-1])

    def _spelt(self, string: int) -> str:
        return " ".join(f"{letter}{qubit}" for letter, qubit in self.strings.terms(string))


def find_averages(
    strings: PauliStrings, tally: Tally, symmetries: Sequence[NDArray] | None
) -> tuple[Averages, NDArray]:
    """The columns that vary, most first, and where their strings are among `strings`.

    `symmetries` are permutations of the qubits to take on trust. With None, they are sought.
    """
    n, usual = strings.n_qubits, tally.overall_means
    if symmetries is None:
        # With an odd number of qubits, a step of two passes through a place that has none.
        steps = [strings.images((np.arange(n) + k) % (n + n % k)) for k in (1, 2)]
        swaps = [strings.images(np.arange(n), axes) for axes in _SWAPS]
        moves = [swap for swap in swaps if _is_symmetry(swap, steps[0], tally, usual)]
        levels = [[*moves, step] for step in steps] + [moves]
    else:
        levels = [[strings.images(qubits) for qubits in symmetries]]
    groups, scores, is_found, parent = [], [], [], None
    for moves in levels:
        orbits = _orbits(len(strings), moves)
        averages = Averages(strings, np.array([orbits, np.arange(len(strings))]), usual)
        columns = averages(tally)
        if parent is None:
            chances = _chances(columns, averages.shot_variance)
        else:
            above = np.zeros(len(averages.sizes), int)
            above[orbits] = parent[0]
            whole = Tally(*(each[:, above] for each in parent[1]))
            chances = _chances_of_part(columns, whole, averages.shot_variance)
        is_found.append(_discoveries(chances))
        scores.append(averages.sizes * averages.variance(columns))
        groups.append(averages.matrix)
        parent = orbits, columns
    score, found = np.concatenate(scores), np.concatenate(is_found)
    found &= score > _NEGLIGIBLE * score[found].max(initial=0)
    if found.sum() < _FEWEST_COLUMNS:  # too few states or shots to be sure of any
        found[np.argsort(-scores[0].round(9), kind="stable")[:_FEWEST_COLUMNS]] = True
    kept = np.flatnonzero(found)[np.argsort(-score[found].round(9), kind="stable")][:_MOST_COLUMNS]
    members, columns_of = sparse.hstack(groups, "csc")[:, kept].nonzero()
    used, members = np.unique(members, return_inverse=True)
    return Averages(strings.take(used), np.array([columns_of, members]), usual[used]), used


def _orbits(n_strings: int, moves: Sequence[NDArray]) -> NDArray:
    """A number for each string, the same for those that the moves connect."""
    ends = np.concatenate([np.arange(n_strings), *moves])
    links = sparse.coo_array((np.ones(len(ends)), (np.arange(len(ends)) % n_strings, ends)))
    return connected_components(links, directed=False)[1]


def _is_symmetry(swap: NDArray, step: NDArray, tally: Tally, usual: NDArray) -> bool:
    """Whether each string equals its image within shot noise, alone and averaged along the ring."""
    noise, orbits = np.maximum(1 - usual**2, _LEAST_NOISE), _orbits(len(swap), [step])
    counts = tally.counts
    precisions = (
        counts * counts[:, swap] / (counts * noise[swap] + counts[:, swap] * noise + 1e-300)
    )
    gaps = (means := tally.means) - means[:, swap]
    alone = Tally(gaps * precisions, precisions)
    ring = sparse.csr_array((np.ones(len(swap)), (np.arange(len(swap)), orbits)))
    together = Tally(alone.sums @ ring, alone.counts @ ring)
    chances = np.concatenate([_chances(each, 1.0, n_fitted=0) for each in (alone, together)])
    return bool(chances.min() > _FALSE_BREAKING / len(chances))


def _chances(columns: Tally, noise: NDArray | float, n_fitted: int = 1) -> NDArray:
    """For each column, the chance that shot noise alone would take it so far from 0."""
    freedom = (columns.counts > 1e-9).sum(axis=0) - n_fitted
    squares = (columns.sums * columns.means).sum(axis=0) / noise
    return np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), squares), 1.0)


def _chances_of_part(part: Tally, whole: Tally, noise: NDArray) -> NDArray:
    """`_chances`, for the difference between some strings' average and that of the others."""
    rest = Tally(whole.sums - part.sums, (whole.counts - part.counts).round(6).clip(min=0))
    precisions = part.counts * rest.counts / np.maximum(whole.counts, 1e-300)
    gaps = part.means - np.divide(*rest, out=np.zeros(rest.sums.shape), where=rest.counts > 0)
    return _chances(Tally(gaps * precisions, precisions), noise)


def _discoveries(chances: NDArray) -> NDArray:
    """A mask of the chances that are too small to be luck, by Benjamini and Hochberg's rule."""
    ranked = np.sort(chances)
    passing = ranked[ranked <= _FALSE_DISCOVERIES * np.arange(1, len(ranked) + 1) / len(ranked)]
    return chances <= passing.max(initial=-1)
