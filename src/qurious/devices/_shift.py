"""Parameter-shift rules.

Each gate is shifted alone and the chain rule does the rest, so shared weights are exact, and a
gate whose angle holds many weights costs no more than a gate with one.
"""

from math import pi, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Gate, light_cone, per_circuit, support, template

_TWO_TERMS = [(pi / 2, 1 / 2)]
# A controlled rotation also has the eigenvalue 0, which adds half the frequency.
_FOUR_TERMS = [(pi / 2, (2 + sqrt(2)) / 8), (3 * pi / 2, (sqrt(2) - 2) / 8)]


class Shifts(NamedTuple):
    """d f / d angle[k] sums `factors[s]` f(angle[k] + `amounts[s]`) over s with `angles[s]` = k.

    Each angle's shifts stand together, from its entry in `starts`.
    """

    angles: NDArray
    amounts: NDArray
    factors: NDArray
    starts: NDArray


@per_circuit
def shifts(circuit: Circuit, diagonals: tuple[str, ...]) -> Shifts:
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
    return Shifts(angles.astype(int), amounts, factors, np.unique(angles, return_index=True)[1])


def _rule(gate: Gate) -> list[tuple[float, float]]:
    if not (gate.angle and gate.angle.weights):
        return []
    rule = _FOUR_TERMS if gate.controls and gate.name != "p" else _TWO_TERMS
    speed = 2 if gate.name == "hwp" else 1
    return [(amount / speed, factor * speed) for amount, factor in rule]
