"""Weighted sums of strings: which bases to measure, and how their estimates add up."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import (
    AngleTable,
    Circuit,
    Observables,
    PauliSum,
    per_circuit,
    support,
    trained_coefficients,
)
from qurious.errors import InputError
from qurious.measurement._bases import Basis, bases, check_string, first_fit
from qurious.measurement._estimates import Estimates

# Products of terms cost no shots, but a simulation holds a table of each over the whole state.
_MOST_PRODUCTS, _MOST_PRODUCT_QUBITS = 128, 14
_LEAST_VARIANCE = 0.01  # of that of independent terms: a few shots cannot show that they cancel
_NO_ROW = np.empty((1, 0))


class _Pair(NamedTuple):
    """Two strings of one basis, whose product is `sign` times the string at `product`."""

    first: int
    second: int
    product: int
    sign: float


class Sums(NamedTuple):
    """A plan for measuring weighted sums of strings, and for adding them up.

    Observable `columns[t]` has the string at `places[t]`, times the t-th of `coefficients`.
    `strings` begins with those of the terms, and goes on with the products that `pairs` need. The
    identity and terms of no weight are not measured, and have the place -1. `bases` measure
    all the strings, and `groups` are those of the terms in each basis.
    """

    strings: tuple[str, ...]
    bases: list[Basis]
    groups: list[list[int]]
    pairs: list[list[_Pair]]
    places: NDArray
    columns: NDArray
    coefficients: AngleTable

    def matrix(self, w: NDArray) -> NDArray:
        """Each string's coefficient in each observable, and last the identity's."""
        if len(w) < (n := self.coefficients.n_weights):
            raise InputError(f"The observables read {n} weights, but w has {len(w)}.")
        matrix = np.zeros((len(self.strings) + 1, self.columns[-1] + 1))
        np.add.at(matrix, (self.places, self.columns), self.coefficients.evaluate(_NO_ROW, w)[0])
        return matrix

    def shares(self, w: NDArray) -> list[float]:
        """Each basis's share of the shots, 1 on average: the deviation that it adds for one shot.

        That is taken as if its strings were independent and near 0. Every observable counts alike,
        whatever its units.
        """
        if len(self.groups) == 1:
            return [1.0]
        squares = self.matrix(w)[:-1] ** 2
        parts = (squares / np.where(squares.any(axis=0), squares.sum(axis=0), 1)).sum(axis=1)
        deviations = np.sqrt([parts[group].sum() for group in self.groups])
        return (deviations / deviations.mean() if parts.any() else deviations + 1).tolist()

    def add_up(self, w: NDArray, at: Estimates) -> Estimates:
        """The observables' estimates, from those of the strings."""
        matrix, values = self.matrix(w), at.values
        totals = values @ matrix[:-1] + matrix[-1]
        variance, errors = np.zeros(totals.shape), np.sqrt(at.variance)
        kept = at.kept[:, 0]
        if errors.any():
            for group, pairs in zip(self.groups, self.pairs, strict=True):
                variance += self._variance(matrix, values, errors, group, pairs)
            kept = np.average(at.kept[:, [group[0] for group in self.groups]], 1, self.shares(w))
        kept = kept[:, None].repeat(totals.shape[1], axis=1)
        return Estimates(totals * kept, kept, variance, at.cost)

    def split(self, w: NDArray, at: Estimates) -> Estimates:
        """Estimates of the strings that `add_up` to `at`. A gradient is the same from any such."""
        matrix = self.matrix(w)
        values = (at.values - matrix[-1]) @ np.linalg.pinv(matrix[:-1])
        kept = at.kept[:, :1].repeat(values.shape[1], axis=1)
        return Estimates(values * kept, kept, np.zeros(values.shape), at.cost)

    def by_coefficients(self, w: NDArray, values: NDArray, cotangents: NDArray) -> NDArray:
        """Each row's gradient through the coefficients alone, given the strings' `values`."""
        terms = np.column_stack([values, np.ones(len(values))])[:, self.places]
        slopes = terms * cotangents[:, self.columns]
        return self.coefficients.pull_back(slopes, np.empty((len(values), 0)), w)

    def _variance(
        self,
        matrix: NDArray,
        values: NDArray,
        errors: NDArray,
        group: list[int],
        pairs: list[_Pair],
    ) -> NDArray:
        """What one basis adds. Its strings come from the same shots, so they are correlated."""
        if not pairs:  # the most that any correlation could give
            return (errors[:, group] @ abs(matrix[group])) ** 2
        first, second, product, sign = map(np.array, zip(*pairs, strict=True))
        # The square of a string is its projectors alone, and its value is at least the string's.
        is_pauli = np.array([not {"0", "1"} & set(string) for string in self.strings])
        spread = np.sqrt((np.where(is_pauli, 1, abs(values)) - values**2).clip(min=1e-12))
        products = sign * np.column_stack([values, np.ones(len(values))])[:, product]
        covariance = products - values[:, first] * values[:, second]
        correlation = (covariance / (spread[:, first] * spread[:, second])).clip(-1, 1)
        alone = errors[:, group] ** 2 @ matrix[group] ** 2
        shared = correlation * errors[:, first] * errors[:, second]
        return np.maximum(
            alone + 2 * shared @ (matrix[first] * matrix[second]), _LEAST_VARIANCE * alone
        )


@per_circuit
def sums(circuit: Circuit, observables: Observables, correlations: bool) -> Sums:
    """Return the `Sums` that measure these observables.

    `correlations` adds the products that the variance of a sum needs.
    """
    n, wholes = circuit.n_qubits, list(map(PauliSum.of, observables))
    terms = [(s, column, c) for column, whole in enumerate(wholes) for s, c in whole.terms]
    sizes, owners = dict[str, float](), dict[str, set[int]]()
    for string, column, coefficient in terms:
        check_string(string, n)
        if coefficient.terms and string != "I" * n:
            sizes[string] = sizes.get(string, 0) + abs(coefficient.constant or 1)
            owners.setdefault(string, set()).add(column)
    # A constant still needs a run, to show whether post-selection passes.
    strings = _ordered(sizes or {"Z".ljust(n, "I"): 0}, n)
    places = {string: place for place, string in enumerate(strings)}
    groups = [group for _, group in first_fit(strings, n)]
    measured, pairs = [], list[list[_Pair]]()
    for group in groups:
        start = len(strings)
        pairs.append(_pairs(strings, group, owners) if correlations else [])
        columns = [*group, *range(start, len(strings))]
        [basis] = bases(circuit, tuple(strings[place] for place in columns))
        measured.append(basis._replace(columns=columns))
    return Sums(
        tuple(strings),
        measured,
        groups,
        pairs,
        np.array([places.get(string, -1) for string, _, _ in terms]),
        np.array([column for _, column, _ in terms]),
        AngleTable([c for *_, c in terms], max(trained_coefficients(wholes), default=-1) + 1, 0),
    )


def bases_of(circuit: Circuit, observables: Observables) -> list[Basis]:
    """The measurements that the observables need, whether they are strings or sums."""
    if PauliSum in map(type, observables):
        return sums(circuit, observables, False).bases
    return bases(circuit, cast(tuple[str, ...], observables))


def _ordered(sizes: dict[str, float], n_qubits: int) -> list[str]:
    """The order for first fit: large terms first, so that they share a basis (Crawford et al.).

    If it needs fewer bases, long strings come first instead.
    """
    by_size = sorted(sizes, key=lambda string: -sizes[string])
    by_length = sorted(by_size, key=lambda string: string.count("I"))
    return min(by_size, by_length, key=lambda order: len(first_fit(order, n_qubits)))


def _pairs(strings: list[str], group: Sequence[int], owners: dict[str, set[int]]) -> list[_Pair]:
    """The pairs of a group that share an observable, or none if there are too many.

    Their products are added to `strings`.
    """
    members = [strings[place] for place in group]
    if len(support(members)) > _MOST_PRODUCT_QUBITS:
        return []
    pairs, start = list[_Pair](), len(strings)
    known = dict(zip(members, group, strict=True)) | {"I" * len(members[0]): -1}
    for (i, a), (j, b) in combinations(zip(group, members, strict=True), 2):
        if owners[a] & owners[b]:
            sign, product = _product(a, b)
            if product not in known:
                known[product] = len(strings)
                strings.append(product)
            pairs.append(_Pair(i, j, known[product], sign))
        if len(strings) - start > _MOST_PRODUCTS:
            del strings[start:]
            return []
    return pairs


def _product(first: str, second: str) -> tuple[float, str]:
    """The product of two strings of one basis, as a factor and a string."""
    sign, letters = 1.0, ""
    for a, b in map(sorted, zip(first, second, strict=True)):
        if (a, b) == ("0", "1"):
            return 0.0, "I" * len(first)
        sign *= -1 if (a, b) == ("1", "Z") else 1
        letters += a if a in "01" else "I" if a == b else b
    return sign, letters
