"""Circuits in from Qiskit and OpenQASM, up to a global phase."""

import ast
import io
import operator
import re
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr
from typing import Any

from qurious._lazy import import_extra
from qurious.circuits._angles import Angle, feature, weight
from qurious.circuits._circuit import Circuit
from qurious.circuits._export import QISKIT_GATES
from qurious.errors import InputError, check_choice

# x3, x[3], or the _x_3_ that Qiskit writes to OpenQASM for the last.
_INDEXED = re.compile(r"_?([xw])[_\[]?(\d+)[_\]]?")
_VERSION_2 = re.compile(r"^\s*OPENQASM\s+2", re.MULTILINE)
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


def from_qiskit(circuit: Any, features: Iterable[Any] | None = None) -> Circuit:
    """Convert a `QuantumCircuit` whose angles are polynomials in its parameters.

    `features` lists the parameters, or their names, that take a row's columns; by default x[i] or
    xi takes column i. Then w[j] or wj is weight j, and the others follow in order of name, with
    numbers compared as numbers. Final measurements are dropped.
    """
    qiskit = import_extra("qiskit", "qiskit")
    if not isinstance(circuit, qiskit.QuantumCircuit):
        raise InputError(f"circuit must be a QuantumCircuit, not a {type(circuit).__name__}.")
    symbols = _symbols([parameter.name for parameter in circuit.parameters], features)
    try:
        plain = qiskit.transpile(circuit, basis_gates=QISKIT_GATES, optimization_level=0)
    except qiskit.QiskitError as error:
        raise InputError(f"The circuit must reduce to standard gates: {error.message}") from error
    result, measured = Circuit(plain.num_qubits), set[int]()
    for step in plain.data:
        qubits = [plain.find_bit(qubit).index for qubit in step.qubits]
        if step.name in ("barrier", "delay"):
            continue
        if step.name == "measure":
            measured.update(qubits)
            for register, _ in plain.find_bit(step.clbits[0]).registers:
                if register.name in ("keep0", "keep1"):
                    result = result.postselect(qubits[0], int(register.name[-1]))
        elif step.name not in QISKIT_GATES or measured.intersection(qubits):
            raise InputError(
                f"The circuit must have only gates and final measurements, but it has {step.name} "
                f"on qubits {qubits}{' after a measurement' * (step.name in QISKIT_GATES)}."
            )
        else:
            angles = [_angle(value, symbols, qiskit.circuit.Parameter) for value in step.params]
            result = getattr(result, step.name)(*qubits, *angles)
    return result


def from_qasm(text: str, features: Iterable[str] | None = None) -> Circuit:
    """Convert OpenQASM 2 or 3 text. Its inputs are bound as by `from_qiskit`."""
    if not isinstance(text, str) or ";" not in text:
        raise InputError(
            f"text must be an OpenQASM program, but it was {text!r:.60}. "
            "For a file, pass Path(name).read_text()."
        )
    text = text.removeprefix("\ufeff")
    if _VERSION_2.search(text):
        version, parse = 2, import_extra("qiskit", "qiskit").QuantumCircuit.from_qasm_str
    else:
        version, parse = 3, import_extra("qiskit_qasm3_import", "qiskit").parse
    try:
        # The parser prints the line and the cause of a syntax error, and raises without them.
        with redirect_stderr(printed := io.StringIO()):
            circuit = parse(text)
    except Exception as error:  # the parsers and the converter share no base class
        cause = printed.getvalue().strip() or error
        raise InputError(
            f"The text is not OpenQASM {version} that Qiskit can read: {cause}"
        ) from error
    return from_qiskit(circuit, features)


def _symbols(names: list[str], features: Iterable[Any] | None) -> dict[str, Angle]:
    symbols: dict[str, Angle] = {}
    for column, chosen in enumerate(() if features is None else features):
        check_choice("A feature", name := getattr(chosen, "name", chosen), names)
        symbols[name] = feature(column)
    for name in names:
        match = _INDEXED.fullmatch(name)
        if match and name not in symbols and (match[1] == "w" or features is None):
            symbols[name] = (weight if match[1] == "w" else feature)(int(match[2]))
    if len(set(symbols.values())) < len(symbols):
        raise InputError(f"Two of these parameters name the same index: {', '.join(symbols)}.")
    first = max((j + 1 for symbol in symbols.values() for j in symbol.weights), default=0)
    others = sorted(set(names) - symbols.keys(), key=_natural)
    return symbols | {name: weight(j) for j, name in enumerate(others, start=first)}


def _natural(name: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


def _angle(value: Any, symbols: dict[str, Angle], parameter: Any) -> Angle | float:
    """Qiskit offers an expression's tree only through SymPy, so read its printed form."""
    if not getattr(value, "parameters", None):
        return float(value)
    renamed = {p: parameter(f"symbol_{i}_") for i, p in enumerate(value.parameters)}
    known = {new.name: symbols[old.name] for old, new in renamed.items()}

    def read(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number):
                return number
            case ast.Name(id=name) if name in known:
                return known[name]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -read(operand)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](read(left), read(right))
        raise TypeError

    try:
        return read(ast.parse(str(value.subs(renamed)), mode="eval").body)
    except (InputError, SyntaxError, TypeError):
        raise InputError(f"An angle must be a polynomial, but one was {value}.") from None
