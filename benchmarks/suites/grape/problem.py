"""The job that both contenders do: rx(pi / 2) on spin 1, or cx from spin 0 to spin 1.

The error is qutip-qtrl's, 1 - |tr(target^H U)| / d, at one RF strength, since qutip-qtrl has no
ensemble. Each result is checked here by dense exponentials.
"""

import tomllib
from functools import reduce
from pathlib import Path

import numpy as np
from scipy.linalg import expm

GOAL = 1e-3
_MOLECULES = Path(__file__).parents[3] / "src/qurious/devices/nmr/molecules"
_X, _Y, _Z = np.array([[0, 1], [1, 0]]), np.array([[0, -1j], [1j, 0]]), np.diag([1, -1])


class Problem:
    def __init__(self, molecule: str, gate: str, slices: int, slice_us: float) -> None:
        table = tomllib.loads((_MOLECULES / f"{molecule}.toml").read_text())
        spins = {spin["name"]: spin for spin in table["spins"]}
        self.molecule, self.slices, self.step = molecule, slices, slice_us / 1e6
        self.max_rf_hz = table["max_rf_hz"]

        def on(name: str, pauli: np.ndarray) -> np.ndarray:
            return reduce(np.kron, [pauli if other == name else np.eye(2) for other in spins])

        self.drift, self.controls = 0, []
        for pair, hz in table["couplings_hz"].items():
            first, second = pair.split("-")
            self.drift += np.pi / 2 * hz * on(first, _Z) @ on(second, _Z)
        for nucleus in dict.fromkeys(spin["nucleus"] for spin in spins.values()):
            shifts = {name: s["shift_hz"] for name, s in spins.items() if s["nucleus"] == nucleus}
            carrier = (min(shifts.values()) + max(shifts.values())) / 2
            self.drift += sum(np.pi * (hz - carrier) * on(name, _Z) for name, hz in shifts.items())
            self.controls += [np.pi * sum(on(name, axis) for name in shifts) for axis in (_X, _Y)]

        one, (control, target, *_) = np.eye(2 ** len(spins)), spins
        flip = (one - on(control, _Z)) @ (one - on(target, _X)) / 2
        self.target = one - flip if gate == "cx" else (one - 1j * on(target, _X)) / np.sqrt(2)

    def results(self, controls_hz: np.ndarray, steps: int) -> dict:
        slices = expm(-1j * self.step * (self.drift + np.tensordot(controls_hz, self.controls, 1)))
        actual = reduce(lambda so_far, step: step @ so_far, slices)
        error = 1 - abs(np.vdot(self.target, actual)) / len(actual)
        if error > GOAL or np.abs(controls_hz).max() > self.max_rf_hz * (1 + 1e-9):
            raise RuntimeError(
                f"the pulse is past the limit, or stopped at an error of {error:.1e}"
            )
        return {"error": f"{error:.1e}", "steps": steps}
