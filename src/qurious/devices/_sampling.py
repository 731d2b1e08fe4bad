"""Draw a job's counts from simulated chances, as hardware would give them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious import engine
from qurious.circuits import Circuit, defer, entangled_groups, per_circuit, support
from qurious.devices._estimates import Estimates, Job, readout
from qurious.devices._ledger import Cost
from qurious.errors import InputError

_MOST_SHOTS = 10**18  # counts are 64-bit integers
_SIGNS = np.array([[-1.0], [1.0]])
_NO_WEIGHTS = np.empty(0)


class _Part(NamedTuple):
    circuit: Circuit
    observables: tuple[str, ...]
    columns: list[int]


def sample(
    job: Job, depolarizing: float, readout_error: float, cost: Cost, rng: np.random.Generator
) -> Estimates:
    """The job's estimates under that noise, which `Simulator` describes."""
    if job.shots > _MOST_SHOTS:
        raise InputError(
            f"shots must be at most {_MOST_SHOTS:.0e}, but it was {job.shots:,}. "
            "Leave shots out for exact values."
        )
    found = []
    for part in _independent(job.circuit, job.observables):
        for rows, chances, outcomes in _chances(part, job.settings, depolarizing, readout_error):
            counts = rng.multinomial(job.shots, chances / np.einsum("rk->r", chances)[:, None])
            estimates = Estimates.from_counts(counts[:, : len(outcomes)], outcomes, job.shots, cost)
            found.append((rows, part.columns, estimates))
    whole = Estimates.assemble((len(job.settings), len(job.observables)), found)
    return Estimates(whole.joint, whole.kept, whole.variance, cost)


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
            parts.append(_Part(Circuit(len(group), gates), names, columns))
    return parts if len(parts) > 1 else [_Part(circuit, observables, [*range(len(observables))])]


def _chances(
    part: _Part, settings: NDArray, depolarizing: float, readout_error: float
) -> Iterator[tuple[slice, NDArray, NDArray]]:
    """Rows, their chance of each kind of outcome and then of any discard, and the eigenvalues."""
    circuit, observables, _ = part
    noiseless = not (depolarizing or readout_error)
    if noiseless and len(observables) == 1 and set(observables[0]) <= set("IZ"):
        # One expectation fixes the chances of both signs, and needs no state to be stored.
        joint, kept = engine.expectations(circuit, observables, settings, _NO_WEIGHTS)
        discards = [2 - 2 * kept] if circuit.post_selects else []
        yield slice(None), np.maximum([kept - joint, kept + joint, *discards], 0).T, _SIGNS
        return
    observed = tuple(sorted(support(observables))) or (0,)
    # Without noise, the engine can drop post-selected qubits and the runs that fail.
    drops = noiseless and engine.shares_prefix(circuit, observed, len(settings))
    engine.require_qubits(len(observed if drops else support([*observables, defer(circuit).keep])))
    if drops:
        _, qubits, classes, outcomes = readout(Circuit(circuit.n_qubits), observables)
    else:
        circuit, qubits, classes, outcomes = readout(circuit, observables)
    order = np.argsort(classes, kind="stable")
    starts = np.unique(classes[order], return_index=True)[1]
    for rows in engine.row_chunks(len(settings), 32 << len(qubits)):
        chances = engine.probabilities(circuit, qubits, settings[rows], depolarizing)
        for bit in range(len(qubits) if readout_error else 0):
            sides = chances.reshape(-1, 2, 2**bit)
            sides += readout_error * (sides[:, ::-1] - sides)
        merged = np.add.reduceat(chances[:, order], starts, axis=1)
        if drops:
            merged = np.column_stack([merged, (1 - merged.sum(axis=1)).clip(min=0)])
        yield rows, merged, outcomes
