"""Put a circuit on the physical qubits where the backend's calibration expects the fewest errors.

Qiskit's own choice is good for a few qubits. For tens of them its search gives up early, and often
crosses couplers that do not work at all.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from heapq import nsmallest
from math import log
from typing import Any

from qurious._lazy import import_extra
from qurious.devices.qiskit._errors import published_error, qubits_of

_BEAM = 500  # partial layouts kept; ten times as many gain under 3% on 127 to 156 qubits
_FEW = 4  # kept when a new group of qubits starts, since each then grows in a hundred ways
_MOST_SEARCHED = 8  # qubits; up to here the beam loses next to nothing, so it needs no rival
_DEAD = 0.5  # IBM publishes an error of 1 for a coupler that does not work
_FREE = "rz", "p", "measure"  # one-qubit steps that take no pulse
_WORST = 0.999  # keeps the logarithm of such a coupler's fidelity finite


def on_best_qubits(logical: Any, target: Any, transpile: Callable[[Any, Any], Any]) -> Any:
    """The result of `transpile(changed_target, layout)` with the fewest expected errors.

    The layouts tried are that of a beam search and, unless that has settled a small circuit,
    Qiskit's own. If both cross a dead coupler, the circuit is also routed around those.
    """
    tries, couplers = [], _couplers(target)
    if any(couplers.values()) and (layout := _search(logical, target, couplers)):
        tries.append(transpile(None, layout))
    if not tries or logical.num_qubits > _MOST_SEARCHED:
        tries.insert(0, transpile(None, None))
    if all(max(_errors(native, target), default=0) >= _DEAD for native in tries):
        with suppress(import_extra("qiskit", "qiskit").QiskitError):  # too few qubits stay joined
            tries.append(transpile(_without_dead_couplers(target), None))
    return min(tries, key=lambda native: sum(map(_loss, _errors(native, target))))


def _errors(native: Any, target: Any) -> Iterator[float]:
    for step in native.data:
        yield published_error(target, step.name, qubits_of(native, step))


def _loss(error: float) -> float:
    """Minus the logarithm of a fidelity, which adds up along a circuit."""
    return -log(1 - min(error, _WORST))


def _couplers(target: Any) -> dict[frozenset[int], float]:
    """The loss of the best two-qubit gate on each coupler that works."""
    errors = defaultdict(list)
    for name in target.operation_names:
        for pair in target[name]:
            if pair and len(pair) == 2:
                errors[frozenset(pair)].append(published_error(target, name, pair))
    return {pair: _loss(min(found)) for pair, found in errors.items() if min(found) < _DEAD}


def _search(logical: Any, target: Any, couplers: dict[frozenset[int], float]) -> list[int] | None:
    """A layout that needs no swaps, grown one qubit at a time, or None if none is found."""
    n_gates: dict[int, Counter[int]] = {q: Counter() for q in range(logical.num_qubits)}
    measured, n_turns = set[int](), Counter[int]()
    for step in logical.data:
        qubits = qubits_of(logical, step)
        measured.update(qubits if step.name == "measure" else ())
        n_turns.update(qubits if len(qubits) == 1 and step.name not in _FREE else ())
        for q in qubits:
            n_gates[q].update(set(qubits) - {q})
    losses: list[dict[int, float]] = [{} for _ in range(target.num_qubits)]
    for (a, b), loss in couplers.items():
        losses[a][b] = losses[b][a] = loss
    readout, turn = (
        [_loss(published_error(target, name, (p,))) for p in range(target.num_qubits)]
        for name in ("measure", "sx")
    )

    order: list[int] = []
    # Each partial layout is its loss, a bit mask of the physical qubits taken, and those in order.
    beam: list[tuple[float, int, tuple[int, ...]]] = [(0.0, 0, ())]
    for q in _joined_order(n_gates):
        links = [(i, n_gates[q][other]) for i, other in enumerate(order) if other in n_gates[q]]
        beam = beam if links else beam[:_FEW]
        grown = [
            (
                total
                + readout[p] * (q in measured)
                + turn[p] * n_turns[q]
                + sum([n * losses[p][placed[i]] for i, n in links]),
                taken | 1 << p,
                (*placed, p),
            )
            for total, taken, placed in beam
            for p in (losses[placed[links[0][0]]] if links else range(target.num_qubits))
            if not taken >> p & 1 and all(placed[i] in losses[p] for i, _ in links[1:])
        ]
        beam = nsmallest(_BEAM if n_gates[q] else 1, grown)
        order.append(q)
    return [beam[0][2][order.index(q)] for q in range(len(order))] if beam else None


def _joined_order(neighbours: dict[int, Counter[int]]) -> Iterator[int]:
    """Each qubit after a neighbour where possible, from the ends of chains, and loners last."""
    waiting = sorted(neighbours, key=lambda q: len(neighbours[q]) or len(neighbours))
    reached: set[int] = set()
    while waiting:
        waiting.remove(q := next((q for q in waiting if q in reached), waiting[0]))
        reached.update(neighbours[q])
        yield q


def _without_dead_couplers(target: Any) -> Any:
    living = type(target)(num_qubits=target.num_qubits, dt=target.dt)
    for name in target.operation_names:
        operation, everywhere = target.operation_from_name(name), target[name]
        kept = {q: p for q, p in everywhere.items() if q and len(q) == 1}
        kept |= {
            q: p for q, p in everywhere.items() if q and published_error(target, name, q) < _DEAD
        }
        living.add_instruction(operation, kept or None, name=name)
    return living
