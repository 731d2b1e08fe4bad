"""Contract <psi|O|psi> across a wide, shallow circuit, without ever holding its state.

A few qubits at a time run from start to end, and are then traced out against the observable. A gate
that reaches outside the group leaves a bond: one more wire, with a copy of its control's bit, until
the group at its other end has run. Each wire is a ket and a bra, so k open wires take 4^k
amplitudes, however many qubits there are.
"""

from collections.abc import Hashable, Sequence
from itertools import count, permutations
from math import inf, pi

import numpy as np

from qurious.circuits import Angle, eigenvalues
from qurious.engine._kernels import CONTRACT, FLIP, ROTATE
from qurious.engine._lowering import AXES, Operation

MOST_WIRES = 8  # 4^8 amplitudes in eight lanes take 8 MiB; a ninth wire would leave the cache

# A bond that opens at the gate's end starts as |0> + |1>, and the control later picks its own bit.
_SPREAD = Operation(ROTATE, (0,), factors=((AXES["ry"], Angle.of(pi / 2)),))
_COPY = Operation(FLIP, (1,), ((0, 1),))
# The weights of a closing wire's (ket, bra) = 00, 01, 10, 11.
_ANY_BIT, _SAME_BIT = [1, 1, 1, 1], [2, 0, 0, 0]


def contract(operations: list[Operation], diagonal: str) -> list[Operation] | None:
    """Operations that leave <diagonal> in the first amplitude; None if they need too many wires."""
    order = _order(operations, len(diagonal))
    # A bond that opens before another closes takes one more wire, so the direction matters.
    networks = [
        _sweep(operations, groups, diagonal)
        for way in (order, order[::-1])
        if (groups := _groups(operations, way))
    ]
    fitting = [network for network in networks if network.n_wires <= MOST_WIRES]
    return min(fitting, key=lambda network: network.work).operations if fitting else None


class _Network:
    """Wires by name. An open one in slot s has its ket on qubit 2s and its bra on 2s + 1."""

    def __init__(self) -> None:
        self.operations: list[Operation] = []
        self.n_wires = self.work = 0
        self._slots: dict[Hashable, int] = {}

    def apply(self, operation: Operation, wires: dict[int, Hashable]) -> None:
        """Apply it to the kets, and its conjugate to the bras."""
        kets = {q: 2 * self._slot(wire) for q, wire in wires.items()}
        bras = {q: ket + 1 for q, ket in kets.items()}
        self.operations += [operation.placed(kets), operation.placed(bras).conjugate()]
        self.work += 4 ** len(self._slots)

    def close(self, wire: Hashable, weights: Sequence[float]) -> None:
        ket = 2 * self._slot(wire)
        self.operations.append(Operation(CONTRACT, (ket, ket + 1), matrix=np.array(weights)))
        del self._slots[wire]

    def _slot(self, wire: Hashable) -> int:
        if wire not in self._slots:
            self._slots[wire] = next(s for s in count() if s not in self._slots.values())
            self.n_wires = max(self.n_wires, len(self._slots))
        return self._slots[wire]


def _sweep(operations: list[Operation], groups: list[list[int]], diagonal: str) -> _Network:
    """Qubit q is the wire q, and its bond to operation i the wire (i, q)."""
    network, turns = _Network(), {q: turn for turn, group in enumerate(groups) for q in group}
    for turn, group in enumerate(groups):
        for i, operation in enumerate(operations):
            if not (here := sorted(operation.touched.intersection(group))):
                continue
            if (home := _home(operation, turns)) != turn:
                for q in here:
                    network.apply(_COPY, {0: q, 1: (i, q)})
                    if home < turn:
                        network.close((i, q), _SAME_BIT)
                continue
            bonds = sorted(operation.touched.difference(group))
            for q in (q for q in bonds if turns[q] > turn):
                network.apply(_SPREAD, {0: (i, q)})
            network.apply(operation, {q: q if q in here else (i, q) for q in [*here, *bonds]})
            for q in (q for q in bonds if turns[q] < turn):
                network.close((i, q), _ANY_BIT)
        for q in group:
            network.close(q, np.diag(eigenvalues(diagonal, [q])).ravel().tolist())
    return network


def _home(operation: Operation, turns: dict[int, int]) -> int:
    """When it runs: with its targets or, if it moves none, with the last of its qubits."""
    return max(turns[q] for q in operation.moved or operation.touched)


def _order(operations: list[Operation], n_qubits: int) -> list[int]:
    """Next comes the qubit that leaves the fewest gates half done."""
    links = np.zeros((n_qubits, n_qubits))
    for operation in operations:
        for pair in permutations(operation.touched, 2):
            links[pair] += 1
    order, change = [], links.sum(axis=1)
    for _ in range(n_qubits):
        order.append(q := int(change.argmin()))
        change -= 2 * links[q]
        change[q] = inf
    return order


def _groups(operations: list[Operation], order: list[int]) -> list[list[int]] | None:
    """Cut the order into the groups that take the least work, by dynamic programming."""
    n, turns = len(order), {q: turn for turn, q in enumerate(order)}
    bonds, steps = [0.0] * (n + 1), [1] * n  # across the cut before each qubit; on each qubit
    for operation in operations:
        home = _home(operation, turns)
        for q in operation.touched:
            steps[turns[q]] += 1
            for cut in range(min(home, turns[q]) + 1, max(home, turns[q]) + 1):
                bonds[cut] += inf if q in operation.moved else 1
    best: dict[int, tuple[float, list[list[int]]]] = {0: (0, [])}
    for stop in range(1, n + 1):
        ways = [
            (work + 4**wires * sum(steps[start:stop]), [*groups, order[start:stop]])
            for start, (work, groups) in best.items()
            if (wires := stop - start + max(bonds[start], bonds[stop])) <= MOST_WIRES
        ]
        if ways:
            best[stop] = min(ways)
    return best[n][1] if n in best else None
