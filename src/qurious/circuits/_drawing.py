"""Text drawings of circuits."""

from collections.abc import Sequence

from qurious.circuits._angles import Angle
from qurious.circuits._gates import Gate

_TERMS_SHOWN = 3  # of an angle; a longer sum is abridged, to keep the columns narrow
_SYMBOLS = {"keep0": "<0|", "keep1": "<1|", "unitary": "U", "sdg": "S†", "tdg": "T†"}


def draw(n_qubits: int, gates: Sequence[Gate], width: int) -> str:
    """One wire a qubit, each gate as far left as it can go, wrapped at `width` characters."""
    names = [f"{f'q{q}':>{len(str(n_qubits - 1)) + 1}}: " for q in range(n_qubits)]
    bands = [names]
    for column in _columns(n_qubits, gates):
        size = max(map(len, column.values())) + 2
        if bands[-1] is not names and len(bands[-1][0]) + size > width:
            bands.append(names)
        bands[-1] = [line + column.get(q, "").center(size, "─") for q, line in enumerate(bands[-1])]
    return "\n\n".join("\n".join(band) for band in bands)


def _columns(n_qubits: int, gates: Sequence[Gate]) -> list[dict[int, str]]:
    columns: list[dict[int, str]] = []
    depth = [0] * n_qubits
    for gate in gates:
        span = range(min(gate.touched), max(gate.touched) + 1)
        position = max(depth[q] for q in span)
        # A column of its own keeps it plain which ends of two-qubit gates belong together.
        while len(span) > 1 and position < len(columns) and columns[position]:
            position += 1
        if position == len(columns):
            columns.append({})
        for q in span:
            columns[position][q], depth[q] = "┼", position + 1
        columns[position] |= {q: "○●"[value] for q, value in gate.controls}
        columns[position] |= dict.fromkeys(gate.qubits, _label(gate))
    return columns


def _label(gate: Gate) -> str:
    if gate.angle:
        terms = gate.angle.terms
        if len(terms) <= _TERMS_SHOWN:
            return f"{gate.name}({gate.angle})"
        return f"{gate.name}({Angle(terms[:2])}+…+{Angle(terms[-1:])})".replace("+-", "-")
    if gate.features:
        return f"{gate.name}(x{gate.features[0]}…x{gate.features[-1]})"
    return _SYMBOLS.get(gate.name, gate.name.upper() if len(gate.name) == 1 else gate.name)
