"""Angles: expressions in a row's features and a model's weights."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import total_ordering
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.errors import InputError, check_choice, check_index


class Function(NamedTuple):
    value: Callable[[NDArray], NDArray]
    derivative: Callable[[NDArray], NDArray]


FUNCTIONS = {
    "sin": Function(np.sin, np.cos),
    "cos": Function(np.cos, lambda t: -np.sin(t)),
    "tan": Function(np.tan, lambda t: np.cos(t) ** -2),
    "arcsin": Function(np.arcsin, lambda t: (1 - t**2) ** -0.5),
    "arccos": Function(np.arccos, lambda t: -((1 - t**2) ** -0.5)),
    "arctan": Function(np.arctan, lambda t: 1 / (1 + t**2)),
    "tanh": Function(np.tanh, lambda t: 1 - np.tanh(t) ** 2),
    "exp": Function(np.exp, np.exp),
    "log": Function(np.log, np.reciprocal),
    "sqrt": Function(np.sqrt, lambda t: 0.5 * t**-0.5),
    "square": Function(np.square, lambda t: 2 * t),
    "abs": Function(np.abs, np.sign),
    "reciprocal": Function(np.reciprocal, lambda t: -(t**-2)),
}
# A higher power of a sum is not multiplied out: its terms would cancel, and leave rounding error.
_MOST_EXPANDED_POWER = 2


@total_ordering
@dataclass(frozen=True)
class Call:
    """One of `FUNCTIONS`, applied to an angle. Among a term's factors, it sorts after features."""

    function: str
    argument: Angle

    def __post_init__(self) -> None:
        check_choice("An angle's function", self.function, FUNCTIONS)

    def __lt__(self, other: Call | int) -> bool:
        if not isinstance(other, Call):
            return False
        return (self.function, self.argument.terms) < (other.function, other.argument.terms)

    def __repr__(self) -> str:
        if self.function == "reciprocal":
            return f"({self.argument})^-1"
        return f"{self.function}({self.argument})"


Factors = tuple[int | Call, ...]
Term = tuple[float, tuple[int, ...], Factors]


def _method(function: str) -> Callable[[Angle], Angle]:
    """NumPy's functions look for a method of their own name, so `np.sin(angle)` works too."""

    def method(self: Angle) -> Angle:
        if (constant := self.constant) is None:
            return Angle(((1.0, (), (Call(function, self),)),))
        with np.errstate(all="ignore"):
            return Angle.of(float(FUNCTIONS[function].value(np.array(constant))))

    method.__doc__ = f"Return the {function} of this angle."
    return method


@dataclass(frozen=True)
class Angle:
    """A gate's angle, as an expression of features, weights and numbers.

    Build one from `feature` and `weight` with `+`, `-`, `*`, `/`, `**` and `abs`, and with the
    methods `sin` to `sqrt`, which NumPy's functions of the same names also call. A row that is
    outside a function's domain raises an `InputError` that names it when the circuit runs.

    Parameters
    ----------
    terms
        The terms of the sum. Each is a coefficient, the indices of the weights that it multiplies,
        and its other factors: indices of features, and functions of angles.

    Examples
    --------
    >>> weight(0) * np.arccos(feature(0)) + 0.5
    0.5+w0*arccos(x0)
    """

    terms: tuple[Term, ...] = ()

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
        """Return the sum of many angles, in linear time where the built-in `sum` is quadratic."""
        return _collect(term for part in parts for term in Angle.of(part).terms)

    @property
    def weights(self) -> set[int]:
        """The indices of the weights that it depends on."""
        own = {index for _, weights, _ in self.terms for index in weights}
        return own.union(*(call.argument.weights for call in self.calls))

    @property
    def features(self) -> set[int]:
        """The indices of the features that it depends on."""
        own = {f for _, _, factors in self.terms for f in factors if not isinstance(f, Call)}
        return own.union(*(call.argument.features for call in self.calls))

    @property
    def calls(self) -> list[Call]:
        """Its outermost functions. A polynomial has none."""
        return [f for _, _, factors in self.terms for f in factors if isinstance(f, Call)]

    @property
    def constant(self) -> float | None:
        """The angle's value, or None if it depends on a feature or a weight."""
        if any(weights or factors for _, weights, factors in self.terms):
            return None
        return self.terms[0][0] if self.terms else 0.0

    def substitute(
        self, weights: Callable[[int], Angle], features: Callable[[int], Angle]
    ) -> Angle:
        """Return it with `weights(j)` for each weight j, and `features(i)` for each feature i."""

        def replaced(factor: int | Call) -> Angle:
            if isinstance(factor, Call):
                return _method(factor.function)(factor.argument.substitute(weights, features))
            return features(factor)

        return Angle.sum(
            math.prod([*map(weights, indices), *map(replaced, factors)], start=Angle.of(number))
            for number, indices, factors in self.terms
        )

    sin, cos, tan = _method("sin"), _method("cos"), _method("tan")
    arcsin, arccos, arctan = _method("arcsin"), _method("arccos"), _method("arctan")
    tanh, exp, log, sqrt = _method("tanh"), _method("exp"), _method("log"), _method("sqrt")
    __abs__, reciprocal = _method("abs"), _method("reciprocal")

    def __add__(self, other: Angle | float) -> Angle:
        if isinstance(other, np.ndarray):
            return NotImplemented  # which leaves NumPy to go through the array
        return Angle.sum([self, other])

    def __mul__(self, other: Angle | float) -> Angle:
        if isinstance(other, np.ndarray):
            return NotImplemented
        return _collect(
            (a * b, tuple(sorted(v + w)), tuple(sorted(x + y)))
            for a, v, x in self.terms
            for b, w, y in Angle.of(other).terms
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __pos__(self) -> Angle:
        return self

    def __neg__(self) -> Angle:
        return self * -1

    def __sub__(self, other: Angle | float) -> Angle:
        return -(-self + other)

    def __rsub__(self, other: float) -> Angle:
        return -self + other

    def __truediv__(self, divisor: Angle | float) -> Angle:
        if isinstance(divisor, np.ndarray):
            return NotImplemented
        if not Angle.of(divisor).terms:
            raise InputError(f"An angle's divisor must be non-zero, but it was {divisor}.")
        return self * Angle.of(divisor).reciprocal()

    def __rtruediv__(self, dividend: float) -> Angle:
        return Angle.of(dividend) / self

    def __pow__(self, power: Angle | float) -> Angle:
        """A power that is not a multiple of a half needs a positive base."""
        number = Angle.of(power).constant
        if number is None or 2 * number % 1:
            return (self.log() * power).exp()
        root, whole = self.sqrt() if number % 1 else Angle.of(1), int(abs(number))
        if whole > _MOST_EXPANDED_POWER and len(self.terms) > 1:
            product = root * _method("square")(self) ** (whole // 2) * self ** (whole % 2)
        else:
            product = math.prod([self] * whole, start=root)
        return product if number >= 0 else 1 / product

    def __rpow__(self, base: float) -> Angle:
        return Angle.of(base) ** self

    def __repr__(self) -> str:
        return "".join(map(_spell, self.terms)).removeprefix("+") or "0"


def feature(index: int) -> Angle:
    """Stand for one column of the row in a gate's angle.

    Parameters
    ----------
    index
        The column, counted from 0.

    Returns
    -------
    Angle
        An expression that takes each row's value when the circuit runs.

    Examples
    --------
    >>> 2 * feature(0) - feature(1)
    2*x0-x1
    """
    return Angle(((1.0, (), (check_index("A feature's index", index),)),))


def weight(index: int) -> Angle:
    """Stand for one trainable weight in a gate's angle, or in an observable's coefficient.

    Parameters
    ----------
    index
        Its place in the vector of weights, counted from 0. Many gates may share one weight.

    Returns
    -------
    Angle
        An expression that takes the weight's value when the circuit runs.

    Examples
    --------
    >>> weight(0) + weight(1) * feature(0)
    w0+w1*x0
    """
    return Angle(((1.0, (check_index("A weight's index", index),), ()),))


def _collect(terms: Iterable[Term]) -> Angle:
    totals: dict[tuple[tuple[int, ...], Factors], float] = defaultdict(float)
    for coefficient, weights, factors in terms:
        totals[weights, factors] += coefficient
    return Angle(tuple((total, *key) for key, total in sorted(totals.items()) if total))


def _spell(term: Term) -> str:
    coefficient, weights, others = term
    factors = [f"w{i}" for i in weights]
    factors += [repr(f) if isinstance(f, Call) else f"x{f}" for f in others]
    if abs(coefficient) != 1 or not factors:
        factors.insert(0, f"{abs(coefficient):.4g}")
    return ("-" if coefficient < 0 else "+") + "*".join(factors)
