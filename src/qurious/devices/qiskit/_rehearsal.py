"""Simulate a transpiled circuit under the errors that its back end publishes.

The errors are those of Aer's model of a back end. Each gate is followed by depolarising noise and
by its qubits' relaxation while it lasts, which together make up its published error. Each measured
bit may be misread. Idle qubits and crosstalk are not published, and are left out.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import exp, inf, pi, prod, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qurious import engine
from qurious.circuits import Angle, Circuit, Gate, entangled_groups, feature
from qurious.devices._sampling import draw_shots
from qurious.devices.qiskit._errors import published_error
from qurious.devices.qiskit._native import Native
from qurious.engine import Channel, Depolarizing, NoisyCircuit, Relaxation, Supports
from qurious.errors import DeviceError, TooLargeError
from qurious.measurement import Counts

MOST_EXACT_QUBITS = 8  # their density matrix takes a few milliseconds; each more, four times that
_FEWEST_DRAWN_QUBITS = 7  # with fewer, the density matrix is too quick to be worth avoiding
_UNSEEN_BIAS = 0.25  # of the shot noise, which then raises the mean squared error by 6% at most
_UNREAD = -1

# Each native gate as ours, up to a phase: (name, targets, angle, controls), by position.
_Step = tuple[str, tuple[int, ...], Any, tuple[int, ...]]
_GATES: dict[str, Callable[..., list[_Step]]] = {
    "id": lambda: [("rz", (0,), 0, ())],
    "x": lambda: [("x", (0,), None, ())],
    "sx": lambda: [("rx", (0,), pi / 2, ())],
    "rx": lambda t: [("rx", (0,), t, ())],
    "rz": lambda t: [("rz", (0,), t, ())],
    "cx": lambda: [("x", (1,), None, (0,))],
    "cz": lambda: [("z", (1,), None, (0,))],
    "rzz": lambda t: [("rzz", (0, 1), t, ())],
    "ecr": lambda: [
        ("s", (0,), None, ()),
        ("rx", (1,), pi / 2, ()),
        ("x", (1,), None, (0,)),
        ("x", (0,), None, ()),
    ],
}


class CannotRehearseError(DeviceError, TooLargeError):
    """A circuit has an instruction that the rehearsal does not know, or is too entangled."""


class _Group(NamedTuple):
    """Qubits that are independent of all others. Its qubit q gives the bit `names[q]`."""

    noisy: NoisyCircuit
    names: list[int]
    misreads: NDArray
    trajectories: engine.Simulation | None

    def is_drawn(self, shots: int) -> bool:
        """Whether shot by shot is the only way, or is quicker and as good at so few shots."""
        circuit, offer = self.noisy.circuit, self.trajectories
        if offer is None or (n := circuit.n_qubits) > MOST_EXACT_QUBITS:
            return offer is not None
        is_quicker = shots * offer.work < engine.work_of_probabilities(circuit, (0,), 1.0)
        return is_quicker and _relaxed(self.noisy) / n < _UNSEEN_BIAS / sqrt(shots)


class Rehearsal:
    """A circuit that was transpiled for `target`, ready to be run with that target's noise.

    `qubits` are ours that it measures. `supports` are the sets of them whose correlations matter.

    Up to `MOST_EXACT_QUBITS` that gates or supports join can be simulated exactly. More are
    simulated shot by shot, each shot with its own errors, and with relaxation twirled: it shrinks
    X, Y and Z as it should, but does not pull towards |0>. So are fewer, where that is quicker and
    the shot noise hides the difference. A shot keeps the correlations among all the bits that gates
    or supports join. If they are too entangled for that, it keeps only those within each support
    and its neighbourhood.

    `n_qubits` counts the physical qubits in use. `bias` is how far the twirl can move a typical
    qubit's expectations: the chance that it relaxes in the whole circuit. It is 0 for few qubits.

    Raises `CannotRehearseError` for a circuit that it cannot run.
    """

    def __init__(
        self, target: Any, native: Native, qubits: Sequence[int], supports: Supports
    ) -> None:
        whole, measured = _read(target, native)
        places = dict(zip(qubits, reversed(measured), strict=True))
        n = whole.circuit.n_qubits
        names, misreads = np.full(n, _UNREAD), np.zeros((n, 2))
        names[measured[::-1]], misreads[measured[::-1]] = qubits, native.readout_errors
        joint = [{places[q] for q in some} for some in supports]
        self._groups = list[_Group]()
        self.n_qubits, self.bias = 0, 0.0
        for group in map(list, entangled_groups(whole.circuit, joint)):
            if own := [tuple(map(group.index, some)) for some in joint if some <= {*group}]:
                noisy = whole.on(group)
                offer = _trajectories(noisy, tuple(own))
                self._groups.append(_Group(noisy, names[group].tolist(), misreads[group], offer))
                self.n_qubits += len(group)
                if len(group) > MOST_EXACT_QUBITS:
                    self.bias = max(self.bias, _relaxed(noisy) / len(group))

    @property
    def work(self) -> float:
        """The engine's work for one shot, on the qubits that are too many to simulate exactly."""
        wide = (g.trajectories for g in self._groups if len(g.names) > MOST_EXACT_QUBITS)
        return sum(offer.work for offer in wide if offer)

    def run(self, bindings: NDArray, shots: int, rng: Generator) -> Iterator[Counts]:
        """The outcomes of `shots` for each row of a job's parameter `bindings`."""
        for group in self._groups:
            noisy, names, misreads, trajectories = group
            if trajectories and group.is_drawn(shots):
                yield from draw_shots(trajectories.run, names, misreads, bindings, shots, rng)
                continue
            n = len(measured := tuple(q for q, name in enumerate(names) if name != _UNREAD))
            bits = (np.arange(2**n)[:, None] >> np.arange(n)[::-1] & 1).astype(np.uint8)
            reading = np.ones((1, 1))
            for up, down in misreads[list(measured)]:
                reading = np.kron(reading, [[1 - up, up], [down, 1 - down]])
            for rows in engine.row_chunks(len(bindings), 32 << n):
                chances = noisy.probabilities(measured, bindings[rows]) @ reading
                counts = rng.multinomial(shots, chances / chances.sum(axis=1, keepdims=True))
                yield Counts(rows, tuple(names[q] for q in measured), bits, counts)


def _trajectories(noisy: NoisyCircuit, supports: Supports) -> engine.Simulation | None:
    n = noisy.circuit.n_qubits
    offer = noisy.trajectories(supports) if n >= _FEWEST_DRAWN_QUBITS else None
    if offer or n <= MOST_EXACT_QUBITS:
        return offer
    raise CannotRehearseError(
        f"This circuit entangles {noisy.circuit.n_qubits} qubits too deeply to be simulated with "
        "noise. Use fewer layers, or observables on fewer qubits each."
    )


def _relaxed(noisy: NoisyCircuit) -> float:
    channels = (channel for some in noisy.channels for channel in some)
    return sum(1 - channel.population for channel in channels if isinstance(channel, Relaxation))


def _read(target: Any, native: Native) -> tuple[NoisyCircuit, list[int]]:
    """The noisy circuit on the physical qubits, and each classical bit's qubit."""
    gates, channels, measured = list[Gate](), list[list[Channel]](), {}
    circuit = native.circuit
    columns = dict(zip(circuit.parameters, native.columns, strict=True))
    numbers = {qubit: k for k, qubit in enumerate(circuit.qubits)}
    noise = cache(lambda name, on: _noise(target, name, on))
    for step in circuit.data:
        on = tuple([numbers[qubit] for qubit in step.qubits])
        if step.name == "measure":
            measured[circuit.find_bit(step.clbits[0]).index] = on[0]
        elif step.name in _GATES:
            angles = [_angle(value, columns) for value in step.params]
            for name, targets, angle, controls in _GATES[step.name](*angles):
                turn = None if angle is None else Angle.of(angle)
                where = tuple([on[k] for k in targets]), turn, tuple([(on[k], 1) for k in controls])
                gates.append(Gate(name, *where))
                channels.append([])
            channels[-1] = noise(step.name, on)
        elif step.name != "barrier":
            raise CannotRehearseError(f"The rehearsal does not know the instruction {step.name}.")
    noisy = NoisyCircuit(Circuit(circuit.num_qubits, tuple(gates)), channels)
    return noisy, [measured[bit] for bit in sorted(measured)]


def _angle(value: Any, columns: dict[Any, int]) -> Angle | float:
    """A transpiler only shifts, scales and adds angles."""
    if not (parameters := getattr(value, "parameters", None)):
        return float(value)
    try:
        terms = [float(value.gradient(p).real) * feature(columns[p]) for p in parameters]
    except (AttributeError, TypeError) as error:
        raise CannotRehearseError(f"The angle {value} is not linear.") from error
    return Angle.sum([*terms, float(value.bind(dict.fromkeys(parameters, 0)))])


def _noise(target: Any, name: str, qubits: tuple[int, ...]) -> list[Channel]:
    """Depolarising noise makes up the part of a gate's error that relaxation does not explain."""
    error = published_error(target, name, qubits)
    seconds = getattr(name in target and target[name].get(qubits), "duration", None)
    relaxations = [_relaxation(target, q, seconds) for q in qubits] if seconds else []
    size = 2 ** len(qubits)
    process = prod((1 + r.population + 2 * r.coherence) / 4 for r in relaxations)
    fidelity = (size * process + 1) / (size + 1)
    if (rest := min(error, size / (size + 1)) - (1 - fidelity)) <= 0:
        return [*relaxations]
    probability = min(size * rest / (size * fidelity - 1), size**2 / (size**2 - 1))
    return [Depolarizing(qubits, probability), *relaxations]


def _relaxation(target: Any, qubit: int, seconds: float) -> Relaxation:
    properties = target.qubit_properties[qubit] if target.qubit_properties else None
    t1 = getattr(properties, "t1", None) or inf
    t2 = min(getattr(properties, "t2", None) or inf, 2 * t1)
    return Relaxation((qubit,), exp(-seconds / t1), exp(-seconds / t2))
