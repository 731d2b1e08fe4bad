"""Run the leading gates that read no feature and no weight once, for all rows."""

from collections.abc import Iterator
from itertools import takewhile
from math import inf
from typing import NamedTuple

from numpy.typing import NDArray

from qurious.circuits import Circuit, Gate, light_cone, per_circuit
from qurious.engine._memory import require_memory
from qurious.engine._register import KEPT_BITS, Register

LEAST_QUBITS = 9

# Rough nanoseconds: to set a gate up, and for each amplitude and each matrix column that it meets.
_KERNEL_GATE, _KERNEL_COLUMN = 60_000, 0.4
_NUMPY_GATE, _NUMPY_AMPLITUDE, _NUMPY_COLUMN = 20_000, 6.0, 0.15
_READ_AMPLITUDE = 20.0


class Remainder(NamedTuple):
    """What is left to run for each row, from `initial`. Its qubit k is the old `qubits[k]`."""

    circuit: Circuit
    initial: NDArray
    qubits: list[int]


def shares_prefix(circuit: Circuit, measured: tuple[int, ...], n_rows: int) -> bool:
    """Whether `n_rows` repay running the leading gates apart."""
    return circuit.n_qubits >= LEAST_QUBITS and n_rows >= _rows_to_repay(circuit, measured)


@per_circuit
def remainder(circuit: Circuit, measured: tuple[int, ...]) -> Remainder:
    """Run the leading gates. The squared norm of `initial` is the chance of passing them."""
    leading, rest = _split(circuit, measured)
    in_play = [live for *_, live in _sizes(leading + rest, len(leading))]
    n = max(map(len, [*in_play, set(measured).union(*in_play[-1:])]))
    # A gate takes two working copies beside the state.
    require_memory(48 << n, f"Simulating {n} qubits")
    register = Register()
    for gate in leading:
        register.apply(gate)
    qubits = sorted({*register.live, *measured}.union(*(gate.touched for gate in rest))) or [0]
    places = {old: new for new, old in enumerate(qubits)}
    gates = tuple(gate.placed(places) for gate in rest)
    return Remainder(Circuit(len(qubits), gates), register.vector(qubits), qubits)


@per_circuit
def _split(circuit: Circuit, measured: tuple[int, ...]) -> tuple[list[Gate], list[Gate]]:
    gates = [circuit.gates[i] for i in light_cone(circuit, measured)]
    leading = list(takewhile(lambda g: g.angle is None or g.angle.constant is not None, gates))
    return leading, gates[len(leading) :]


@per_circuit
def _rows_to_repay(circuit: Circuit, measured: tuple[int, ...]) -> float:
    leading, rest = _split(circuit, measured)
    gates, n = leading + rest, len(leading)
    if not leading:
        return inf
    whole, shed = list(_sizes(gates, 0)), list(_sizes(gates, n))
    each_whole = _KERNEL_COLUMN * sum(size * columns for size, columns, _ in whole)
    each_rest = _KERNEL_COLUMN * sum(size * columns for size, columns, _ in shed[n:])
    each_rest += _READ_AMPLITUDE * 2.0 ** min(len(shed[-1][2].union(measured)), 500) if rest else 0
    if 2 * each_rest >= each_whole:
        return inf
    once = sum(size * (_NUMPY_AMPLITUDE + _NUMPY_COLUMN * columns) for size, columns, _ in shed[:n])
    return (once + n * (_NUMPY_GATE - _KERNEL_GATE)) / (each_whole - each_rest)


def _sizes(gates: list[Gate], n_shedding: int) -> Iterator[tuple[float, int, set[int]]]:
    """Each gate's amplitudes and columns, and the qubits then in play.

    Post-selected qubits leave during the first `n_shedding` gates.
    """
    live: set[int] = set()
    for i, gate in enumerate(gates):
        live = live.union(gate.touched)
        size = 2.0 ** min(len(live) - len(gate.controls), 500)
        if i < n_shedding and gate.name in KEPT_BITS:
            live = live.difference(gate.qubits)
        yield size, 2 ** len(gate.qubits), live
