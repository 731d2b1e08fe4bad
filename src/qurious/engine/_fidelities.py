"""Gram matrices: the squared overlaps of rows' states."""

from functools import partial
from math import inf

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Gate, per_circuit
from qurious.engine import mps
from qurious.engine._choice import NANOSECONDS_PER_WORK, Methods, Simulation, cheapest, sweeps
from qurious.engine._memory import require_memory
from qurious.engine._options import DEFAULTS, Options
from qurious.engine._products import products
from qurious.engine._run import states
from qurious.errors import TooLargeError

# Measured nanoseconds for an amplitude: in a gate on one state, and in the overlap of two.
_PER_GATE, _PER_PAIR = 0.12, 0.07
_ROUNDING = 1e-15  # an imaginary part below this is rounding error


def fidelities(
    circuit: Circuit, A: NDArray, B: NDArray | None, w: NDArray, options: Options = DEFAULTS
) -> NDArray:
    """Return the fidelity of the state of each row of `A` with each of `B`, or of `A` if None."""
    n_states, n_pairs = len(A), len(A) * (len(A) + 1) // 2
    if B is not None:
        n_states, n_pairs = len(A) + len(B), len(A) * len(B)
    require_memory(16 * n_pairs, f"A table of {n_pairs:,} fidelities", "Use fewer rows.")
    return _chosen(circuit, n_states, n_pairs, options).run(A, B, w)


def seconds_of_fidelities(circuit: Circuit, n_rows: int, options: Options = DEFAULTS) -> float:
    """Return the rough seconds for a Gram matrix of `n_rows`, or infinity if it may be refused."""
    try:
        chosen = _chosen(circuit, n_rows, n_rows * (n_rows + 1) // 2, options)
    except TooLargeError:
        return inf
    return chosen.seconds


def state_vector(circuit: Circuit, n_states: int, n_pairs: int, _: Options) -> Simulation:
    """Hold every state, and multiply."""
    n = circuit.n_qubits
    require_memory((32 * n_states) << n, f"Holding {n_states:,} states of {n} qubits")

    def normalised(X: NDArray, w: NDArray) -> NDArray:
        found = states(circuit, X, w)
        if circuit.post_selects:
            found /= np.linalg.norm(found, axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
        # Real states take a third of the arithmetic. One row shows up most that are not.
        is_real = all(abs(some.imag).max(initial=0) < _ROUNDING for some in (found[:1], found))
        return (found.real.copy() if is_real else found)[None]

    def run(A: NDArray, B: NDArray | None, w: NDArray) -> NDArray:
        bras = normalised(A, w)
        return products(bras, bras if B is None else normalised(B, w), squared=True)

    each = _PER_GATE * n_states * len(circuit.gates) + _PER_PAIR * n_pairs
    return Simulation(each * 2**n / NANOSECONDS_PER_WORK, run)


def sweep(circuit: Circuit, _: int, n_pairs: int, options: Options) -> Simulation | None:
    return sweeps().fidelities(circuit, n_pairs) if options.is_wide(circuit) else None


def matrix_product(
    circuit: Circuit, n_states: int, n_pairs: int, options: Options
) -> Simulation | None:
    if circuit.post_selects or not mps.suits(circuit, options):
        return None
    plan = mps.plan(circuit, options.max_bond)
    work = plan.nanoseconds(n_states, n_pairs=n_pairs) / NANOSECONDS_PER_WORK
    return Simulation(work, partial(mps.fidelities, plan, options), plan.may_refuse)


def modest_product(
    circuit: Circuit, n_states: int, n_pairs: int, options: Options
) -> Simulation | None:
    offer = matrix_product(circuit, n_states, n_pairs, options.modest())
    return offer if offer and offer.may_refuse else None


def chain(
    circuit: Circuit, n_states: int, n_pairs: int, options: Options, size: str = "usual"
) -> Simulation | None:
    if circuit.post_selects or not mps.suits(circuit, options):
        return None
    for found in mps.chains(circuit, options.max_bond, size):
        work = found.nanoseconds(n_states, n_pairs) / NANOSECONDS_PER_WORK
        return Simulation(work, partial(mps.fidelities, found, options), found.may_refuse)
    return None


METHODS: Methods = {
    "state_vector": state_vector,
    "sweep": sweep,
    "mps chain": chain,
    "mps large chain": partial(chain, size="large"),
    "mps modest": modest_product,
    "mps": matrix_product,
}


@per_circuit
def _chosen(circuit: Circuit, n_states: int, n_pairs: int, options: Options) -> Simulation:
    return cheapest(METHODS, (_without_ending(circuit), n_states, n_pairs, options), options)


@per_circuit
def _without_ending(circuit: Circuit) -> Circuit:
    """Drop the gates that are the same for every row and can be moved to the end: they cancel."""
    kept, touched, moved = list[Gate](), set[int](), set[int]()
    for gate in reversed(circuit.gates):
        commutes = touched.isdisjoint(gate.moved) and moved.isdisjoint(gate.touched)
        if gate.post_selects or (gate.angle and gate.angle.features) or not commutes:
            kept.append(gate)
            touched.update(gate.touched)
            moved.update(gate.moved)
    return Circuit(circuit.n_qubits, tuple(kept[::-1]))
