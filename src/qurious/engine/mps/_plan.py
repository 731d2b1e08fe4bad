"""Put a circuit's qubits on a line, and cut its gates into slabs.

The first slab is multiplied out with no decomposition, and most shallow circuits need no other.
Each further slab doubles a bond at most, or holds one gate across it, and the state may be
compressed before it.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from math import log2
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Angle, AngleTable, Circuit, per_circuit
from qurious.engine._lowering import lower
from qurious.engine._options import Options
from qurious.engine._ordering import line_up
from qurious.engine._rotations import Rotation, rotations
from qurious.engine.mps._blocks import pair_nanoseconds, shot_nanoseconds
from qurious.engine.mps._chain import Chain
from qurious.engine.mps._columns import Columns, columns
from qurious.engine.mps._stars import gather
from qurious.engine.mps._terms import Step, rank

_MOST_DENSE_QUBITS = 4  # a dense gate on n qubits has 4^(n - 1) terms
FREE_BOND = 32  # up to this size, carrying a bond costs less than compressing it

# Measured nanoseconds for a site with the bond D: once, and for each row times 1, D^2 and D^3.
_PER_SITE, _PER_ROW, _PER_SQUARE, _PER_CUBE = 60_000, 2_000, 25.0, 1.3
_COMPRESSING = 5  # a site takes this many times as long to compress as to read


class Slab(NamedTuple):
    """`growth[k]` is the factor by which it multiplies the bond after site k."""

    operations: list[Step]
    growth: list[int]


@dataclass(frozen=True, eq=False)
class Plan:
    """Qubit q is at the site `sites[q]`."""

    n_weights: int
    n_features: int
    sites: list[int]
    slabs: list[Slab]
    max_bond: int

    @cached_property
    def bond_bits(self) -> NDArray:
        """The base-2 logarithm of the most that each bond can need, after each slab."""
        n = len(self.sites)
        grown = np.log2([slab.growth for slab in self.slabs]).cumsum(axis=0)
        return np.minimum(grown, np.minimum(np.arange(1, n + 1), np.arange(n)[::-1]))

    @cached_property
    def bonds(self) -> NDArray:
        """The bonds held after each slab, if compression finds nothing."""
        kept = 2 ** np.minimum(self.bond_bits[:-1], log2(self.max_bond))
        return np.vstack([np.ones(len(self.sites)), kept]) * [slab.growth for slab in self.slabs]

    @property
    def may_refuse(self) -> bool:
        """Whether a state could turn out to need more than `max_bond`."""
        return bool((self.bond_bits[:-1] > log2(self.max_bond) + 1e-9).any())

    @property
    def final_bonds(self) -> NDArray:
        """The most that each bond of a final state can be."""
        return self.bonds[-1]

    def nanoseconds(self, n_rows: int, n_pairs: int = 0, shots: int = 0) -> float:
        """About how long it takes to make and read the states, and overlap or sample them."""
        squares, cubes = self.bonds**2, self.bonds**3
        each = _PER_SITE + n_rows * (_PER_ROW + _PER_SQUARE * squares + _PER_CUBE * cubes)
        pairs = n_pairs * pair_nanoseconds(self.final_bonds)
        drawing = n_rows * shots * shot_nanoseconds(self.final_bonds)
        return float(each[-1].sum() + drawing + pairs + _COMPRESSING * each[:-1].sum())

    @cached_property
    def operators(self) -> tuple[list[list[Columns]], AngleTable]:
        """Each slab's columns, and the table of the angles that they read."""
        angles: dict[Angle, int] = {}
        built = [columns(s.operations, self.sites, angles, not k) for k, s in enumerate(self.slabs)]
        return built, AngleTable(list(angles), self.n_weights, self.n_features)


def suits(circuit: Circuit, options: Options) -> bool:
    """Whether the circuit is wide enough, and its gates small enough, to be worth planning."""
    sizes = (len(gate.qubits) for gate in circuit.gates)
    return options.is_wide(circuit) and max(sizes, default=0) <= _MOST_DENSE_QUBITS


@per_circuit
def plan(circuit: Circuit, max_bond: int) -> Plan:
    """Return the order of the qubits and the slabs, for a circuit without post-selection."""
    operations, n = _steps(circuit), circuit.n_qubits
    ranks = [rank(operation) for operation in operations]
    crossing = [(op.touched, log2(r)) for op, r in zip(operations, ranks, strict=True) if r > 1]

    def cubes(order: list[int]) -> float:
        sites, steps = np.argsort(order).tolist(), np.zeros(n)
        for qubits, bits in crossing:
            steps[min(sites[q] for q in qubits)] += bits
            steps[max(sites[q] for q in qubits)] -= bits
        return float(np.logaddexp2.reduce(3 * steps.cumsum()))

    orders = line_up((qubits for qubits, _ in crossing), n)
    sites = np.argsort(min(orders, key=cubes) if len(orders) > 1 else orders[0]).tolist()
    if turns := _turns(operations):
        operations = [*gather(turns, sites)]
        ranks = [rank(operation) for operation in operations]
    slabs = _slabs(operations, ranks, sites, min(2 * FREE_BOND, max_bond))
    if len(slabs) > 1:
        slabs = _slabs(operations, ranks, sites, min(FREE_BOND, max_bond))
    return Plan(circuit.n_weights, circuit.n_features, sites, slabs, max_bond)


@per_circuit
def chains(circuit: Circuit, max_bond: int, size: str) -> list[Chain]:
    """Return the circuit as one `Chain` of that size, or none unless its gates join neighbours."""
    return [chain.sized(size, max_bond) for chain in _chains(circuit, max_bond)]


@per_circuit
def _chains(circuit: Circuit, max_bond: int) -> list[Chain]:
    steps, sites = _steps(circuit), plan(circuit, max_bond).sites
    turns = _turns(steps)
    is_local = all(abs(sites[step.wires[0]] - sites[step.wires[-1]]) < 2 for step in turns)
    is_chain = is_local and len(turns) == len(steps) and len(sites) > 1
    return [Chain(turns, sites)] if is_chain else []


@per_circuit
def _steps(circuit: Circuit) -> list[Step]:
    """As rotations where it can be, since cx, rz, cx then doubles a bond only once."""
    for form in rotations(circuit, False):
        return [*form.steps, *(step for wire in form.wires for step in form.closing(wire))]
    return [*lower(circuit, keep_phase=False)]


def _turns(steps: list[Step]) -> list[Rotation]:
    """The steps if they are rotations, which either all are or none is."""
    return [step for step in steps if isinstance(step, Rotation)]


def _slabs(
    operations: list[Step], ranks: list[int], sites: list[int], first_growth: int
) -> list[Slab]:
    """Each operation joins the first slab that has room for it, after those that it must follow."""
    slabs = [Slab([], [1] * len(sites))]
    latest = defaultdict[int, int](int)
    for operation, factor in zip(operations, ranks, strict=True):
        places = [sites[q] for q in operation.touched]
        cuts, k = slice(min(places), max(places)), max(latest[site] for site in places)
        while factor > 1 and factor * max(slabs[k].growth[cuts]) > (
            max(2, factor) if k else first_growth
        ):
            if (k := k + 1) == len(slabs):
                slabs.append(Slab([], [1] * len(sites)))
        slabs[k].operations.append(operation)
        slabs[k].growth[cuts] = [growth * factor for growth in slabs[k].growth[cuts]]
        latest.update(dict.fromkeys(places, k))
    return slabs
