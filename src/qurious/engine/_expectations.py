"""Expectations and gradients by the cheapest method, for all the observables or for each alone."""

from collections.abc import Iterable
from math import inf

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import (
    Circuit,
    per_circuit,
    polynomial_form,
)
from qurious.engine._choice import Simulation, best, cheapest
from qurious.engine._inversion import runs_in_stages, staged_expectations
from qurious.engine._kernels import GRADIENT, JACOBIAN, VALUES
from qurious.engine._methods import LEAST_QUBITS, METHODS, Request, are_diagonal
from qurious.engine._options import DEFAULTS, Options
from qurious.engine._run import NOTHING
from qurious.errors import TooLargeError

_WORK_PER_CALL = 4_000  # Python's share of a call to the kernel, about 10 microseconds
_WORK_TO_CHOOSE = 16_000  # below it, compiling the alternatives takes longer than they could save
_MANY_QUBITS = 20  # from here, planning for every observable can take longer than a run
_WORK_TO_PLAN_A_GATE = 4_000
_GRADIENT_CALLS = 20  # gradients are for training, where at least so many calls share a plan


def expectations(
    circuit: Circuit,
    observables: tuple[str, ...],
    X: NDArray,
    w: NDArray,
    options: Options = DEFAULTS,
) -> NDArray:
    """Return the observables' values, with a line for each and a column for each row of `X`.

    Runs that post-selection discards count as 0, and one more line has the chance of being kept.
    The observables are diagonal, unless `is_quicker_at_once` has passed them.
    """
    if runs_in_stages(circuit, observables, X, options):
        return staged_expectations(circuit, X)
    if not circuit.is_polynomial:
        form = polynomial_form(circuit)
        return expectations(form.circuit, observables, *form.inputs(X, w), options)
    run = _chosen(circuit, observables, len(X).bit_length(), False, options).run
    return run(VALUES, X, w, NOTHING)[0]


def seconds_of_expectations(
    circuit: Circuit, diagonals: tuple[str, ...], n_rows: int, gradients: bool = False
) -> float:
    """Return roughly how many seconds `expectations` takes, or infinity if it may be refused."""
    try:
        chosen = _chosen(circuit, diagonals, n_rows.bit_length(), gradients, DEFAULTS)
    except TooLargeError:
        return inf
    return chosen.seconds


def gradients(
    circuit: Circuit,
    diagonals: tuple[str, ...],
    X: NDArray,
    w: NDArray,
    cotangents: NDArray | None,
    per_row: bool,
    options: Options = DEFAULTS,
) -> tuple[NDArray, NDArray]:
    """Return `expectations`, and the gradient of the values' sum, weighted by `cotangents`.

    No cotangents means ones. With `per_row`, each row's share of the gradient is kept apart.
    """
    if not circuit.is_polynomial:
        form = polynomial_form(circuit)
        joint, jacobian = gradients(
            form.circuit, diagonals, *form.inputs(X, w), cotangents, True, options
        )
        jacobian = form.pull_back(jacobian, X, w)
        return joint, jacobian if per_row else jacobian.sum(axis=0)
    run = _chosen(circuit, diagonals, len(X).bit_length(), True, options).run
    return run(
        JACOBIAN if per_row else GRADIENT, X, w, NOTHING if cotangents is None else cotangents
    )


def is_quicker_at_once(
    circuit: Circuit,
    observables: tuple[str, ...],
    bases: Iterable[tuple[Circuit, tuple[str, ...]]],
    n_rows: int,
    gradients: bool,
    options: Options,
) -> bool:
    """Whether one simulation of observables with X and Y beats one for each of their `bases`."""

    def offer(each: Circuit, names: tuple[str, ...]) -> Simulation:
        polynomial = each if each.is_polynomial else polynomial_form(each).circuit
        return _chosen(polynomial, names, n_rows.bit_length(), gradients, options)

    if circuit.post_selects:
        return False
    try:
        at_once = offer(circuit, observables)
    except TooLargeError:
        return False
    low_enough = _work_to_split(circuit, Request(observables, n_rows, gradients))
    if at_once.work < max(low_enough, _WORK_PER_CALL * len(observables)) and not at_once.may_refuse:
        return True
    spare = inf if at_once.may_refuse else at_once.work + _WORK_PER_CALL
    try:
        for apart in (offer(*basis) for basis in bases):
            if apart.may_refuse or (spare := spare - apart.work - _WORK_PER_CALL) <= 0:
                return True
    except TooLargeError:
        return True
    return False


def separately(parts: list[Simulation]) -> Simulation:
    """Join the simulations of one observable each, of a circuit without post-selection."""

    def run(task: int, X: NDArray, w: NDArray, cotangents: NDArray) -> tuple[NDArray, NDArray]:
        joint, total = np.ones((len(parts) + 1, len(X))), np.zeros(())
        for o, part in enumerate(parts):
            (value, kept), slopes = part.run(task, X, w, cotangents[:, o : o + 1].copy())
            joint[o], total = value / kept, total + slopes
        return joint, total

    work = sum(part.work + _WORK_PER_CALL for part in parts) - _WORK_PER_CALL
    fallback = sum(max(part.work, part.fallback) for part in parts)
    return Simulation(work, run, any(part.may_refuse for part in parts), fallback)


@per_circuit
def _chosen(
    circuit: Circuit, diagonals: tuple[str, ...], row_bits: int, gradients: bool, options: Options
) -> Simulation:
    """Measure the observables together, or each in its own light cone if that is less work."""
    request = Request(diagonals, 1 << row_bits >> 1, gradients, options)
    is_wide = circuit.n_qubits >= LEAST_QUBITS or options.method == "contraction"
    can_split = len(diagonals) > 1 and is_wide and not circuit.post_selects
    can_split = can_split and are_diagonal(diagonals) and options.method not in ("sweep", "mps")
    low_enough = _work_to_split(circuit, request)
    for_each = max(_WORK_TO_CHOOSE, low_enough / len(diagonals))
    try:
        together = cheapest(METHODS, (circuit, request), options, for_each)
    except TooLargeError:
        if not can_split:
            raise
        together = None
    if together and not (can_split and (together.may_refuse or together.work > low_enough)):
        return together

    def alone(diagonal: str) -> Simulation:
        arguments = circuit, request._replace(observables=(diagonal,))
        return cheapest(METHODS, arguments, options, _WORK_TO_CHOOSE / len(diagonals))

    spare = together.work + _WORK_PER_CALL if together and not together.may_refuse else inf
    try:
        # Planning them all can take far longer than a run, so a typical one is tried first.
        if together and alone(diagonals[len(diagonals) // 2]).work * len(diagonals) > 2 * spare:
            return together
        parts = []
        for diagonal in diagonals:
            parts.append(alone(diagonal))
            spare -= parts[-1].work + _WORK_PER_CALL
            if together and (spare <= 0 or parts[-1].may_refuse):
                return together
    except TooLargeError:
        if not together:
            raise
        return together
    return best([separately(parts), *filter(None, [together])], [])


def _work_to_split(circuit: Circuit, request: Request) -> float:
    """Below this work, a simulation for each observable is not worth planning."""
    if circuit.n_qubits < _MANY_QUBITS or len(request.observables) == 1:
        return _WORK_TO_CHOOSE
    planning = len(request.observables) * len(circuit.gates) * _WORK_TO_PLAN_A_GATE
    return max(_WORK_TO_CHOOSE, planning / (_GRADIENT_CALLS if request.gradients else 1))
