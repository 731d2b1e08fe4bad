"""A circuit's outcomes: the probability of each, or shots drawn one by one."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qurious.circuits import Circuit, per_circuit, prune
from qurious.engine import mps
from qurious.engine._choice import NANOSECONDS_PER_WORK, Methods, Simulation, cheapest, sweeps
from qurious.engine._memory import require_memory, row_chunks
from qurious.engine._noisy import Supports, depolarized
from qurious.engine._options import Options
from qurious.engine._prefix import chances_after_prefix, marginal, shares_prefix
from qurious.engine._rotations import rotations
from qurious.engine._run import states

_NO_WEIGHTS = np.empty(0)
# Measured nanoseconds: for an amplitude, in a gate and to read it; and to draw an outcome's count.
_PER_GATE, _PER_AMPLITUDE, _PER_OUTCOME = 0.15, 20, 100


def probabilities(
    circuit: Circuit, qubits: tuple[int, ...], X: NDArray, depolarizing: float = 0.0
) -> NDArray:
    """Return each row's distribution over `qubits` (ascending), for a circuit without weights.

    After each gate, each qubit that it touched is fully mixed with probability `depolarizing`.
    Without that noise the circuit may post-select, and a row then sums to its chance of passing.
    """
    if depolarizing:
        return depolarized(circuit, depolarizing).probabilities(qubits, X)
    if shares_prefix(circuit, qubits, len(X)):
        parts = chances_after_prefix(circuit, qubits, X, _NO_WEIGHTS)
    else:
        parts = _from_zero(circuit, qubits, X)
    result = np.empty((len(X), 2 ** len(qubits)))
    for rows, chances in parts:
        result[rows] = chances
    return result


def work_of_probabilities(circuit: Circuit, qubits: tuple[int, ...], depolarizing: float) -> float:
    """Return the work of finding one row's `probabilities` and drawing from them.

    Raises `TooLargeError` if its state cannot be held.
    """
    held = circuit if depolarizing else _pruned(circuit, qubits)[0]
    n = held.n_qubits
    if depolarizing:
        require_memory(32 << 2 * n, f"The density matrix of {n} noisy qubits")
    else:
        require_memory(32 << n, f"Simulating {n} qubits")
    size, n_gates = (4**n, 6 * len(held.gates)) if depolarizing else (2**n, len(held.gates))
    nanoseconds = size * (_PER_GATE * n_gates + _PER_AMPLITUDE) + _PER_OUTCOME * 2 ** len(qubits)
    return nanoseconds / NANOSECONDS_PER_WORK


def sampling(
    circuit: Circuit,
    supports: Supports,
    n_rows: int,
    shots: int,
    depolarizing: float,
    options: Options,
) -> Simulation:
    """Return the cheapest way to draw shots of a circuit without weights or post-selection.

    Its `run(X, shots, rng)` gives a list of (qubits, bits (n_rows, shots, n_qubits)). That has one
    entry unless the circuit is too wide, and the qubits of each of `supports` are in one entry.
    It serves one job, since the draws must not depend on which methods refused an earlier one.
    """
    chain = partial(_product, as_chain=True)
    methods: Methods = {"sweep": _sweep, "mps chain": chain, "mps": _product}
    return cheapest(methods, (circuit, supports, n_rows, shots, depolarizing, options), options)


def _sweep(
    circuit: Circuit, supports: Supports, n_rows: int, shots: int, depolarizing: float, _: Options
) -> Simulation | None:
    offers = _swept(circuit, supports, depolarizing)
    return Simulation(offers[0].work * n_rows * shots, offers[0].run) if offers else None


@per_circuit
def _swept(circuit: Circuit, supports: Supports, depolarizing: float) -> list[Simulation]:
    if depolarizing:
        offers = [depolarized(circuit, depolarizing).trajectories(supports)]
    else:
        offers = [sweeps().shots(form, supports) for form in rotations(circuit)]
    return [offer for offer in offers if offer]


def _product(
    circuit: Circuit,
    supports: Supports,
    n_rows: int,
    shots: int,
    depolarizing: float,
    options: Options,
    as_chain: bool = False,
) -> Simulation | None:
    qubits = tuple(sorted({q for some in supports for q in some}))
    pruned, present = _pruned(circuit, qubits)
    if depolarizing or not mps.suits(pruned, options):
        return None
    limit, columns = options.max_bond, [present.index(q) for q in qubits]
    if not (plans := mps.chains(pruned, limit, "small") if as_chain else [mps.plan(pruned, limit)]):
        return None
    plan = plans[0]

    def run(X: NDArray, shots: int, rng: Generator) -> list[tuple[tuple[int, ...], NDArray]]:
        return [(qubits, mps.samples(plan, options, X, _NO_WEIGHTS, shots, rng)[:, :, columns])]

    work = plan.nanoseconds(n_rows, shots=shots) / NANOSECONDS_PER_WORK
    return Simulation(work, run, plan.may_refuse)


def _from_zero(
    circuit: Circuit, qubits: tuple[int, ...], X: NDArray
) -> Iterator[tuple[slice, NDArray]]:
    pruned, present = _pruned(circuit, qubits)
    for rows in row_chunks(len(X), 64 << pruned.n_qubits):
        final = states(pruned, X[rows], _NO_WEIGHTS)
        yield rows, marginal(final.real**2 + final.imag**2, present, qubits)


_pruned = per_circuit(prune)
