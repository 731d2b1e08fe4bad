"""A stand-in for a number, which records what a quantum function does with it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from numbers import Complex
from traceback import walk_stack
from typing import Any, NoReturn

import numpy as np

from qurious.circuits._angles import Angle
from qurious.errors import InputError


def _arithmetic(operation: Callable[[Tracer, Tracer], Tracer]) -> tuple[Callable, Callable]:
    """The operator and its reflection. Arrays and operators are left to apply their own."""

    def forward(self: Tracer, other: Any) -> Tracer:
        is_number = isinstance(other, Tracer | Complex)
        return operation(self, Tracer.of(other)) if is_number else NotImplemented

    def reflected(self: Tracer, other: Any) -> Tracer:
        return operation(Tracer.of(other), self) if isinstance(other, Complex) else NotImplemented

    return forward, reflected


def _function(name: str) -> Callable[[Tracer], Tracer]:
    return lambda self: Tracer(getattr(self.angle(), name)())


class Tracer:
    """re + i im. PennyLane takes some real angles through complex numbers, as in exp(-i t H).

    It refuses whatever would need its value, so that no branch is taken silently.
    """

    def __init__(self, re: Angle, im: Angle | None = None) -> None:
        self.re, self.im = re, im or Angle()

    @staticmethod
    def of(value: Any) -> Tracer:
        """A tracer, a number, or an array of no dimensions that holds either."""
        value = np.asarray(value).item()
        if isinstance(value, Tracer):
            return value
        return Tracer(Angle.of(complex(value).real), Angle.of(complex(value).imag))

    def angle(self) -> Angle:
        if self.im.terms:
            raise InputError(f"An angle must be real, but one was {self}.")
        return self.re

    __add__, __radd__ = _arithmetic(lambda a, b: Tracer(a.re + b.re, a.im + b.im))
    __sub__, __rsub__ = _arithmetic(lambda a, b: Tracer(a.re - b.re, a.im - b.im))
    _times, _ = _arithmetic(
        lambda a, b: Tracer(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)
    )
    __truediv__, __rtruediv__ = _arithmetic(lambda a, b: a * b._reciprocal())
    __pow__, __rpow__ = _arithmetic(lambda a, b: Tracer(a.angle() ** b.angle()))
    sin, cos, tan, tanh = map(_function, ("sin", "cos", "tan", "tanh"))
    arcsin, arccos, arctan = map(_function, ("arcsin", "arccos", "arctan"))
    exp, log, sqrt, __abs__ = map(_function, ("exp", "log", "sqrt", "__abs__"))

    def __mul__(self, other: Any) -> Any:
        if hasattr(other, "wires"):  # an operator takes an array as its factor, but not a tracer
            return other * np.asarray(self)
        return self._times(other)

    __rmul__ = __mul__

    def __neg__(self) -> Tracer:
        return Tracer(-self.re, -self.im)

    def conjugate(self) -> Tracer:
        return Tracer(self.re, -self.im)

    def _reciprocal(self) -> Tracer:
        if not self.im.terms:
            return Tracer(1 / self.re)
        return self.conjugate() / (self * self.conjugate())

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(f"it needs the value of {self}")

    __bool__ = __float__ = __eq__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __hash__ = object.__hash__

    def __array_function__(self, function: Any, _: Any, args: tuple, kwargs: dict) -> Any:
        if function in (np.real, np.imag):
            part = self.re if function is np.real else self.im
            return Tracer(part) if part.constant is None else part.constant
        if function is not np.allclose:
            return function(
                *(np.asarray(a) if isinstance(a, Tracer) else a for a in args), **kwargs
            )
        if not _is_pennylane_asking():
            self._refuse()
        first, second = map(Tracer.of, args[:2])
        # A row's norm passes for 1, since `Circuit.load` normalises the row in any case.
        is_norm = second.re.constant == 1 and [c.function for c in first.re.calls] == ["sqrt"]
        return is_norm or (first.re, first.im) == (second.re, second.im)

    def __repr__(self) -> str:
        return f"({self.re})+({self.im})j" if self.im.terms else repr(self.re)


class Tracers(np.ndarray):
    """An array of tracers. NumPy would take any array of objects to be real."""

    real = property(np.frompyfunc(np.real, 1, 1))
    imag = property(np.frompyfunc(np.imag, 1, 1))


def _is_pennylane_asking() -> bool:
    """Whether a comparison is one of PennyLane's checks or short cuts, and not a user's branch."""
    callers = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    between = (__name__, "autoray", "numpy", "pennylane.math")
    return next(name for name in callers if not name.startswith(between)).startswith("pennylane")
