"""The circuit type."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from qurious.circuits._angles import Angle
from qurious.circuits._drawing import draw
from qurious.circuits._gates import Gate
from qurious.errors import InputError, check_index

_Function = TypeVar("_Function", bound=Callable[..., Any])
_MEMO_SIZE = 256  # results kept for one circuit, so that a long-lived one's memory is bounded


@dataclass(frozen=True, repr=False)
class Circuit:
    """A quantum circuit whose angles may depend on a row of data and on trainable weights.

    Its gates apply in order to the state `|0...0>`. A circuit never changes: each method returns a
    new one, so calls can be chained. Gate methods take their qubits first and then the angle, in
    radians. An angle is a number, or an expression of `feature(i)` and `weight(j)`.

    Parameters
    ----------
    n_qubits
        The number of qubits. Qubit 0 is the leftmost in every string of bits or observables.
    gates
        The gates to start with. It is usual to leave this out and add them by the methods.

    Raises
    ------
    InputError
        If a gate names a qubit that the circuit lacks or names one twice, or an angle is not
        finite.

    Examples
    --------
    >>> from qurious import Circuit, Simulator, feature, weight
    >>> circuit = Circuit(2).ry(0, feature(0)).ry(1, weight(0)).cx(0, 1)
    >>> circuit
    <Circuit: 2 qubits, 3 gates, 1 features, 1 weights>
    >>> Simulator().expectation(circuit, "IZ", X=[[0.0], [np.pi]], w=[0.0]).round(3)
    array([ 1., -1.])
    """

    n_qubits: int
    gates: tuple[Gate, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "n_qubits", check_index("n_qubits", self.n_qubits, least=1))
        object.__setattr__(self, "gates", tuple(self.gates))

    @cached_property
    def n_weights(self) -> int:
        """The number of weights that it takes: one more than the highest index used."""
        used = (i for gate in self.gates if gate.angle for i in gate.angle.weights)
        return max(used, default=-1) + 1

    @cached_property
    def n_features(self) -> int:
        """The number of columns that a row needs: one more than the highest index used."""
        return max(self.features, default=-1) + 1

    @cached_property
    def loads(self) -> tuple[Gate, ...]:
        """The gates that read a row as amplitudes."""
        return tuple(gate for gate in self.gates if gate.features)

    @cached_property
    def features(self) -> frozenset[int]:
        """The columns that some gate reads."""
        return frozenset(
            i for gate in self.gates for i in (gate.angle.features if gate.angle else gate.features)
        )

    @cached_property
    def is_polynomial(self) -> bool:
        """Whether no angle has a function, such as sin or a division."""
        return not any(gate.angle and gate.angle.calls for gate in self.gates)

    @cached_property
    def post_selects(self) -> bool:
        """Whether some runs may be discarded."""
        return any(gate.post_selects for gate in self.gates)

    def h(self, qubit: int) -> Circuit:
        """Return the circuit with a Hadamard gate added."""
        return self._add("h", [qubit])

    def x(self, qubit: int) -> Circuit:
        """Return the circuit with a Pauli X gate added."""
        return self._add("x", [qubit])

    def y(self, qubit: int) -> Circuit:
        """Return the circuit with a Pauli Y gate added."""
        return self._add("y", [qubit])

    def z(self, qubit: int) -> Circuit:
        """Return the circuit with a Pauli Z gate added."""
        return self._add("z", [qubit])

    def s(self, qubit: int) -> Circuit:
        """Return the circuit with the phase gate diag(1, i) added."""
        return self._add("s", [qubit])

    def sdg(self, qubit: int) -> Circuit:
        """Return the circuit with the inverse of `s` added."""
        return self._add("sdg", [qubit])

    def t(self, qubit: int) -> Circuit:
        """Return the circuit with the phase gate diag(1, exp(i pi / 4)) added."""
        return self._add("t", [qubit])

    def tdg(self, qubit: int) -> Circuit:
        """Return the circuit with the inverse of `t` added."""
        return self._add("tdg", [qubit])

    def rx(self, qubit: int, angle: Angle | float) -> Circuit:
        """Return the circuit with the rotation exp(-i angle X / 2) added."""
        return self._add("rx", [qubit], angle=Angle.of(angle))

    def ry(self, qubit: int, angle: Angle | float) -> Circuit:
        """Return the circuit with the rotation exp(-i angle Y / 2) added."""
        return self._add("ry", [qubit], angle=Angle.of(angle))

    def rz(self, qubit: int, angle: Angle | float) -> Circuit:
        """Return the circuit with the rotation exp(-i angle Z / 2) added."""
        return self._add("rz", [qubit], angle=Angle.of(angle))

    def p(self, qubit: int, angle: Angle | float) -> Circuit:
        """Return the circuit with the phase gate diag(1, exp(i angle)) added."""
        return self._add("p", [qubit], angle=Angle.of(angle))

    def hwp(self, qubit: int, angle: Angle | float) -> Circuit:
        """Return the circuit with a half-wave plate added, which is turned to half of `angle`.

        Its matrix is [[cos t, sin t], [sin t, -cos t]], where t is `angle`.
        """
        return self._add("hwp", [qubit], angle=Angle.of(angle))

    def cx(self, control: int, target: int) -> Circuit:
        """Return the circuit with a controlled X gate (CNOT) added."""
        return self._add("x", [target], [control])

    def cy(self, control: int, target: int) -> Circuit:
        """Return the circuit with a controlled Y gate added."""
        return self._add("y", [target], [control])

    def cz(self, control: int, target: int) -> Circuit:
        """Return the circuit with a controlled Z gate added."""
        return self._add("z", [target], [control])

    def ccx(self, first: int, second: int, target: int) -> Circuit:
        """Return the circuit with a Toffoli gate, whose controls come first, added."""
        return self._add("x", [target], [first, second])

    def crx(self, control: int, target: int, angle: Angle | float) -> Circuit:
        """Return the circuit with a controlled `rx` added."""
        return self._add("rx", [target], [control], angle=Angle.of(angle))

    def cry(self, control: int, target: int, angle: Angle | float) -> Circuit:
        """Return the circuit with a controlled `ry` added."""
        return self._add("ry", [target], [control], angle=Angle.of(angle))

    def crz(self, control: int, target: int, angle: Angle | float) -> Circuit:
        """Return the circuit with a controlled `rz` added."""
        return self._add("rz", [target], [control], angle=Angle.of(angle))

    def cp(self, control: int, target: int, angle: Angle | float) -> Circuit:
        """Return the circuit with a controlled `p` added."""
        return self._add("p", [target], [control], angle=Angle.of(angle))

    def swap(self, first: int, second: int) -> Circuit:
        """Return the circuit with an exchange of two qubits added."""
        return self._add("swap", [first, second])

    def rzz(self, first: int, second: int, angle: Angle | float) -> Circuit:
        """Return the circuit with the rotation exp(-i angle ZZ / 2) added."""
        return self._add("rzz", [first, second], angle=Angle.of(angle))

    def unitary(self, qubits: Sequence[int], matrix: ArrayLike) -> Circuit:
        """Return the circuit with a dense matrix added, whose leftmost bit is `qubits[0]`.

        Raises `InputError` unless `matrix` has the right size and is unitary to within 1e-8.
        """
        entries, size = np.asarray(matrix, np.complex128), 2 ** len(qubits)
        if entries.shape != (size, size):
            raise InputError(
                f"matrix must be {size} x {size} for {len(qubits)} qubits, "
                f"but its shape was {entries.shape}."
            )
        if not np.allclose(entries @ entries.conj().T, np.eye(size), rtol=0, atol=1e-8):
            raise InputError("matrix must be unitary to within 1e-8, but it was not.")
        return self._add("unitary", qubits, entries=entries.tobytes())

    def load(self, qubits: Sequence[int], features: Iterable[int]) -> Circuit:
        """Return the circuit with a step that makes columns of the row the amplitudes of `qubits`.

        `features` lists the columns, which may be complex. They are padded with zeros and
        normalised. The qubits must still be in the state `|0...0>`.
        """
        columns = tuple(check_index("A feature's index", index) for index in features)
        return self._add("load", qubits, features=columns)

    def postselect(self, qubit: int, value: int = 0) -> Circuit:
        """Return the circuit that keeps only the runs in which `qubit` is found to be `value`.

        Expectation values are then conditional on that outcome. Using the qubit again afterwards
        costs one extra qubit, in simulation and on devices that run gates.
        """
        if value not in (0, 1):
            raise InputError(f"value must be 0 or 1, but it was {value!r}.")
        return self._add(f"keep{int(value)}", [qubit])

    def parity_check(self, first: int, second: int) -> Circuit:
        """Return the circuit that keeps only the runs in which two qubits are `|00>` or `|11>`.

        On a photonic bench, that is one photon in each output of a polarising beam splitter.
        Elsewhere it costs one extra qubit.
        """
        return self._add("parity", [first, second])

    def then(
        self,
        other: Circuit,
        qubits: Sequence[int] | None = None,
        controls: dict[int, int] | None = None,
    ) -> Circuit:
        """Return this circuit followed by another.

        Parameters
        ----------
        other
            The circuit to append. Its features and weights keep their indices, so a weight that
            both circuits use is shared.
        qubits
            Where each of its qubits goes. By default they keep their numbers.
        controls
            A dictionary from qubits to 0 or 1. `other` acts only where each has its value.
        """
        places = [self._qubit(q) for q in (range(other.n_qubits) if qubits is None else qubits)]
        if len(set(places)) != len(places) or len(places) != other.n_qubits:
            raise InputError(f"qubits must be {other.n_qubits} distinct qubits, but was {qubits}.")
        added = other.gates
        if qubits is not None:
            added = tuple(gate.placed(dict(enumerate(places))) for gate in added)
        if controls:
            extra = tuple((self._qubit(q), value) for q, value in controls.items())
            added = tuple(replace(gate, controls=extra + gate.controls) for gate in added)
        return Circuit(self.n_qubits, self.gates + added)

    def inverse(self) -> Circuit:
        """Return the circuit that undoes this one. It must not post-select."""
        return Circuit(self.n_qubits, tuple(gate.inverse() for gate in reversed(self.gates)))

    def draw(self, width: int = 100) -> str:
        """Return a text drawing, wrapped at `width` characters. `print` shows the same."""
        return draw(self.n_qubits, self.gates, width)

    def __str__(self) -> str:
        return self.draw()

    def __repr__(self) -> str:
        return (
            f"<Circuit: {self.n_qubits} qubits, {len(self.gates)} gates, "
            f"{self.n_features} features, {self.n_weights} weights>"
        )

    def __deepcopy__(self, _: object) -> Circuit:
        return self

    def __getstate__(self) -> dict[str, object]:
        return {"n_qubits": self.n_qubits, "gates": self.gates}

    @cached_property
    def _memo(self) -> dict[object, Any]:
        return {}

    def _qubit(self, qubit: int) -> int:
        if check_index("A qubit", qubit) >= self.n_qubits:
            raise InputError(f"A qubit must be from 0 to {self.n_qubits - 1}, but it was {qubit}.")
        return int(qubit)

    def _add(
        self, name: str, qubits: Sequence[int], controls: Sequence[int] = (), **details: Any
    ) -> Circuit:
        on = tuple((self._qubit(q), 1) for q in controls)
        gate = Gate(name, tuple(map(self._qubit, qubits)), controls=on, **details)
        return Circuit(self.n_qubits, (*self.gates, gate))


def per_circuit(function: _Function) -> _Function:
    """Remember `function(circuit, *arguments)` for as long as that circuit object lives."""

    @wraps(function)
    def remembered(circuit: Circuit, *arguments: object) -> Any:
        memo, key = circuit._memo, (function, arguments)
        try:
            result = memo.get(key)
        except TypeError:  # such as a list where a string belongs, which `function` will name
            return function(circuit, *arguments)
        if result is None:
            if len(memo) >= _MEMO_SIZE:
                memo.clear()
            result = memo[key] = function(circuit, *arguments)
        return result

    return cast(_Function, remembered)
