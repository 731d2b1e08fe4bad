"""Angles: polynomials in a row's features and a model's weights."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

from qurious.errors import InputError, check_index

Term = tuple[float, tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True)
class Angle:
    """A sum of terms, each (coefficient, weights multiplied, features multiplied).

    Build one from `feature`, `weight` and numbers, with `+`, `-`, `*`, `/` and `**`.
    """

    terms: tuple[Term, ...] = ()

    # Without this, a NumPy scalar on the left would wrap the result in an object array.
    __array_ufunc__ = None

    @staticmethod
    def of(value: Angle | float) -> Angle:
        """Return `value` as an angle."""
        if isinstance(value, Angle):
            return value
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(
                "An angle must be a finite real number, or an expression of feature(i) and "
                f"weight(j), but it was {value!r}."
            )
        return _collect([(float(value), (), ())])

    @staticmethod
    def sum(parts: Iterable[Angle | float]) -> Angle:
        """Add many angles in linear time, where the built-in `sum` takes quadratic time."""
        return _collect(term for part in parts for term in Angle.of(part).terms)

    @property
    def weights(self) -> set[int]:
        return {index for _, weights, _ in self.terms for index in weights}

    @property
    def features(self) -> set[int]:
        return {index for _, _, features in self.terms for index in features}

    @property
    def constant(self) -> float | None:
        """The angle's value, or None if it depends on a feature or a weight."""
        if any(weights or features for _, weights, features in self.terms):
            return None
        return self.terms[0][0] if self.terms else 0.0

    def __add__(self, other: Angle | float) -> Angle:
        return Angle.sum([self, other])

    def __mul__(self, other: Angle | float) -> Angle:
        return _collect(
            (a * b, tuple(sorted(v + w)), tuple(sorted(x + y)))
            for a, v, x in self.terms
            for b, w, y in Angle.of(other).terms
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Angle:
        return self * -1

    def __sub__(self, other: Angle | float) -> Angle:
        return self + -Angle.of(other)

    def __rsub__(self, other: float) -> Angle:
        return -self + other

    def __truediv__(self, divisor: float) -> Angle:
        if not isinstance(divisor, Real) or divisor == 0:
            raise InputError(f"An angle's divisor must be a non-zero number, but it was {divisor}.")
        return self * (1 / divisor)

    def __pow__(self, power: int) -> Angle:
        return math.prod([self] * check_index("An angle's power", power), start=Angle.of(1))

    def __repr__(self) -> str:
        return "".join(map(_spell, self.terms)).removeprefix("+") or "0"


def feature(index: int) -> Angle:
    """Column `index` of the row."""
    return Angle(((1.0, (), (check_index("A feature's index", index),)),))


def weight(index: int) -> Angle:
    """Entry `index` of the weight vector."""
    return Angle(((1.0, (check_index("A weight's index", index),), ()),))


def _collect(terms: Iterable[Term]) -> Angle:
    totals: dict[tuple[tuple[int, ...], tuple[int, ...]], float] = defaultdict(float)
    for coefficient, weights, features in terms:
        totals[weights, features] += coefficient
    return Angle(tuple((total, *key) for key, total in sorted(totals.items()) if total))


def _spell(term: Term) -> str:
    coefficient, weights, features = term
    factors = [*(f"w{i}" for i in weights), *(f"x{i}" for i in features)]
    if abs(coefficient) != 1 or not factors:
        factors.insert(0, f"{abs(coefficient):.4g}")
    return ("-" if coefficient < 0 else "+") + "*".join(factors)
