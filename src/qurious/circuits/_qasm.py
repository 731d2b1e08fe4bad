"""Circuits in from OpenQASM, through Qiskit's readers."""

import io
import re
from collections.abc import Iterable
from contextlib import redirect_stderr
from typing import Any

from qurious._lazy import import_extra
from qurious.circuits._circuit import Circuit
from qurious.circuits._import import convert
from qurious.errors import InputError

_VERSION_2 = re.compile(r"^\s*OPENQASM\s+2", re.MULTILINE)


def from_qasm(text: str, features: Iterable[str] | None = None) -> Circuit:
    """Convert an OpenQASM 2 or 3 program, by the rules of `from_qiskit`.

    Parameters
    ----------
    text
        The program itself, and not a file's name.
    features
        The names of the inputs that take a row's columns. The default is as for `from_qiskit`.

    Returns
    -------
    Circuit
        The same circuit up to a global phase. A program on physical qubits, such as $5, does not
        state its layout. If it measures them, the qubit that gives bit k is qubit k. Otherwise
        $k is.

    Raises
    ------
    InputError
        If the text cannot be read. The message gives the line at fault.

    Examples
    --------
    >>> from_qasm('OPENQASM 3; include "stdgates.inc"; input float x0; qubit q; ry(x0) q;')
    <Circuit: 1 qubits, 1 gates, 1 features, 0 weights>
    """
    if not isinstance(text, str) or ";" not in text:
        raise InputError(
            f"text must be an OpenQASM program, but it was {text!r:.60}. "
            "For a file, pass Path(name).read_text()."
        )
    text = text.removeprefix("\ufeff")
    if _VERSION_2.search(text):
        import_extra("qiskit", "qiskit")
        version, parse = 2, _parse_version_2
    else:
        import_extra("qiskit_qasm3_import", "qiskit")
        from qurious.circuits._qasm3 import parse_version_3

        version, parse = 3, parse_version_3
    try:
        # The parser prints the line and the cause of a syntax error, and raises without them.
        with redirect_stderr(printed := io.StringIO()):
            circuit = parse(text)
    except Exception as error:  # the parsers and the converter share no base class
        cause = printed.getvalue().strip() or error
        raise InputError(
            f"The text is not OpenQASM {version} that Qiskit can read: {cause}"
        ) from error
    return convert(circuit, features, _measured(circuit) if circuit.layout else None)


def _parse_version_2(text: str) -> Any:
    """Qiskit's extra gates are known, unless the text defines its own under their names."""
    qasm2 = import_extra("qiskit.qasm2", "qiskit")
    own = set(re.findall(r"\bgate\s+(\w+)", re.sub(r"//.*", "", text)))
    return qasm2.loads(
        text,
        include_path=qasm2.LEGACY_INCLUDE_PATH,
        custom_instructions=[g for g in qasm2.LEGACY_CUSTOM_INSTRUCTIONS if g.name not in own],
        custom_classical=qasm2.LEGACY_CUSTOM_CLASSICAL,
    )


def _measured(circuit: Any) -> list[int] | None:
    """The measured qubits, in the order of their bits."""
    pairs = sorted(
        (circuit.find_bit(step.clbits[0]).index, circuit.find_bit(step.qubits[0]).index)
        for step in circuit.data
        if step.name == "measure"
    )
    return list(dict.fromkeys(qubit for _, qubit in pairs)) or None
