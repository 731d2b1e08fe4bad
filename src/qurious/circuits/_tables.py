"""Many angles, and their derivatives, as arrays."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from qurious.circuits._angles import Angle

Terms = list[tuple[float, list[int]]]


class Polynomials:
    """Polynomial k sums terms `starts[k]` to `starts[k + 1]`.

    Term t is `coefficients[t]` times the values at `symbols[t]`, which is padded with `one`, the
    position of the value 1, to two symbols at least.
    """

    def __init__(self, polynomials: Sequence[Terms], one: int) -> None:
        groups = [terms or [(0.0, [])] for terms in polynomials]
        terms = [term for group in groups for term in group]
        degree = max([2, *(len(symbols) for _, symbols in terms)])
        padded = [symbols + [one] * (degree - len(symbols)) for _, symbols in terms]
        self.symbols = np.array(padded, dtype=np.int64).reshape(len(terms), degree)
        self.coefficients = np.array([term[0] for term in terms], dtype=np.float64)
        self.starts = np.cumsum([0, *map(len, groups)], dtype=np.int64)

    def at(self, values: NDArray) -> NDArray:
        """From (n_values, n_rows) to (n_polynomials, n_rows)."""
        terms = self.coefficients[:, None]
        for symbols in self.symbols.T:
            terms = terms * values[symbols]
        return np.add.reduceat(terms, self.starts[:-1]) if len(terms) >= len(self.starts) else terms


class AngleTable(Polynomials):
    """Angles as polynomials in the values (weights, features, 1). `trained` lists those weights."""

    def __init__(self, angles: Sequence[Angle], n_weights: int, n_features: int) -> None:
        self.n_weights, self.n_features = n_weights, n_features
        self._terms = [
            [(c, [*w, *(n_weights + i for i in x)]) for c, w, x in angle.terms] for angle in angles
        ]
        self.trained = np.array(sorted(set().union(*(a.weights for a in angles))), np.int64)
        super().__init__(self._terms, n_weights + n_features)

    def with_derivatives(self) -> Polynomials:
        """The angles, then the derivative by each trained weight.

        Those read more values, after the 1: the derivative by each angle.
        """
        return Polynomials([*self._terms, *self._derivatives()], self.n_weights + self.n_features)

    def evaluate(self, X: NDArray, w: NDArray) -> NDArray:
        """Every angle for every row: (n_rows, n_angles)."""
        return self.at(self._values(X, w)).T

    def pull_back(self, slopes: NDArray, X: NDArray, w: NDArray) -> NDArray:
        """Turn derivatives by the angles (n_rows, n_angles) into derivatives by the weights."""
        gradient = np.zeros((self.n_weights, len(X)))
        gradient[self.trained] = self._chain_rule.at(np.vstack([self._values(X, w), slopes.T]))
        return gradient.T

    @cached_property
    def _chain_rule(self) -> Polynomials:
        return Polynomials(self._derivatives(), self.n_weights + self.n_features)

    def _derivatives(self) -> list[Terms]:
        by_symbol = defaultdict[int, Terms](list)
        for slope, terms in enumerate(self._terms, start=self.n_weights + self.n_features + 1):
            for c, symbols in terms:
                for i, symbol in enumerate(symbols):
                    by_symbol[symbol].append((c, [*symbols[:i], slope, *symbols[i + 1 :]]))
        return [by_symbol[j] for j in self.trained.tolist()]

    def _values(self, X: NDArray, w: NDArray) -> NDArray:
        values = np.ones((self.n_weights + self.n_features + 1, len(X)))
        values[: self.n_weights] = w[: self.n_weights, None]
        values[self.n_weights : -1] = X[:, : self.n_features].T
        return values
