"""Run the leading gates that read no feature and no weight once, for all rows."""

from collections.abc import Iterator
from itertools import takewhile
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Gate, eigenvalues, light_cone, per_circuit
from qurious.engine._choice import NANOSECONDS_PER_WORK
from qurious.engine._memory import require_memory, row_chunks
from qurious.engine._register import KEPT_BITS, Register
from qurious.engine._run import states

_LEAST_QUBITS = 9  # on fewer, the kernel runs the whole circuit quicker than NumPy runs a part
_QUICK_QUBITS = 22  # held at once, a gate takes under a tenth of a second
_MOST_QUBITS = 30  # held at once; more are left to the methods for wide circuits

# Rough nanoseconds: to set a gate up, and for each amplitude and each matrix column that it meets.
_KERNEL_GATE, _KERNEL_COLUMN = 60_000, 0.4
_NUMPY_GATE, _NUMPY_AMPLITUDE, _NUMPY_COLUMN = 20_000, 6.0, 0.15
_READ_AMPLITUDE = 20.0  # to turn it into a probability, and add that up


class _Remainder(NamedTuple):
    """What is left to run for each row, from `initial`. Its qubit k is the old `qubits[k]`."""

    circuit: Circuit
    initial: NDArray
    qubits: list[int]


class _Split(NamedTuple):
    leading: list[Gate]
    rest: list[Gate]
    most_qubits: int
    rows_to_repay: float
    nanoseconds_once: float
    nanoseconds_per_row: float


def shares_prefix(circuit: Circuit, measured: tuple[int, ...], n_rows: int) -> bool:
    """Whether it pays to run the circuit's leading fixed gates just once for `n_rows` rows."""
    return circuit.n_qubits >= _LEAST_QUBITS and n_rows >= _split(circuit, measured).rows_to_repay


def has_quick_prefix(circuit: Circuit, measured: tuple[int, ...], n_rows: int) -> bool:
    """Whether it `shares_prefix`, on so few qubits that no other method is worth planning."""
    is_small = _split(circuit, measured).most_qubits <= _QUICK_QUBITS
    return is_small and shares_prefix(circuit, measured, n_rows)


def work_after_prefix(circuit: Circuit, measured: tuple[int, ...], n_rows: int) -> float:
    """The leading gates and the rows, in the units of `Program.work`, if they fit in memory."""
    _, _, n, _, once, each = _split(circuit, measured)
    _require_register(n)
    return (max(0, once) + n_rows * each) / NANOSECONDS_PER_WORK


def measure_after_prefix(
    circuit: Circuit, diagonals: tuple[str, ...], measured: tuple[int, ...], X: NDArray, w: NDArray
) -> NDArray:
    """Each observable's weight jointly with being kept, then the kept weight."""
    table = np.array([eigenvalues(d, measured) for d in (*diagonals, "I" * circuit.n_qubits)])
    result = np.empty((len(table), len(X)))
    for rows, chances in chances_after_prefix(circuit, measured, X, w):
        result[:, rows] = table @ chances.T
    return result


def chances_after_prefix(
    circuit: Circuit, measured: tuple[int, ...], X: NDArray, w: NDArray
) -> Iterator[tuple[slice, NDArray]]:
    """Chunks of rows, with the chance of each outcome on `measured` jointly with being kept."""
    rest, initial, present = _remainder(circuit, measured)
    for rows in row_chunks(len(X), 64 << rest.n_qubits) if rest.gates else [slice(None)]:
        final = states(rest, X[rows], w, initial) if rest.gates else initial[None]
        yield rows, marginal(final.real**2 + final.imag**2, present, measured)


def marginal(chances: NDArray, present: list[int], measured: tuple[int, ...]) -> NDArray:
    """Sum each row's distribution over the qubits `present` down to those `measured`."""
    unread = tuple(1 + i for i, q in enumerate(present) if q not in measured)
    return chances.reshape(-1, *[2] * len(present)).sum(unread).reshape(len(chances), -1)


@per_circuit
def _remainder(circuit: Circuit, measured: tuple[int, ...]) -> _Remainder:
    """Run the leading gates. The squared norm of `initial` is the chance of passing them."""
    leading, rest, n, *_ = _split(circuit, measured)
    _require_register(n)
    register = Register()
    for gate in leading:
        register.apply(gate)
    qubits = sorted({*register.live, *measured}.union(*(gate.touched for gate in rest))) or [0]
    places = {old: new for new, old in enumerate(qubits)}
    gates = tuple(gate.placed(places) for gate in rest)
    return _Remainder(Circuit(len(qubits), gates), register.vector(qubits), qubits)


@per_circuit
def _split(circuit: Circuit, measured: tuple[int, ...]) -> _Split:
    gates = [circuit.gates[i] for i in light_cone(circuit, measured)]
    leading = list(takewhile(lambda g: g.angle is None or g.angle.constant is not None, gates))
    rest = gates[len(leading) :]
    # The time for each row of the whole circuit and of the rest, and the extra time paid once.
    whole, each, once = 0.0, 0.0, float(len(leading) * (_NUMPY_GATE - _KERNEL_GATE))
    joined, live, most = set[int](), set[int](), 0
    for i, gate in enumerate(gates):
        joined.update(touched := gate.touched)
        live.update(touched)
        most, columns = max(most, len(live)), 2 ** len(gate.qubits)
        whole += _KERNEL_COLUMN * columns * _size(len(joined) - len(gate.controls))
        size = _size(len(live) - len(gate.controls))
        if i >= len(leading):
            each += _KERNEL_COLUMN * columns * size
            continue
        once += size * (_NUMPY_AMPLITUDE + _NUMPY_COLUMN * columns)
        if gate.name in KEPT_BITS:
            live.remove(gate.qubits[0])
    live.update(measured)
    each += _READ_AMPLITUDE * _size(len(live)) if rest else 0
    most = max(most, len(live))
    rows = once / (whole - each) if leading and 2 * each < whole and most <= _MOST_QUBITS else inf
    return _Split(leading, rest, most, rows, once, each)


def _require_register(n_qubits: int) -> None:
    """A gate takes two working copies beside the state."""
    require_memory(48 << n_qubits, f"Simulating {n_qubits} qubits")


def _size(n_qubits: int) -> float:
    return 2.0 ** min(n_qubits, 500)  # more would overflow
