"""What running small circuits side by side saves and costs: python -m benchmarks.packing"""

from argparse import ArgumentParser

import numpy as np
import pandas as pd

from benchmarks._pages import add_publish, number, publish
from qurious import Simulator, circuits
from qurious.devices import QiskitDevice

N_ROWS, SHOTS = 1000, 200
CIRCUITS = {
    "Re-uploading, 2 qubits": circuits.reuploading(2, n_qubits=2),
    "ZZ map and two layers, 4 qubits": circuits.zz_encoding(4, 1, False).then(circuits.layered(4)),
}
COLUMNS = "Rows a circuit", "Seconds, alone", "Seconds, packed", "Error, alone", "Error, packed"


def _cells(backend, request):
    exact, seconds, errors = Simulator().measure(*request).values, [], []
    for packing in False, True:
        device = QiskitDevice(backend, shots=SHOTS, packing=packing, random_state=0)
        errors.append(f"{np.sqrt(np.mean((device.measure(*request).values - exact) ** 2)):.3f}")
        seconds.append(device.cost.device_seconds)
    return device.most_rows_a_circuit, *seconds, *errors


def main():
    add_publish(parser := ArgumentParser(description=__doc__))
    parser.parse_args()
    rng, rows = np.random.default_rng(0), []
    for name, circuit in CIRCUITS.items():
        n = circuit.n_qubits
        observables = [("I" * q + "Z").ljust(n, "I") for q in range(n)]
        request = circuit, observables, rng.normal(size=(N_ROWS, n)), np.ones(circuit.n_weights)
        for backend in "fake_fez", "fake_sherbrooke", "fake_torino":
            rows.append((name, f"`{backend}`", *_cells(backend, request)))
    table = pd.DataFrame(rows, columns=["Circuit", "Back end", *COLUMNS])
    ratios = table["Seconds, alone"] / table["Seconds, packed"]
    note = f"Packing divides the time by {number(ratios.min())} to {number(ratios.max())}."
    publish("hardware", "packing", table, note)


if __name__ == "__main__":
    main()
