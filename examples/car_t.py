"""IBM's CAR T-cell experiment on 60 qubits, rehearsed with the noise of its Fez processor.

    python examples/car_t.py FOLDER

FOLDER holds train_data.csv and test_data.csv from IBM's tutorial on projected quantum kernels, in
the GitHub repository Qiskit/documentation. The data are those of Daniels et al., Science 378
(2022). docs/benchmarks/hardware.md gives the results. It needs qurious[qiskit], and no account.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.svm import SVC

from qurious import Budget, KernelClassifier
from qurious.data import read_table
from qurious.devices import QiskitDevice

MOTIFS = ["motif", "motif.1", "motif.2", "motif.3"]


def read(folder):
    """The training and test rows, one-hot encoded as angles of pi/2, and their classes."""
    tables = [read_table(Path(folder, f"{part}_data.csv")) for part in ("train", "test")]
    motifs = [np.column_stack([table.numbers(name) for name in MOTIFS]) for table in tables]
    kinds = np.unique(np.vstack(motifs))
    rows = [np.pi / 2 * (each[:, :, None] == kinds).reshape(len(each), -1) for each in motifs]
    return *rows, *(table.numbers("Nalm 6 Cytotoxicity") > 0.62 for table in tables)


def projected_kernel(n_qubits, **options):
    """Each column turns its own qubit, in four repetitions of the ZZ map on neighbours."""
    return KernelClassifier(
        "projected", encoding="zz", n_qubits=n_qubits, n_layers=4, scale=False, **options
    )


def main(folder):
    X, X_test, y, y_test = read(folder)
    fez = QiskitDevice("fake_fez", budget=Budget(shots=660_000, jobs=4, device_seconds=300))
    models = {
        "Classical SVC": SVC(C=3),
        "Exact simulation": projected_kernel(X.shape[1]),
        "With Fez's noise": projected_kernel(X.shape[1], device=fez, random_state=0),
    }
    for name, model in models.items():
        print(f"{name}: {model.fit(X, y).score(X_test, y_test):.3f}")
    print(f"{fez.cost.shots:,} shots in {fez.cost.jobs} jobs, {fez.cost.device_seconds:.0f} s")
    print(f"The kernel has {model.diagnose()}.")


if __name__ == "__main__":
    main(sys.argv[1])
