"""Gates as data, and their matrices."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from qurious.circuits._angles import Angle
from qurious.errors import InputError, check_choice

FIXED = {
    "h": np.array([[1, 1], [1, -1]]) / np.sqrt(2),
    "x": np.array([[0, 1], [1, 0]]),
    "y": np.array([[0, -1j], [1j, 0]]),
    "z": np.diag([1, -1]),
    "s": np.diag([1, 1j]),
    "sdg": np.diag([1, -1j]),
    "t": np.diag([1, np.exp(0.25j * np.pi)]),
    "tdg": np.diag([1, np.exp(-0.25j * np.pi)]),
    "swap": np.eye(4)[[0, 2, 1, 3]],
}
GENERATORS = {"rx": FIXED["x"], "ry": FIXED["y"], "rz": FIXED["z"], "rzz": np.diag([1, -1, -1, 1])}
PROJECTORS = {"keep0": np.diag([1, 0]), "keep1": np.diag([0, 1]), "parity": np.diag([1, 0, 0, 1])}
ANGLED = {*GENERATORS, "p", "hwp"}
LOADS = {"load", "unload"}

_NAMES = [*FIXED, *sorted(ANGLED), "unitary", *sorted(LOADS), *PROJECTORS]
_DIAGONAL = {"z", "s", "sdg", "t", "tdg", "p", "rz", "rzz", *PROJECTORS}
INVERSES = {"s": "sdg", "sdg": "s", "t": "tdg", "tdg": "t", "load": "unload", "unload": "load"}


@dataclass(frozen=True)
class Gate:
    """One step of a circuit. It acts on `qubits` where each control (qubit, value) holds.

    A "unitary" keeps its complex128 matrix in `entries`, row by row. A "load" takes `|0...0>` to
    the normalised columns `features` of the row, and an "unload" undoes it.
    """

    name: str
    qubits: tuple[int, ...]
    angle: Angle | None = None
    controls: tuple[tuple[int, int], ...] = ()
    entries: bytes = b""
    features: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        check_choice("A gate's name", self.name, _NAMES)
        if len(set(touched := self.touched)) < len(touched):
            raise InputError(f"{self.name} needs distinct qubits, but it was given {touched}.")
        if (self.angle is not None) != (self.name in ANGLED):
            raise InputError(f"{self.name} {'takes no' if self.angle else 'needs an'} angle.")
        if any(value not in (0, 1) for _, value in self.controls):
            raise InputError(f"A control's value must be 0 or 1, but they were {self.controls}.")
        if self.controls and self.post_selects:
            raise InputError("Post-selection cannot be controlled.")
        size = 2 ** len(self.qubits)
        if self.name == "unitary":
            fits = len(self.entries) == 16 * size**2
        elif self.name in LOADS:
            fits = 0 < len(self.features) <= size
        else:
            fits = len(self.qubits) == (2 if self.name in ("swap", "rzz", "parity") else 1)
        if not (fits and self.qubits):
            raise InputError(f"This {self.name} does not fit the qubits {self.qubits}.")

    @property
    def touched(self) -> tuple[int, ...]:
        """The controls, then the targets."""
        return (*[qubit for qubit, _ in self.controls], *self.qubits)

    @property
    def moved(self) -> tuple[int, ...]:
        """The qubits whose bit can change. On the others, the gate commutes with Z."""
        return () if self.name in _DIAGONAL else self.qubits

    @property
    def post_selects(self) -> bool:
        """Whether it discards some runs."""
        return self.name in PROJECTORS

    def matrix(self, angle: float | None = None) -> NDArray[np.complex128]:
        """The matrix on the targets, the first being leftmost. A constant angle may be left out."""
        if self.name == "unitary":
            return np.frombuffer(self.entries, np.complex128).reshape(2 ** len(self.qubits), -1)
        if self.name in FIXED or self.post_selects:
            return (FIXED | PROJECTORS)[self.name].astype(np.complex128)
        t = self.angle.constant if angle is None and self.angle else angle
        if t is None:
            raise InputError(f"The matrix of this {self.name} depends on the row or the weights.")
        if self.name == "p":
            return np.diag([1, np.exp(1j * t)])
        if self.name == "hwp":
            return np.array([[np.cos(t), np.sin(t)], [np.sin(t), -np.cos(t)]], np.complex128)
        generator = GENERATORS[self.name]
        return np.cos(t / 2) * np.eye(len(generator)) - 1j * np.sin(t / 2) * generator

    def inverse(self) -> Gate:
        """Return the gate that undoes it. Raises `InputError` if it post-selects."""
        if self.post_selects:
            raise InputError("A circuit with post-selection has no inverse.")
        if self.name == "unitary":
            return replace(self, entries=self.matrix().conj().T.tobytes())
        if self.angle and self.name != "hwp":
            return replace(self, angle=-self.angle)
        return replace(self, name=INVERSES.get(self.name, self.name))

    def placed(self, qubits: dict[int, int]) -> Gate:
        """The same gate with each qubit q moved to `qubits[q]`."""
        targets = tuple([qubits[q] for q in self.qubits])
        controls = tuple([(qubits[q], value) for q, value in self.controls])
        if targets == self.qubits and controls == self.controls:
            return self
        return Gate(self.name, targets, self.angle, controls, self.entries, self.features)
