"""Choose how to measure: all observables on one state, or each by its own quickest way."""

from qurious.circuits import Circuit, defer, per_circuit, prune, support
from qurious.engine._folding import fold
from qurious.engine._lowering import lower
from qurious.engine._memory import require_qubits
from qurious.engine._program import Program, compile_folded, compile_program

_LEAST_QUBITS = 6
_WORK_PER_CALL = 4_000
_WORK_TO_CHOOSE = 20_000  # below it, compiling the other ways would take longer than they save
_MOST_FOLDED_BYTES = 128 << 20


@per_circuit
def route(circuit: Circuit, diagonals: tuple[str, ...], n_bits: int) -> list[Program]:
    """One program for all the observables, or one for each, for a count of rows `n_bits` long."""
    whole, n_rows = _whole(circuit, diagonals), 1 << n_bits >> 1
    spare = whole.work(n_rows) + _WORK_PER_CALL
    if whole.n_qubits < _LEAST_QUBITS or spare < _WORK_TO_CHOOSE or circuit.post_selects:
        return [whole]
    apart = []
    for diagonal in diagonals:
        ways = [_whole(circuit, (diagonal,)), *_folded(circuit, diagonal)]
        apart.append(min(ways, key=lambda program: program.work(n_rows)))
        spare -= apart[-1].work(n_rows) + _WORK_PER_CALL
        if spare <= 0:
            return [whole]
    return apart


@per_circuit
def _whole(circuit: Circuit, diagonals: tuple[str, ...]) -> Program:
    unitary, keep = defer(circuit)
    require_qubits(unitary.n_qubits)
    strings = [*(d.ljust(len(keep), "I") for d in (*diagonals, "")), keep]
    pruned, qubits = prune(unitary, support(strings))
    *strings, keep = ["".join(string[q] for q in qubits) for string in strings]
    return compile_program(pruned, strings, keep)


@per_circuit
def _folded(circuit: Circuit, diagonal: str) -> list[Program]:
    if _whole(circuit, (diagonal,)).n_qubits < _LEAST_QUBITS:
        return []
    pruned, qubits = prune(circuit, support([diagonal]))
    operations = fold(lower(pruned, keep_phase=False), "".join(diagonal[q] for q in qubits))
    programs = [compile_folded(pruned, operations)] if operations else []
    return [program for program in programs if 8 * program.workspace_size <= _MOST_FOLDED_BYTES]
