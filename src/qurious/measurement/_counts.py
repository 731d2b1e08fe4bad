"""The bit strings that a gate device saw, and the estimates that they give."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import defer, eigenvalues, support
from qurious.errors import InputError
from qurious.measurement._cost import Cost
from qurious.measurement._estimates import Estimates
from qurious.measurement._job import Job

_MOST_BLOCK_COUNTS = 1 << 22  # 32 MiB, even if no two shots of a block agree
_MOST_REMEMBERED_BITS = 1 << 14  # narrow jobs see the same strings again, and wide ones never do


class Counts(NamedTuple):
    """How often each bit string was seen, for some of a job's rows.

    Attributes
    ----------
    rows
        Which rows of the job these are.
    qubits
        The qubits that were measured.
    bits
        The bit strings that were seen, as bytes of 0 or 1, of shape (n_strings, n_qubits).
    counts
        The shots that gave each, of shape (n_rows, n_strings). Shots that post-selection discards
        may be left out.
    """

    rows: slice
    qubits: tuple[int, ...]
    bits: NDArray
    counts: NDArray


class Samples(NamedTuple):
    """The bit strings that a device saw, which its `_run` returns.

    Parameters
    ----------
    blocks
        The `Counts` of all the job's rows, usually from `tally`. They are read once. Each
        observable is estimated from the blocks that measured all its qubits.
    cost
        What the job cost.
    readout_errors
        For each measured qubit, the chances that a 0 and a 1 are misread, if the device knows them.

    Examples
    --------
    >>> import numpy as np
    >>> from qurious import Circuit, Cost
    >>> from qurious.measurement import Job, Samples, tally
    >>> shots = np.array([[[0], [0], [0], [1]]], np.uint8)  # one row, four shots, one byte
    >>> job = Job(Circuit(1), np.empty((1, 0)), ("Z",), shots=4)
    >>> Samples(tally((0,), shots), Cost(circuits=1, shots=4)).estimates(job).values
    array([[0.5]])
    """

    blocks: Iterable[Counts]
    cost: Cost
    readout_errors: Mapping[int, Sequence[float]] | None = None

    def estimates(self, job: Job) -> Estimates:
        """Return the `Estimates` of the job's observables. The job must have shots."""
        if not job.shots:
            raise InputError("A device that returns bit strings needs shots: add shots=1024.")
        keep, parts = defer(job.circuit).keep, []
        for rows, qubits, bits, counts in self.blocks:
            if job.corrects_readout and self.readout_errors:
                errors = np.array([self.readout_errors[q] for q in qubits])
                parts.append((rows, *_without_misreads(job, qubits, bits, counts, errors)))
                continue
            read = _remembered if bits.size <= _MOST_REMEMBERED_BITS else _read
            columns, kept, outcomes, least = read(job.observables, keep, qubits, bits.tobytes())
            part = Estimates.from_counts(counts[:, kept], outcomes, job.shots, self.cost, least)
            parts.append((rows, columns, part))
        whole = Estimates.assemble((len(job.settings), len(job.observables)), parts)
        return Estimates(whole.joint, whole.kept, whole.variance, self.cost)


def tally(qubits: tuple[int, ...], packed: NDArray) -> Iterator[Counts]:
    """Count the bit strings in a table of single shots.

    Parameters
    ----------
    qubits
        The qubits that were measured.
    packed
        The shots as bytes, of shape (n_rows, n_shots, n_bytes). The lowest bit of the last byte is
        the last of `qubits`. A Qiskit `BitArray` holds its bits in the same form.

    Yields
    ------
    Counts
        The counts of a block of rows. Only the strings that were seen are listed.

    Examples
    --------
    >>> import numpy as np
    >>> from qurious.measurement import tally
    >>> [block] = tally((0, 1), np.array([[[0b10], [0b00], [0b10]]], np.uint8))
    >>> block.bits.tolist(), block.counts.tolist()
    ([[0, 0], [1, 0]], [[1, 2]])
    """
    n_rows, n_shots, n_bytes = packed.shape
    size = max(1, isqrt(_MOST_BLOCK_COUNTS // n_shots))
    for start in range(0, n_rows, size):
        block = np.ascontiguousarray(packed[rows := slice(start, start + size)])
        seen, which = np.unique(block.view(f"V{n_bytes}").ravel(), return_inverse=True)
        counts = [np.bincount(row, minlength=len(seen)) for row in which.reshape(-1, n_shots)]
        bits = np.unpackbits(seen.view(np.uint8).reshape(-1, n_bytes), axis=1)
        yield Counts(rows, qubits, bits[:, -len(qubits) :], np.array(counts))


def _read(
    observables: tuple[str, ...], keep: str, qubits: tuple[int, ...], data: bytes
) -> tuple[list[int], NDArray | slice, NDArray, NDArray]:
    """The observables on `qubits`, the strings kept, their eigenvalues, and the least possible."""
    columns = [o for o, name in enumerate(observables) if support([name]) <= set(qubits)]
    names = [*(observables[o].ljust(len(keep), "I") for o in columns), keep]
    letters = np.array([[name[q] for name in names] for q in qubits])
    bits = np.frombuffer(data, np.uint8).reshape(-1, len(qubits)).astype(np.float32)
    passes = np.ones((len(bits), len(names)), bool)
    if (zeros := letters == "0").any() | (ones := letters == "1").any():
        passes = bits @ zeros + (1 - bits) @ ones == 0
    odd = (bits @ (letters == "Z")).astype(np.int16) & 1
    values = ((1 - 2 * odd) * passes).astype(float)
    kept = slice(None) if passes[:, -1].all() else passes[:, -1]
    return columns, kept, values[kept, :-1], np.where((letters == "Z").any(axis=0), -1.0, 0)[:-1]


_remembered = lru_cache(maxsize=64)(_read)


def _without_misreads(
    job: Job, qubits: tuple[int, ...], bits: NDArray, counts: NDArray, errors: NDArray
) -> tuple[list[int], Estimates]:
    """The observables on `qubits`, and their estimates with each qubit's read-out errors undone.

    A qubit's two eigenvalues are replaced by two numbers that average to them under its errors.
    An observable is still a product over qubits, so nothing has the size 2^n.
    """
    keep = defer(job.circuit).keep
    columns = [o for o, name in enumerate(job.observables) if support([name]) <= set(qubits)]
    names = [name.ljust(len(keep), "I") for name in (*(job.observables[o] for o in columns), "")]
    weights = np.ones((len(names), len(bits)))
    for q, read, (up, down) in zip(qubits, bits.T, errors, strict=True):
        inverse = np.linalg.inv([[1 - up, up], [down, 1 - down]])
        for weight, name in zip(weights, names, strict=True):
            if name[q] + keep[q] != "II":
                weight *= (inverse @ (eigenvalues(name, [q]) * eigenvalues(keep, [q])))[read]
    shares, own, passing = counts / job.shots, weights[:-1].T, weights[-1:].T
    joint, kept = shares @ own, (shares @ passing).repeat(len(columns), axis=1)
    if job.circuit.post_selects:
        kept = np.maximum(kept, abs(joint))  # a ratio of two noisy weights has no bound
    values = joint / np.where(kept > 0, kept, np.inf)
    spread = shares @ own**2 - 2 * values * (shares @ (own * passing))
    spread += values**2 * (shares @ passing**2)
    # Two imagined counts, at the extremes, keep the variance above 0 when all shots agree.
    extremes = np.array([4.0 if "Z" in name else 1.0 for name in names[:-1]])
    n_kept = np.maximum(kept * job.shots, 1)
    variance = (spread.clip(min=0) * job.shots + extremes) / (n_kept * (n_kept + 2))
    return columns, Estimates(joint, kept, variance, Cost())
