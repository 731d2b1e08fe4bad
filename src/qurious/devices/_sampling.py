"""Draw a job's counts from simulated chances, as hardware would give them."""

from collections.abc import Callable, Iterator, Sequence
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious import engine
from qurious.circuits import Circuit, defer, entangled_groups, per_circuit, support
from qurious.errors import InputError, TooLargeError
from qurious.measurement import Counts, Job, readout, tally

_MOST_SHOTS = 10**18  # counts are 64-bit integers
_TALLY_WORK = 20  # for each bit of each shot, in the engine's units
_BYTES_A_BIT = 32  # as the bits of a block are read
_NO_WEIGHTS = np.empty(0)
# For one job of a dry run or a control, by the engine's estimate, which is the same on any machine.
# Nobody should wait for hours on a simulation before a processor is even asked.
MOST_EMULATED_SECONDS = 60.0


class _Part(NamedTuple):
    """A circuit on some of the job's qubits, which are `qubits`, and the observables there."""

    circuit: Circuit
    observables: tuple[str, ...]
    qubits: tuple[int, ...]


def sample(
    job: Job,
    depolarizing: float,
    readout_error: float,
    options: engine.Options,
    rng: np.random.Generator,
    most_seconds: float = inf,
) -> Iterator[Counts]:
    """The job's counts under that noise, which `Simulator` describes.

    Bit strings that none of its observables tells apart are drawn as one, and listed as the first.
    Raises `TooLargeError` if a wide circuit would take more than `most_seconds`.
    """
    if job.shots > _MOST_SHOTS:
        raise InputError(
            f"shots must be at most {_MOST_SHOTS:.0e}, but it was {job.shots:,}. "
            "Leave shots out for exact values."
        )
    for part in _independent(job.circuit, job.observables):
        noise = depolarizing, readout_error
        if offer := _shot_by_shot(part, job, *noise, options, most_seconds):
            misreads = np.full((len(part.qubits), 2), readout_error)
            yield from draw_shots(offer.run, part.qubits, misreads, job.settings, job.shots, rng)
            continue
        for rows, qubits, bits, chances in _chances(part, job.settings, *noise, options):
            counts = _draw_counts(job.shots, chances, rng)[:, : len(bits)]
            seen = counts.any(axis=0) if len(bits) > job.shots else slice(None)
            yield Counts(rows, tuple([part.qubits[q] for q in qubits]), bits[seen], counts[:, seen])


def draw_shots(
    run: Callable[..., list[tuple[tuple[int, ...], NDArray]]],
    names: Sequence[int],
    misreads: NDArray,
    bindings: NDArray,
    shots: int,
    rng: np.random.Generator,
) -> Iterator[Counts]:
    """Count the shots from the `run` of an `engine.sampling`, whose qubit q is called `names[q]`.

    `misreads[q]` are the chances that a 0 and a 1 on qubit q are read as the other.
    """
    each = _BYTES_A_BIT * shots * len(names)
    engine.require_memory(each, f"Drawing {shots:,} shots of {len(names)} qubits", "Take fewer.")
    for rows in engine.row_chunks(len(bindings), each):
        for qubits, bits in run(bindings[rows], shots, rng):
            if misreads.any():
                bits ^= rng.random(bits.shape) < np.where(bits, *misreads[list(qubits)].T[::-1])
            packed = np.packbits(bits[..., ::-1], axis=2, bitorder="little")[..., ::-1]
            for block in tally(tuple(names[q] for q in qubits), packed):
                first = rows.start + block.rows.start
                yield block._replace(rows=slice(first, first + len(block.counts)))


def require_time(work: float, most_seconds: float) -> None:
    """Raise `TooLargeError` if so much of the engine's `work` would take too long."""
    if (seconds := 1e-9 * engine.NANOSECONDS_PER_WORK * work) > most_seconds:
        raise TooLargeError(
            f"One job of this circuit would take about {seconds / 60:,.0f} minutes to emulate. "
            "Use fewer layers, or run it on a Simulator, which has no limit on time."
        )


def _draw_counts(shots: int, chances: NDArray, rng: np.random.Generator) -> NDArray:
    """Share each row's shots among its outcomes. A binomial gives the same for two, but sooner."""
    if chances.shape[1] != 2:
        return rng.multinomial(shots, chances / np.einsum("rk->r", chances)[:, None])
    counts = np.empty((2, len(chances)), np.int64)
    counts[0] = rng.binomial(shots, chances[:, 0] / (chances[:, 0] + chances[:, 1]))
    counts[1] = shots - counts[0]
    return counts.T


@per_circuit
def joint_qubits(circuit: Circuit, observables: tuple[str, ...]) -> engine.Supports:
    """The sets of qubits whose bits must come from one shot: an observable's and those checked."""
    keep = defer(circuit).keep
    return tuple(dict.fromkeys(tuple(sorted(support([o, keep]))) or (0,) for o in observables))


def _shot_by_shot(
    part: _Part,
    job: Job,
    depolarizing: float,
    readout_error: float,
    options: engine.Options,
    most_seconds: float,
) -> engine.Simulation | None:
    """A way to draw each shot, if that beats working out the chance of every outcome."""
    circuit, observables, _ = part
    is_forced = options.method not in ("auto", "state_vector")
    if not (is_forced or options.is_wide(circuit)):
        return None
    observed, by_parity = _observed(circuit, observables)
    if by_parity is not None and not (depolarizing or readout_error):
        return None
    n_rows, unitary = len(job.settings), defer(circuit).circuit
    can_drop = circuit.post_selects and not (depolarizing or is_forced)
    if can_drop and engine.has_quick_prefix(circuit, observed, n_rows):
        return None  # the engine drops the post-selected qubits, so the state is smaller
    supports = joint_qubits(circuit, observables)
    qubits = tuple(sorted({q for some in supports for q in some}))
    refusals = []
    try:
        each = inf if is_forced else engine.work_of_probabilities(unitary, qubits, depolarizing)
    except TooLargeError as refusal:
        each, refusals = inf, [refusal]
    if (to_beat := n_rows * (each - job.shots * len(qubits) * _TALLY_WORK)) < 0:
        return None
    try:
        arguments = supports, n_rows, job.shots, depolarizing, options
        offer = engine.sampling(unitary, *arguments)
    except TooLargeError:
        if is_forced:
            raise
        offer = None
    work = max(offer.work, offer.fallback) if offer else inf
    if offer and (each == inf or (work < to_beat and not offer.may_refuse)):
        require_time(offer.work, most_seconds)
        return engine.best([offer], refusals)
    if each < inf:
        require_time(n_rows * each, most_seconds)
    return None


@per_circuit
def _independent(circuit: Circuit, observables: tuple[str, ...]) -> list[_Part]:
    """Qubits that no gate and no observable joins have independent outcomes, even under noise."""
    seen = [support([observable]) or {0} for observable in observables]
    parts = []
    for group in [] if circuit.post_selects else entangled_groups(circuit, seen):
        if columns := [o for o, qubits in enumerate(seen) if not qubits.isdisjoint(group)]:
            places = {old: new for new, old in enumerate(group)}
            gates = tuple(gate.placed(places) for gate in circuit.gates if gate.qubits[0] in places)
            names = tuple("".join(observables[o][q] for q in group) for o in columns)
            parts.append(_Part(Circuit(len(group), gates), names, group))
    every = tuple(range(defer(circuit).circuit.n_qubits))
    return parts if len(parts) > 1 else [_Part(circuit, observables, every)]


def _chances(
    part: _Part,
    bindings: NDArray,
    depolarizing: float,
    readout_error: float,
    options: engine.Options,
) -> Iterator[tuple[slice, tuple[int, ...], NDArray, NDArray]]:
    """Rows, the qubits read, bit strings, and the rows' chances of each and then of any discard."""
    circuit, observables, _ = part
    noiseless = not (depolarizing or readout_error)
    observed, by_parity = _observed(circuit, observables)
    if noiseless and by_parity is not None:
        # One expectation fixes the chances of both parities, and needs no state to be stored.
        joint, kept = engine.expectations(circuit, observables, bindings, _NO_WEIGHTS, options)
        discards = [2 - 2 * kept] if circuit.post_selects else []
        yield (
            slice(None),
            observed,
            by_parity,
            np.maximum([kept - joint, kept + joint, *discards], 0).T,
        )
        return
    # Without noise, the engine can drop post-selected qubits and the runs that fail.
    drops = noiseless and engine.shares_prefix(circuit, observed, len(bindings))
    simulated, qubits, bits, order, starts = _merged(circuit, observables, drops)
    for rows in engine.row_chunks(len(bindings), 32 << len(qubits)):
        chances = engine.probabilities(simulated, qubits, bindings[rows], depolarizing)
        for bit in range(len(qubits) if readout_error else 0):
            sides = chances.reshape(-1, 2, 2**bit)
            sides += readout_error * (sides[:, ::-1] - sides)
        merged = np.add.reduceat(chances[:, order], starts, axis=1)
        if drops:
            merged = np.column_stack([merged, (1 - merged.sum(axis=1)).clip(min=0)])
        yield rows, qubits, bits, merged


@per_circuit
def _observed(
    circuit: Circuit, observables: tuple[str, ...]
) -> tuple[tuple[int, ...], NDArray | None]:
    """The qubits observed and, if only their parity matters, an odd and an even string of them."""
    qubits = tuple(sorted(support(observables))) or (0,)
    is_parity = len(observables) == 1 and set(observables[0]) <= set("IZ")
    if not is_parity or support([defer(circuit).keep]).intersection(qubits):
        return qubits, None
    return qubits, np.eye(2, len(qubits), len(qubits) - 1, np.uint8)


@per_circuit
def _merged(
    circuit: Circuit, observables: tuple[str, ...], drops: bool
) -> tuple[Circuit, tuple[int, ...], NDArray, NDArray, NDArray]:
    """`readout`, with a bit string for each class kept, and the outcomes sorted by their class."""
    engine.require_qubits(len(support([*observables, "" if drops else defer(circuit).keep])))
    table = readout(Circuit(circuit.n_qubits) if drops else circuit, observables)
    order = np.argsort(table.classes, kind="stable")
    starts = np.unique(table.classes[order], return_index=True)[1]
    bits = order[starts[: len(table.outcomes)], None] >> np.arange(len(table.qubits))[::-1] & 1
    return circuit if drops else table.circuit, table.qubits, bits.astype(np.uint8), order, starts
