"""From a circuit to the angles of the plates that realise it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Gate, eigenvalues, per_circuit
from qurious.devices.photonic._parts import ARMS, Plate
from qurious.errors import DeviceError

# The gates that are a half-wave plate at a set angle.
_REFLECTIONS_DEG = {"z": 0.0, "h": 22.5, "x": 45.0}
_PARKED = {"half": -1, "quarter": 1j}

Solver = Callable[[NDArray], Sequence[NDArray | float]]


@dataclass(frozen=True, eq=False)
class BenchLayout:
    """The plates in beam order. If `splitter` is None, parts go in and out as circuits need."""

    plates: tuple[Plate, ...]
    splitter: bool | None
    n_detectors: int


class PlateProgram(NamedTuple):
    """The plates in the beam, how to turn them, and what the coincidences then mean.

    Of HH, HV, VH and VV, those at `kept` pass post-selection and have the eigenvalues `outcomes`.
    """

    mounted: tuple[int, ...]
    splitter: bool
    arms: list[tuple[list[int], Solver]]
    kept: NDArray
    outcomes: NDArray

    def angles_deg(self, bindings: NDArray) -> NDArray:
        """Each mounted plate's angle from its zero, for each parameter binding."""
        angles = np.zeros((len(bindings), len(self.mounted)))
        for plates, solver in self.arms:
            for plate, column in zip(plates, solver(bindings), strict=True):
                angles[:, self.mounted.index(plate)] = column
        return angles


@per_circuit
def compile_circuit(
    circuit: Circuit, observables: tuple[str, ...], layout: BenchLayout
) -> PlateProgram:
    """Refuse what this layout cannot realise, and name the gate."""
    gates, kept_values, splitter = _share_out(circuit, layout)
    if not splitter and layout.splitter:
        # With the ancilla diagonal on both sides, the beam splitter passes H and V alike.
        gates["b"] = gates["d"] = [Gate("h", (1,))]
        kept_values, splitter = [*kept_values, (1, 0)], True
    elif not splitter:
        kept_values = [*kept_values, (1, 0)]
    kept = np.ones(4, bool)
    for qubit, value in kept_values:
        kept &= (np.arange(4) >> (1 - qubit) & 1) == value
    if layout.n_detectors < 4 and kept[1::2].any():
        raise DeviceError(
            "This bench has no detector for the ancilla's V, so a circuit must end in "
            "postselect(1, 0). Add that, or list a fourth channel."
        )
    arms = [_arm(arm, gates[arm], layout, splitter) for arm in ARMS]
    mounted = [k for plates, _ in arms for k in plates]
    if layout.splitter is not None:
        mounted = list(range(len(layout.plates)))
    outcomes = np.transpose([eigenvalues(o.ljust(2, "I"), (0, 1)) for o in observables])
    return PlateProgram(
        tuple(sorted(mounted)), splitter, arms, np.flatnonzero(kept), outcomes[kept]
    )


def _refuse(gate: Gate, reason: str) -> NoReturn:
    name = {"parity": "parity_check", "keep0": "postselect", "keep1": "postselect"}.get(
        gate.name, "c" * len(gate.controls) + gate.name
    )
    qubits = f"qubit{'s' * (len(gate.touched) > 1)} {', '.join(map(str, gate.touched))}"
    raise DeviceError(f"The photonic bench cannot realise {name} on {qubits}: {reason}.")


def _share_out(
    circuit: Circuit, layout: BenchLayout
) -> tuple[dict[str, list[Gate]], list[tuple[int, int]], bool]:
    """Each arm's gates, the post-selected (qubit, value) pairs, and whether the photons meet."""
    advice = "use the vqc or nevqc model on two features, or any model on one qubit"
    gates: dict[str, list[Gate]] = {arm: [] for arm in ARMS}
    kept: list[tuple[int, int]] = []
    met = False
    for gate in circuit.gates:
        if max(gate.touched) > 1:
            _refuse(gate, f"it has two photons, qubits 0 and 1; {advice}")
        if any(qubit in gate.touched for qubit, _ in kept):
            _refuse(gate, "a post-selected photon has been detected, so nothing can follow")
        if gate.name == "parity":
            if met or layout.splitter is False:
                _refuse(gate, f"it has {'only one' if met else 'no'} beam splitter")
            met = True
        elif len(gate.touched) > 1:
            _refuse(gate, f"its only two-photon gate is parity_check; {advice}")
        elif gate.post_selects:
            kept.append((gate.qubits[0], int(gate.name == "keep1")))
        else:
            gates["abcd"[2 * met + gate.qubits[0]]].append(gate)
    if circuit.n_qubits != 1 + met:
        if gates["b"]:
            _refuse(gates["b"][0], f"without a parity_check, photon 1 is the trigger; {advice}")
        raise DeviceError(
            "The photonic bench runs one qubit, or two that meet in a parity_check, "
            f"but this circuit has {circuit.n_qubits}; {advice}."
        )
    return gates, kept, met


def _arm(
    arm: str, gates: list[Gate], layout: BenchLayout, splitter: bool
) -> tuple[list[int], Solver]:
    """A plate for each gate if that is possible, and else one or two for their product.

    A way in starts from H, and a way out ends at an analyser. Jones matrices are symmetric, so
    the second is the first run backwards. Plates that are not listed stay at 0.
    """
    step = 1 if arm in "ab" else -1
    slots = [k for k, plate in enumerate(layout.plates) if plate.arm == arm][::step]
    ordered, kinds = gates[::step], [layout.plates[k].kind for k in slots]
    halves = [k for k, kind in zip(slots, kinds, strict=True) if kind == "half"]
    if not gates:
        return [], lambda _: []
    if all(gate.name == "hwp" or gate.name in _REFLECTIONS_DEG for gate in gates):
        n = len(gates)
        # A parked plate adds a phase, which is harmless unless the beam splitter comes after it.
        run = halves[:n] if layout.splitter is None else slots[-n:] if splitter else slots[:n]
        if len(run) == n and set(run) <= set(halves):
            return run, lambda bindings: [_reflection_deg(gate, bindings) for gate in ordered]
    if not halves:
        _refuse(gates[0], f"there is no half-wave plate on {ARMS[arm]} (arm {arm})")
    used = halves[:1]
    twisting = [gate for gate in gates if not _is_real(gate)]
    if twisting or (layout.splitter is not None and "quarter" in kinds):
        places = [i for i in range(len(slots) - 1) if kinds[i] != kinds[i + 1]]
        if not places:
            _refuse(twisting[0], f"there is no quarter-wave plate on {ARMS[arm]} (arm {arm})")
        used = slots[places[0] : places[0] + 2]
    after = kinds[slots.index(used[-1]) + 1 :] if layout.splitter is not None else []
    phase = np.prod([_PARKED[kind] for kind in after])

    def solve(bindings: NDArray) -> Sequence[NDArray]:
        state = np.array([[1.0 + 0j, 0.0]])
        for gate in ordered:
            matrices = _matrices(gate, bindings)
            matrices = matrices if step == 1 else matrices.swapaxes(-1, -2)
            state = (matrices * state[:, None]).sum(axis=-1)
        tilt, twist = _ellipse_deg(state[:, 0], state[:, 1] / phase)
        if len(used) == 1:
            return [tilt / 2]
        return [(tilt - twist) / 2, tilt] if used[0] in halves else [-twist, (tilt - twist) / 2]

    return used, solve


def _ellipse_deg(horizontal: NDArray, vertical: NDArray) -> tuple[NDArray, NDArray]:
    """The orientation and the ellipticity angle of a polarisation."""
    cross, balance = 2 * horizontal * vertical.conj(), abs(horizontal) ** 2 - abs(vertical) ** 2
    twist = np.arctan2(cross.imag, np.hypot(cross.real, balance))
    return np.degrees(np.arctan2(cross.real, balance)) / 2, np.degrees(twist) / 2


def _angles(gate: Gate, bindings: NDArray) -> NDArray:
    assert gate.angle is not None
    columns = gate.angle.features
    return bindings[:, min(columns)] if columns else np.array([gate.angle.constant])


def _reflection_deg(gate: Gate, bindings: NDArray) -> NDArray | float:
    return np.degrees(_angles(gate, bindings)) / 2 if gate.angle else _REFLECTIONS_DEG[gate.name]


def _matrices(gate: Gate, bindings: NDArray) -> NDArray:
    if not gate.angle:
        return gate.matrix()[None]
    # Each entry is a + b cos(speed t) + c sin(speed t), so three matrices give them all.
    speed = 1.0 if gate.name in ("hwp", "p") else 0.5
    start, quarter, half = (gate.matrix(k * np.pi / 2 / speed) for k in range(3))
    t, mean = speed * _angles(gate, bindings)[:, None, None], (start + half) / 2
    return mean + np.cos(t) * (start - mean) + np.sin(t) * (quarter - mean)


def _is_real(gate: Gate) -> bool:
    """Whether the gate keeps linear polarisation linear."""
    entries = gate.matrix(1.0 if gate.angle and gate.angle.features else None).ravel()
    return bool(np.abs(np.outer(entries, entries.conj()).imag).max() < 1e-12)
