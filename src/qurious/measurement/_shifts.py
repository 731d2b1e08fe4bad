"""Gate frequencies, and the parameter-shift rules that follow from them.

Each gate is shifted alone and the chain rule does the rest, so shared weights are exact, and a
gate whose angle holds many weights costs no more than a gate with one.
"""

from math import pi, sin
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Gate, light_cone, per_circuit, support, template
from qurious.measurement._bases import Basis
from qurious.measurement._estimates import Estimates


class _Shifts(NamedTuple):
    """d f / d angle[k] sums `factors[s]` f(angle[k] + `amounts[s]`) over s with `angles[s]` = k.

    Each angle's shifts stand together, from its entry in `starts`.
    """

    angles: NDArray
    amounts: NDArray
    factors: NDArray
    starts: NDArray


def frequencies(gate: Gate) -> tuple[float, int]:
    """Return (f, n): outcomes vary with this gate's angle at the frequencies 0, f, ... n f."""
    frequency = 2 if gate.name == "hwp" else 1
    # A controlled rotation also has the eigenvalue 0, which adds half the frequency.
    return (frequency / 2, 2) if gate.controls and gate.name != "p" else (frequency, 1)


def n_shifts(basis: Basis) -> int:
    """The circuits that `shift_gradient` needs for each row."""
    return len(_shifts(basis.circuit, basis.diagonals).angles)


def shifted_bindings(basis: Basis, X: NDArray, w: NDArray) -> NDArray:
    """The parameter bindings of the circuit's template for each row's shifts, row after row."""
    shifts = _shifts(basis.circuit, basis.diagonals)
    n = len(shifts.angles)
    bindings = template(basis.circuit).angles.evaluate(X, w).repeat(n, axis=0)
    bindings.reshape(len(X), n, -1)[:, np.arange(n), shifts.angles] += shifts.amounts
    return bindings


def shift_gradient(
    basis: Basis,
    X: NDArray,
    w: NDArray,
    values: NDArray,
    cotangents: NDArray,
    shifted: Estimates,
) -> NDArray:
    """Each row's gradient of cotangents . (joint - values * kept), by the circuit's weights.

    That is the quotient rule, once `cotangents` are divided by the kept weight. The joint and kept
    weights can be shifted, being linear in the state; their ratio cannot. `shifted` was
    measured at `shifted_bindings`.
    """
    _, angles, positions = template(basis.circuit)
    shifts = _shifts(basis.circuit, basis.diagonals)
    n = len(shifts.angles)
    joint, kept = shifted.joint.reshape(len(X), n, -1), shifted.kept.reshape(len(X), n, -1)
    terms = np.einsum("rso,ro->rs", joint - values[:, None] * kept, cotangents) * shifts.factors
    slopes = np.zeros((len(X), len(positions)))
    slopes[:, shifts.angles[shifts.starts]] = np.add.reduceat(terms, shifts.starts, axis=1)
    return angles.pull_back(slopes, X, w)


@per_circuit
def _shifts(circuit: Circuit, diagonals: tuple[str, ...]) -> _Shifts:
    """The shifts of every gate that holds a weight and can change the observables."""
    cone = set(light_cone(circuit, support(diagonals)))
    rows = [
        (k, sign * amount, sign * factor)
        for k, position in enumerate(template(circuit).positions)
        if position in cone
        for amount, factor in _rule(circuit.gates[position])
        for sign in (1, -1)
    ]
    angles, amounts, factors = np.reshape(rows, (-1, 3)).T
    return _Shifts(angles.astype(int), amounts, factors, np.unique(angles, return_index=True)[1])


def _rule(gate: Gate) -> list[tuple[float, float]]:
    """Shifts and their factors: the rule for evenly spaced frequencies, of Wierichs et al."""
    if not (gate.angle and gate.angle.weights):
        return []
    lowest, n = frequencies(gate)
    phases = [(k + 0.5) * pi / n for k in range(n)]
    return [
        (x / lowest, (-1) ** k * lowest / (4 * n * sin(x / 2) ** 2)) for k, x in enumerate(phases)
    ]
