"""Circuits in from PennyLane, up to a global phase."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from inspect import signature
from itertools import combinations, count, product
from math import prod
from typing import Any

import numpy as np

from qurious._lazy import import_extra
from qurious.circuits._angles import Angle, feature, weight
from qurious.circuits._circuit import Circuit
from qurious.circuits._export import MOST_DENSE_QUBITS
from qurious.circuits._gates import Gate
from qurious.circuits._observables import PauliSum
from qurious.circuits._tracer import Tracer, Tracers
from qurious.errors import InputError, check_choice, check_index

Shapes = Mapping[str, int | Sequence[int]]
Places = dict[Hashable, int]

_GATES = {
    "Hadamard": "h",
    "PauliX": "x",
    "PauliY": "y",
    "PauliZ": "z",
    "S": "s",
    "T": "t",
    "RX": "rx",
    "RY": "ry",
    "RZ": "rz",
    "PhaseShift": "p",
    "SWAP": "swap",
    "IsingZZ": "rzz",
}
_MOST_PROBABILITY_WIRES = 12  # each outcome becomes an observable of its own


def from_pennylane(
    function: Callable, n_features: int = 0, weight_shapes: Shapes | None = None, **arguments: Any
) -> Circuit:
    """Convert a PennyLane circuit, with its inputs and weights still free.

    Parameters
    ----------
    function
        A QNode, a quantum function, or the class of a template.
    n_features
        The length of the row that is given to the first argument which is not a weight.
    weight_shapes
        The names and shapes of the trainable arguments, as for PennyLane's `TorchLayer`. They
        become the weights in that order, each flattened row by row.
    **arguments
        Passed on as they are, as a template's `wires` must be.

    Returns
    -------
    Circuit
        The same circuit up to a global phase. Qubit k is the k-th wire of a QNode's device. Where
        none are listed it is wire k or, if the labels are not numbers, the k-th wire used.

    Raises
    ------
    InputError
        If the function compares an input or a weight, as `BasisEmbedding` does, or calls PyTorch.
        Also for noise, resets, gates that depend on a measurement, and `qml.evolve` of terms that
        do not commute: `TrotterProduct` says how to expand that.

    Notes
    -----
    The function runs once, on symbols, which allow arithmetic and the functions that `Angle` has.
    Each gate is expanded by PennyLane's own decomposition, after the QNode's transforms.
    `qml.measure(wire, postselect=...)` becomes post-selection. `AmplitudeEmbedding` and `StatePrep`
    take columns of the row as they are, and the row is always normalised.

    Examples
    --------
    >>> import pennylane as qml
    >>> from_pennylane(qml.AngleEmbedding, n_features=3, wires=range(3))
    <Circuit: 3 qubits, 3 gates, 3 features, 0 weights>
    """
    tape, places = _trace(function, n_features, weight_shapes or {}, arguments)
    qml, gates = import_extra("pennylane", "pennylane"), list[Gate]()
    with qml.QueuingManager.stop_recording():
        for operation in tape.operations:
            with _explained(f"{operation.name} could not be expanded"):
                added = list(_gates(qml, operation, places))
            loaded = {q for gate in added if gate.name == "load" for q in gate.qubits}
            if loaded and any(loaded.intersection(gate.touched) for gate in gates):
                raise InputError(f"{operation.name} must come before any other gate on its wires.")
            gates += added
    return Circuit(len(places), tuple(gates))


def observables_from_pennylane(
    function: Callable, n_features: int = 0, weight_shapes: Shapes | None = None, **arguments: Any
) -> list[str | PauliSum]:
    """Convert what a PennyLane function measures, for the circuit that `from_pennylane` gives.

    Parameters
    ----------
    function, n_features, weight_shapes, **arguments
        The same as were given to `from_pennylane`.

    Returns
    -------
    list
        One observable for each `expval`, and a projector for each outcome of `probs`, in
        PennyLane's order. Coefficients may be weights.

    Raises
    ------
    InputError
        For other measurements, which are not expectation values.

    Examples
    --------
    >>> import pennylane as qml
    >>> observables_from_pennylane(lambda: qml.expval(qml.Z(0) @ qml.X(1)))
    ['ZX']
    """
    tape, places = _trace(function, n_features, weight_shapes or {}, arguments)
    qml = import_extra("pennylane", "pennylane")
    # With no wires named, PennyLane reads those of the device, or else only those in use.
    every = getattr(getattr(function, "device", None), "wires", None) or tape.wires
    every = list(places if len(every) == len(places) else every)
    with qml.QueuingManager.stop_recording(), _explained("A measurement could not be expanded"):
        return [one for m in tape.measurements for one in _observables(qml, m, places, every)]


@contextmanager
def _explained(what: str, advice: str = "") -> Iterator[None]:
    """Turn the errors of code that expected numbers, and was given symbols, into ours."""
    undefined = import_extra("pennylane", "pennylane").operation.DecompositionUndefinedError
    try:
        yield
    except InputError:
        raise
    except (AttributeError, IndexError, TypeError, ValueError, undefined) as error:
        raise InputError(f"{what}: {str(error).rstrip('.')}.{advice}") from error


def _trace(
    function: Any, n_features: int, weight_shapes: Shapes, arguments: dict[str, Any]
) -> tuple[Any, Places]:
    """The tape that the function writes when given symbols, and each wire's qubit."""
    qml = import_extra("pennylane", "pennylane")
    for kind in Tracer, Tracers:
        import_extra("autoray", "pennylane").register_backend(kind, "numpy")
    is_qnode = isinstance(function, qml.QNode)
    if not callable(function):
        raise InputError(
            "function must be a QNode, a quantum function or the class of a template, "
            f"but it was {function!r:.60}."
        )
    names, weights = list(signature(function.func if is_qnode else function).parameters), count()
    given = dict(arguments)
    for name, shape in weight_shapes.items():
        check_choice("A key of weight_shapes", name, names)
        # TorchLayer reads a shape of 0 or 1 as a scalar.
        sizes = tuple(shape) if isinstance(shape, Sequence) else (shape,) * (shape > 1)
        given[name] = _symbols([weight(next(weights)) for _ in range(prod(sizes))], sizes)
    if check_index("n_features", n_features):
        if not (free := [name for name in names if name not in given]):
            raise InputError("n_features was given, but no argument is left to take the row.")
        given[free[0]] = _symbols(list(map(feature, range(n_features))), (n_features,))
    advice = (
        " Check n_features and weight_shapes. On inputs and weights it may use arithmetic and "
        "NumPy's or qml.math's functions, but not PyTorch's, and it may not compare them."
    )
    with _explained("The function could not be run on symbols", advice):
        if is_qnode:
            tape = qml.workflow.construct_tape(function, level="user")(**given)
        else:
            tape = qml.tape.make_qscript(function)(**given)
    wires = list((function.device.wires if is_qnode else None) or ())
    used = [*qml.wires.Wires(arguments.get("wires", ())), *tape.wires]
    if not wires and all(isinstance(wire, int | np.integer) and wire >= 0 for wire in used):
        wires = list(range(max(used, default=0) + 1))
    return tape, {wire: q for q, wire in enumerate(dict.fromkeys([*wires, *used]))}


def _symbols(angles: list[Angle], shape: tuple[int, ...]) -> Any:
    return np.array([Tracer(angle) for angle in angles], object).view(Tracers).reshape(shape)[()]


def _gates(
    qml: Any, operation: Any, places: Places, controls: tuple[tuple[int, int], ...] = ()
) -> Iterator[Gate]:
    """The operation where each control has its value. Its class says what it is, not its name."""
    kind, qubits = type(operation), tuple(places[wire] for wire in operation.wires)
    if kind in (qml.Barrier, qml.Identity, qml.Snapshot, qml.WireCut):
        return
    if kind.__name__ in _GATES and kind is getattr(qml, kind.__name__):
        yield Gate(
            _GATES[kind.__name__], qubits, _angle(operation) if operation.data else None, controls
        )
    elif kind is qml.MultiRZ and len(qubits) == 2:
        yield Gate("rzz", qubits, _angle(operation), controls)
    elif kind is qml.GlobalPhase:
        if controls:
            *others, (qubit, value) = controls
            flips = [Gate("x", (qubit,))] * (1 - value)
            yield from [*flips, Gate("p", (qubit,), -_angle(operation), tuple(others)), *flips]
    elif isinstance(operation, qml.ops.Controlled):
        more = zip(operation.control_wires, operation.control_values, strict=True)
        controls += tuple((places[wire], int(value)) for wire, value in more)
        yield from _gates(qml, operation.base, places, controls)
    elif isinstance(operation, qml.ops.Adjoint):
        forward = list(_gates(qml, operation.base, places, controls))
        yield from (gate.inverse() for gate in reversed(forward))
    elif isinstance(operation, qml.StatePrep | qml.MottonenStatePreparation) and _is_free(
        operation
    ):
        yield Gate("load", qubits, controls=controls, features=_columns(operation))
    elif getattr(operation, "postselect", None) is not None and not operation.reset:
        yield Gate(f"keep{operation.postselect}", qubits)
    elif operation.has_decomposition and not (kind is qml.QubitUnitary and _is_dense(operation)):
        for part in operation.decomposition():
            yield from _gates(qml, part, places, controls)
    elif isinstance(operation, qml.ops.Exp) and _commute(terms := operation.base.pauli_rep):
        for word, coefficient in terms.items():
            turn = 2j * Tracer.of(_plain(operation.coeff)) * Tracer.of(_plain(coefficient))
            letters = "".join(word.get(wire, "I") for wire in operation.wires)
            rotation = qml.PauliRot(np.asarray(turn), letters, operation.wires)
            yield from _gates(qml, rotation, places, controls)
    elif _is_dense(operation):
        dense = Circuit(len(places)).unitary(qubits, operation.matrix())
        yield replace(dense.gates[0], controls=controls)
    else:
        raise InputError(
            "The function must have only gates, post-selection and final measurements, but it has "
            f"{operation.name} on the wires {list(operation.wires)}, which PennyLane cannot expand "
            "into gates."
        )


def _commute(words: Any) -> bool:
    """Whether it is a sum of Pauli words that all commute."""
    return bool(words) and all(a.commutes_with(b) for a, b in combinations(words, 2))


def _angle(operation: Any) -> Angle:
    if np.size(value := _plain(operation.data[0])) != 1:
        raise InputError(
            f"{operation.name} must be given one angle, but was given an array. The function is "
            "run on one row, so index it as inputs[i] or inputs[..., i]."
        )
    return Tracer.of(value).angle()


def _plain(value: Any) -> Any:
    """A constant may be a tensor of any framework."""
    return import_extra("pennylane", "pennylane").math.toarray(value)


def _is_free(operation: Any) -> bool:
    return any(np.asarray(_plain(value)).dtype == object for value in operation.data)


def _is_dense(operation: Any) -> bool:
    small = len(operation.wires) <= MOST_DENSE_QUBITS
    return small and operation.has_matrix and not _is_free(operation)


def _columns(preparation: Any) -> tuple[int, ...]:
    """The features that are its amplitudes, up to a common factor, before any zeros."""
    entries = [Tracer.of(entry).angle().terms for entry in np.ravel(preparation.data[0])]
    while not entries[-1]:
        entries.pop()
    columns, common = [], set()
    for terms in entries:
        match terms:
            case [(coefficient, (), (int() as column, *others))]:
                columns.append(column)
                common.add((coefficient, *others))
    if len(columns) < len(entries) or len(common) > 1:
        raise InputError(
            f"{preparation.name} must be given columns of the row as they are, padded with zeros. "
            "Transform the rows beforehand."
        )
    return tuple(columns)


def _observables(
    qml: Any, measurement: Any, places: Places, every: list[Hashable]
) -> Iterator[str | PauliSum]:
    def string(letters: Mapping[Hashable, str]) -> str:
        return "".join(letters.get(wire, "I") for wire in places)

    wires, observable = list(measurement.wires) or every, measurement.obs
    if isinstance(measurement, qml.measurements.ProbabilityMP) and observable is None:
        if len(wires) > _MOST_PROBABILITY_WIRES:
            raise InputError(f"probs may read at most {_MOST_PROBABILITY_WIRES} wires.")
        for bits in product("01", repeat=len(wires)):
            yield string(dict(zip(wires, bits, strict=True)))
        return
    if not isinstance(measurement, qml.measurements.ExpectationMP) or observable is None:
        raise InputError(f"Only expval and probs of wires can be imported, not {measurement}.")
    if isinstance(observable, qml.Projector) and len(bits := observable.data[0]) == len(wires):
        yield string({wire: str(int(bit)) for wire, bit in zip(wires, bits, strict=True)})
        return
    paulis = observable.pauli_rep or qml.pauli_decompose(
        observable.matrix(), wire_order=observable.wires, pauli=True
    )
    terms = {string(word): Tracer.of(_plain(c)).angle() for word, c in paulis.items()}
    yield next(iter(terms)) if list(terms.values()) == [Angle.of(1)] else PauliSum.of(terms)
