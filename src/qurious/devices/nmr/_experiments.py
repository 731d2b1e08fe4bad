"""Which spectra a job needs.

A diagonal observable is a sum of Z strings. After ry(pi / 2) on spin j, its lines show Z_j for each
state of the other spins, so one spectrum gives every string that holds j. Where lines overlap too
much for that, cx gates first copy the string's parity onto j, and the whole multiplet is summed.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard

from qurious.circuits import Circuit, per_circuit, prune
from qurious.devices.nmr._molecule import Molecule
from qurious.devices.nmr._program import PulseProgram, compile_circuit
from qurious.devices.nmr._spectrum import line_states, receiver
from qurious.errors import DeviceError
from qurious.measurement import readout


class Experiment(NamedTuple):
    """After the circuit, run `ending` and acquire `spin`. Its real lines times `weights` add up."""

    ending: PulseProgram
    spin: int
    weights: NDArray


class ReadoutPlan(NamedTuple):
    """Columns are each observable's joint weight, then the weight kept by post-selection.

    `constants` is the identity's share, which gives no signal and is known from the trace.
    `bounds` holds each observable's least and greatest eigenvalue.
    """

    program: PulseProgram
    experiments: list[Experiment]
    constants: NDArray
    bounds: tuple[NDArray, NDArray]


@per_circuit
def plan(circuit: Circuit, observables: tuple[str, ...], molecule: Molecule) -> ReadoutPlan:
    unitary, qubits, classes, outcomes = readout(circuit, observables)
    pruned, old = prune(unitary, qubits)
    program = compile_circuit(pruned, molecule)
    spins = [program.ends[old.index(q)] for q in qubits]
    table = np.pad(np.c_[outcomes, np.ones(len(outcomes))], [(0, 1), (0, 0)])[classes]
    sizes = hadamard(len(table)) @ table / len(table)
    strings = {
        frozenset(j for i, j in enumerate(spins) if subset >> (len(spins) - 1 - i) & 1): size
        for subset, size in enumerate(sizes)
        if subset and size.any()
    }
    experiments = []
    while strings:
        experiments.append(_next_experiment(molecule, strings))
    return ReadoutPlan(program, experiments, sizes[0], (outcomes.min(axis=0), outcomes.max(axis=0)))


def _next_experiment(molecule: Molecule, strings: dict[frozenset[int], NDArray]) -> Experiment:
    """Take from `strings` as many as one spectrum can give."""

    def signs(spin: int, partners: frozenset[int]) -> NDArray:
        return molecule.signs[line_states(molecule, spin)[0]][:, sorted(partners)].prod(axis=1)

    def given(spin: int, copied: frozenset[int]) -> dict[frozenset[int], NDArray]:
        patterns = {s: signs(spin, s - {spin} ^ copied) for s in strings if spin in s}
        return {s: p for s, p in patterns.items() if receiver(molecule, spin).resolves(p)}

    plain = [(spin, frozenset[int]()) for spin in range(molecule.n_spins)]
    copying = [(spin, string - {spin}) for string in sorted(strings, key=len) for spin in string]
    for choices in (plain, copying):
        spin, copied = max(choices, key=lambda choice: len(given(*choice)))
        if patterns := given(spin, copied):
            weights = np.sum([np.outer(p, strings.pop(s)) for s, p in patterns.items()], axis=0)
            return Experiment(_ending(molecule, spin, sorted(copied)), spin, weights)
    raise DeviceError(
        f"The lines of {molecule.name}'s spins overlap too much to be read. It needs a longer T2."
    )


def _ending(molecule: Molecule, spin: int, copied: Sequence[int]) -> PulseProgram:
    circuit = Circuit(molecule.n_spins)
    for other in copied:
        circuit = circuit.cx(other, spin)
    return compile_circuit(circuit.ry(spin, math.pi / 2), molecule, tuple(range(molecule.n_spins)))
