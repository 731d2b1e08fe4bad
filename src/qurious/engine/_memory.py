"""Refuse what cannot fit, and cut the rest into chunks."""

from decimal import Decimal

from qurious.errors import TooLargeError

CHUNK_BYTES = 32 << 20  # too little to need a check, and enough to make Python's overhead small
_UNITS = ["MiB", "GiB", "TiB", "PiB", "EiB"]


def require_memory(n_bytes: int, what: str, advice: str = "Use fewer qubits.") -> int:
    """Raise `TooLargeError` unless `n_bytes` are free. Return how many times they fit, at least."""
    if n_bytes <= CHUNK_BYTES:
        return 1 << 16
    import psutil

    free = psutil.virtual_memory().available
    if n_bytes > free:
        raise TooLargeError(
            f"{what} needs {_spell(n_bytes)} of memory, but {_spell(free)} is free. {advice}"
        )
    return free // n_bytes


def require_qubits(n_qubits: int) -> None:
    """Raise `TooLargeError` unless a state of this size, and its adjoint, fit in memory."""
    require_memory(32 << n_qubits, f"Simulating {n_qubits} qubits")


def row_chunks(n_rows: int, bytes_per_row: int) -> list[slice]:
    """Return slices of the rows that each take 32 MiB at most, or else hold a single row."""
    size = max(1, CHUNK_BYTES // max(1, bytes_per_row))
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def _spell(n_bytes: int) -> str:
    step = min(max(0, (n_bytes.bit_length() - 21) // 10), len(_UNITS) - 1)
    return f"{Decimal(n_bytes) / 1024 ** (step + 2):.4g} {_UNITS[step]}"
