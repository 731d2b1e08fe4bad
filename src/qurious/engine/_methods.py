"""The methods that simulate expectations and their gradients.

A method prunes the circuit to the light cone of the observables, and offers a `Simulation` with
its cost. It returns None for a request that does not suit it, and raises `TooLargeError` if what it
would hold cannot fit in memory. To add one, write such a function and list it in `METHODS`.
A simulation's `run(task, X, w, cotangents)` answers as `run_program` does.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import (
    Circuit,
    Gate,
    absorb_flips,
    defer,
    per_circuit,
    prune,
    support,
)
from qurious.engine import mps
from qurious.engine._choice import NANOSECONDS_PER_WORK, Methods, Simulation, sweeps
from qurious.engine._contraction import contract
from qurious.engine._kernels import GRADIENT, VALUES
from qurious.engine._lowering import lower
from qurious.engine._memory import require_memory
from qurious.engine._options import DEFAULTS, Options
from qurious.engine._prefix import measure_after_prefix, shares_prefix, work_after_prefix
from qurious.engine._program import TILE_QUBITS, Program, compile_contracted, compile_program
from qurious.engine._run import NOTHING, run_program

LEAST_QUBITS = 6  # a smaller state is quicker whole than split up or contracted
_FEW_ROWS = 4  # fewer leave most of the lanes empty
_MOST_WHOLE_QUBITS, _BEYOND_CACHE = 14, 1.5  # a state larger than a tile takes that much longer
_MOST_QUBITS_TO_COMPILE = 22  # for an offer; more take long to compile, so their work is estimated
_WORK_PER_AMPLITUDE = 0.02  # and gate, in that estimate
_MPS_GRADIENT = 5  # times as long as its values, beside the three times that other methods take
_ROUNDING_ERROR = 1e-12
_LEAST_KEPT = np.finfo(float).tiny
_MOST_CONTRACTION_BYTES = 128 << 20  # its record of closed wires must stay near the cache


class Request(NamedTuple):
    """Observables, roughly how many rows, and whether gradients are wanted too."""

    observables: tuple[str, ...]
    n_rows: int
    gradients: bool
    options: Options = DEFAULTS


def state_vector(circuit: Circuit, request: Request) -> Simulation | None:
    """Evolve each row's state. Leading gates that no row changes run once, where that pays."""
    diagonals, n_rows, gradients, _ = request
    if not are_diagonal(diagonals):
        return _in_one_tile(circuit, diagonals, n_rows)
    measured = tuple(sorted(support(diagonals)))
    if not gradients and shares_prefix(circuit, measured, n_rows):
        run = partial(measure_after_prefix, circuit, diagonals, measured)
        return Simulation(work_after_prefix(circuit, measured, n_rows), _values_only(run))
    n_qubits = (pruned := _pruned(circuit, diagonals)[0]).n_qubits
    require_memory((32 if gradients else 16) << n_qubits, f"Simulating {n_qubits} qubits")
    if n_qubits <= _MOST_QUBITS_TO_COMPILE:
        return _on_kernel(_state_program(circuit, diagonals, n_rows < _FEW_ROWS), n_rows)
    work = n_rows * (len(pruned.gates) + len(diagonals)) * 2**n_qubits * _WORK_PER_AMPLITUDE
    return Simulation(work, lambda *task: run_program(_state_program(circuit, diagonals), *task))


def _in_one_tile(circuit: Circuit, observables: tuple[str, ...], n_rows: int) -> Simulation | None:
    """X and Y join amplitudes from all over the state, so it must be held whole."""
    n_qubits = _pruned(circuit, observables)[0].n_qubits
    if n_qubits > _MOST_WHOLE_QUBITS or circuit.post_selects:
        return None
    offer = _on_kernel(_state_program(circuit, observables), n_rows)
    return offer._replace(work=offer.work * (_BEYOND_CACHE if n_qubits > TILE_QUBITS + 1 else 1))


def contraction(circuit: Circuit, request: Request) -> Simulation | None:
    """Contract one observable across a wide, shallow circuit, without holding its state."""
    if len(request.observables) > 1 or circuit.post_selects or not are_diagonal(request[0]):
        return None
    programs = _contracted_programs(circuit, request.observables)
    return _on_kernel(programs[0], request.n_rows) if programs else None


def sweep(circuit: Circuit, request: Request) -> Simulation | None:
    """Carry the density matrix of a few qubits across a shallow circuit. It gives values only."""
    observables, n_rows, gradients, options = request
    pruned, strings, _ = _pruned(circuit, observables)
    if gradients or circuit.post_selects or not options.is_wide(pruned):
        return None
    if not (offer := sweeps().expectations(pruned, tuple(strings[:-1]), n_rows)):
        return None
    return offer._replace(
        run=_values_only(lambda X, w: np.vstack([offer.run(X, w), np.ones(len(X))]))
    )


def matrix_product(circuit: Circuit, request: Request) -> Simulation | None:
    """Hold each row's state as a matrix product, whose size depends on its entanglement."""
    observables, n_rows, gradients, options = request
    pruned, strings, keep = _pruned(circuit, observables)
    if not mps.suits(pruned, options):
        return None
    words = tuple(_where_kept(string, keep) for string in strings)
    plan = mps.plan(pruned, options.max_bond)
    if circuit.post_selects:  # dividing by the chance of being kept magnifies any error
        options = options._replace(tolerance=_ROUNDING_ERROR)

    def run(task: int, X: NDArray, w: NDArray, cotangents: NDArray) -> tuple[NDArray, NDArray]:
        errors, report = list[float](), options.on_truncation
        own = options._replace(on_truncation=errors.append) if report else options
        if task == VALUES:
            joint, slopes = mps.expectations(plan, own, words, X, w), NOTHING
        else:
            factors = cotangents if len(cotangents) else np.ones((len(X), len(observables)))
            joint, slopes = mps.gradients(plan, own, words, X, w, factors)
        if report and errors:  # post-selection keeps a part of the state, which may hold all error
            report(min(2.0, max(errors) / np.sqrt(joint[-1].min().clip(min=_LEAST_KEPT))))
        return joint, slopes.sum(axis=0) if task == GRADIENT else slopes

    work = plan.nanoseconds(n_rows) * (_MPS_GRADIENT if gradients else 1) / NANOSECONDS_PER_WORK
    return Simulation(work, run, plan.may_refuse)


def modest_product(circuit: Circuit, request: Request) -> Simulation | None:
    """A matrix product state with small bonds, if a deep circuit turns out to need no more."""
    offer = matrix_product(circuit, request._replace(options=request.options.modest()))
    return offer if offer and offer.may_refuse else None


def chain(circuit: Circuit, request: Request, size: str = "usual") -> Simulation | None:
    """Matrix product states from a compiled kernel, if a chain turns out to be weakly entangled."""
    observables, n_rows, gradients, options = request
    pruned, strings, _ = _pruned(circuit, observables)
    if gradients or circuit.post_selects or not mps.suits(pruned, options):
        return None
    for found in mps.chains(pruned, options.max_bond, size):
        run = _values_only(partial(mps.expectations, found, options, tuple(strings)))
        work = found.nanoseconds(n_rows) / NANOSECONDS_PER_WORK
        return Simulation(work, run, found.may_refuse)
    return None


METHODS: Methods = {
    "state_vector": state_vector,
    "contraction": contraction,
    "sweep": sweep,
    "mps chain": chain,
    "mps large chain": partial(chain, size="large"),
    "mps modest": modest_product,
    "mps": matrix_product,
}


def are_diagonal(observables: tuple[str, ...]) -> bool:
    return not any("X" in name or "Y" in name for name in observables)


def _where_kept(diagonal: str, keep: str) -> str:
    """The product of an observable and the projector `keep`, in the letters of `mps.LETTERS`."""
    if not keep.strip("I"):
        return diagonal
    products = {"Z0": "0", "Z1": "-", "00": "0", "11": "1", "01": "N", "10": "N"}
    pairs = zip(diagonal, keep, strict=True)
    return "".join(a if b == "I" else products.get(a + b, b) for a, b in pairs)


def _values_only(run: Callable[[NDArray, NDArray], NDArray]) -> Callable[..., object]:
    return lambda task, X, w, cotangents: (run(X, w), NOTHING)


def _on_kernel(program: Program, n_rows: int) -> Simulation:
    return Simulation(program.work(n_rows), partial(run_program, program))


@per_circuit
def _pruned(circuit: Circuit, diagonals: tuple[str, ...]) -> tuple[Circuit, list[str], str]:
    """The light cone and, on its qubits, the observables, the identity and what is kept."""
    unitary, keep = defer(circuit)
    strings = [*(d.ljust(len(keep), "I") for d in (*diagonals, "")), keep]
    # A gate that commutes with Z can change X and Y, as it would before a change of basis.
    askew = {q for name in diagonals for q in range(len(name)) if name[q] in "XY"}
    turned = unitary.gates + tuple(Gate("h", (q,)) for q in askew)
    pruned, qubits = prune(Circuit(len(keep), turned), support(strings))
    pruned = Circuit(len(qubits), pruned.gates[: len(pruned.gates) - len(askew)])
    *strings, keep = ["".join(string[q] for q in qubits) for string in strings]
    return pruned, strings, keep


@per_circuit
def _state_program(circuit: Circuit, diagonals: tuple[str, ...], few_rows: bool = False) -> Program:
    pruned, strings, keep = _pruned(circuit, diagonals)
    if are_diagonal(diagonals):
        pruned, (*strings, keep) = absorb_flips(pruned, [*strings, keep])
    return compile_program(pruned, strings, keep, few_rows=few_rows)


@per_circuit
def _contracted_programs(circuit: Circuit, diagonals: tuple[str, ...]) -> list[Program]:
    """One program, or none if the circuit is too narrow or too deep."""
    pruned, (diagonal, _), _ = _pruned(circuit, diagonals)
    shorter, absorbed = absorb_flips(pruned, [diagonal])
    if len(shorter.gates) < len(pruned.gates):
        pruned, (diagonal, _), _ = _pruned(shorter, tuple(absorbed))
    if pruned.n_qubits < LEAST_QUBITS:
        return []
    operations = contract(lower(pruned, keep_phase=False), diagonal)
    programs = [compile_contracted(pruned, operations)] if operations else []
    return [p for p in programs if 8 * p.workspace_size <= _MOST_CONTRACTION_BYTES]
