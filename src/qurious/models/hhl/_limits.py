"""Refuse a training set whose circuits would not fit, before building any."""

from qurious.engine import require_memory
from qurious.errors import TooLargeError
from qurious.models.hhl._parts import BLOCK_QUBITS, qubits_for

MOST_CLASSES = 64  # already 2,016 circuits for each prediction
_GATE_BYTES = 2000  # what Python holds for a gate, besides its matrix
_FEWER_ROWS = (
    "Train on fewer rows, and let active learning choose them: "
    "ActiveLearner(HHLClassifier()), or `qurious learn DATA --model hhl`."
)


def check_classes(n_classes: int) -> None:
    if n_classes > MOST_CLASSES:
        raise TooLargeError(
            f"y must have {MOST_CLASSES} classes at most, since each pair of them has a circuit, "
            f"but it had {n_classes:,}. KernelClassifier takes more."
        )


def check_memory(sizes: list[int], n_features: int, clocks: list[int], memory_gib: float) -> None:
    """`sizes` and `clocks` are the rows and the clock qubits of each pair of classes."""
    if not sizes:
        return
    needs = [_bytes(n, n_features, m) for n, m in zip(sizes, clocks, strict=True)]
    total = sum(held for held, _ in needs) + max(working for _, working in needs)
    what = (
        f"Solving by circuit, with {max(sizes):,} rows in a pair of classes, "
        f"{n_features:,} features and {max(clocks)} clock qubits,"
    )
    if total > memory_gib * 2**30:
        raise TooLargeError(
            f"{what} needs {total / 2**30:,.2f} GiB of memory, but memory_gib is {memory_gib:g}. "
            + _FEWER_ROWS
        )
    require_memory(total, what, _FEWER_ROWS)


def check_density(sizes: list[int], n_features: int, clocks: list[int], memory_gib: float) -> None:
    """Depolarising noise is simulated on a density matrix, which squares the size."""
    widths = (m + qubits_for(n + 1) for n, m in zip(sizes, clocks, strict=True))
    n_qubits = max(widths, default=0) + qubits_for(n_features + 1) + 2
    if sizes and (need := 32 << 2 * n_qubits) >= memory_gib * 2**30:
        raise TooLargeError(
            f"With depolarizing noise, this circuit of {n_qubits} qubits needs a density matrix of "
            f"{need / 2**30:,.2f} GiB, but memory_gib is {memory_gib:g}. Use readout_error alone, "
            "or fewer rows, features or n_clock_qubits."
        )


def _bytes(n_rows: int, n_features: int, n_clock_qubits: int) -> tuple[int, int]:
    """What one circuit holds, and what more it takes to build and simulate it."""
    index, data = qubits_for(n_rows + 1), qubits_for(n_features + 1)
    exponential, block = 16 << 2 * index, min(data, BLOCK_QUBITS)
    oracle = n_rows * -(-(n_features + 1) // 2**block) * ((16 << 2 * block) + 2 * _GATE_BYTES)
    held = 2 * n_clock_qubits * exponential + oracle + (_GATE_BYTES << n_clock_qubits)
    return held, 4 * exponential + (48 << index + max(n_clock_qubits + 2, data + 1))
