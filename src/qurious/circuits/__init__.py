"""Circuits as immutable data, and the ready-made ones."""

from qurious.circuits._angles import Angle, Call, feature, weight
from qurious.circuits._circuit import Circuit, per_circuit
from qurious.circuits._export import MOST_DENSE_QUBITS, to_qasm, to_qiskit
from qurious.circuits._gates import Gate
from qurious.circuits._import import from_qiskit
from qurious.circuits._inversion import Inversion, InversionCircuit, OverlapTest
from qurious.circuits._library import (
    amplitude_encoding,
    angle_encoding,
    heisenberg_encoding,
    layered,
    nevqc,
    qcnn,
    reuploading,
    vqc,
    zz_encoding,
)
from qurious.circuits._loading import expand_loads
from qurious.circuits._observables import (
    Observable,
    Observables,
    PauliSum,
    as_observables,
    count_weights,
    eigenvalues,
    is_qiskit_operator,
    strings_in,
    support,
    trained_coefficients,
)
from qurious.circuits._offsets import InputOffsets
from qurious.circuits._pennylane import from_pennylane, observables_from_pennylane
from qurious.circuits._polynomial import polynomial_form
from qurious.circuits._qasm import from_qasm
from qurious.circuits._rows import QuantumRows
from qurious.circuits._shadows import Shadows
from qurious.circuits._states import States
from qurious.circuits._synthesis import synthesise_loads
from qurious.circuits._tables import AngleTable
from qurious.circuits._transforms import (
    absorb_flips,
    defer,
    entangled_groups,
    light_cone,
    prune,
    template,
)

__all__ = [
    "MOST_DENSE_QUBITS",
    "Angle",
    "AngleTable",
    "Call",
    "Circuit",
    "Gate",
    "InputOffsets",
    "Inversion",
    "InversionCircuit",
    "Observable",
    "Observables",
    "OverlapTest",
    "PauliSum",
    "QuantumRows",
    "Shadows",
    "States",
    "absorb_flips",
    "amplitude_encoding",
    "angle_encoding",
    "as_observables",
    "count_weights",
    "defer",
    "eigenvalues",
    "entangled_groups",
    "expand_loads",
    "feature",
    "from_pennylane",
    "from_qasm",
    "from_qiskit",
    "heisenberg_encoding",
    "is_qiskit_operator",
    "layered",
    "light_cone",
    "nevqc",
    "observables_from_pennylane",
    "per_circuit",
    "polynomial_form",
    "prune",
    "qcnn",
    "reuploading",
    "strings_in",
    "support",
    "synthesise_loads",
    "template",
    "to_qasm",
    "to_qiskit",
    "trained_coefficients",
    "vqc",
    "weight",
    "zz_encoding",
]
