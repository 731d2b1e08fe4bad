"""The error of expectation values, beside mthree and IBM's own methods at equal total shots."""

from functools import partial

import numpy as np
import pandas as pd
import qiskit
from qiskit.circuit import library

from benchmarks._pages import number, publish
from benchmarks.mitigation._backends import fake
from benchmarks.mitigation._peers import with_ibm, with_mthree
from qurious import Circuit, Simulator, circuits, feature, weight
from qurious.circuits import from_qiskit, template, to_qiskit
from qurious.devices import QiskitDevice

N_ROWS, DRIFTED = 16, ", drifted"
PEERS = {
    "mthree": with_mthree,
    "TREX": partial(with_ibm, level=1),
    "TREX + ZNE": partial(with_ibm, level=2),
}


def zz_su2():
    encoding = library.zz_feature_map(4, entanglement="linear")
    return from_qiskit(encoding.compose(library.efficient_su2(4, reps=1)))


def ising(n=5, n_steps=3):
    circuit = Circuit(n)
    for step in range(n_steps):
        for q in range(n):
            circuit = circuit.rx(q, feature(q) / 2)
        for q in [*range(0, n - 1, 2), *range(1, n - 1, 2)]:
            circuit = circuit.rzz(q, q + 1, weight(step))
    return circuit.rx(0, feature(0)).rx(n - 1, feature(1))


def overlap(n=3):
    """The fidelity of a ZZ encoding with that of a nearby row."""
    there, back = Circuit(n), Circuit(n)
    for layer in range(2 * n):
        q, x = layer % n, feature(layer % n)
        there = there.h(q).rz(q, x).rzz(q, (q + 1) % n, x)
        back = back.h(q).rz(q, x + weight(q) / 6).rzz(q, (q + 1) % n, x + weight(q) / 6)
    return there.then(back.inverse())


def wide():
    return from_qiskit(library.zz_feature_map(60, entanglement="pairwise"))


def ghz(n=5):
    circuit = Circuit(n).ry(0, feature(0))
    for q in range(n - 1):
        circuit = circuit.cx(q, q + 1)
    return circuit


# The name, circuit, observables and back end. The last item is the seed of any drift.
CASES = [
    ("ZZ map, EfficientSU2", zz_su2, ["ZZZZ", "ZIII", "IZZI", "IIIZ"], "ManilaV2", None),
    ("Re-uploading", partial(circuits.reuploading, 4, 4, 4), ["ZIII", "ZZZZ"], "ManilaV2", None),
    ("Ising steps", ising, ["ZIIII", "IZZII", "IIIZZ"], "BogotaV2", None),
    ("Overlap", overlap, ["000"], "QuitoV2", None),
    ("GHZ", ghz, ["ZZZZZ", "ZIIIZ", "11111"], "AthensV2", None),
    (
        "Amplitude encoding",
        lambda: circuits.amplitude_encoding(8).then(circuits.layered(3)),
        ["ZII", "IZZ"],
        "LimaV2",
        None,
    ),
    ("ZZ map, all pairs", partial(circuits.zz_encoding, 4), ["ZIII", "IIZZ"], "Torino", None),
    ("ZZ map, 60 qubits", wide, [f"{'I' * q}Z".ljust(60, "I") for q in range(60)], "Fez", None),
    ("ZZ map, EfficientSU2", zz_su2, ["ZZZZ", "ZIII", "IZZI", "IIIZ"], "ManilaV2", 0),
    ("GHZ", ghz, ["ZZZZZ", "ZIIIZ", "11111"], "AthensV2", 1),
]


def main(shots, peers, numbers):
    rows = []
    for seed in numbers:
        name, build, observables, backend_name, drift_seed = CASES[seed]
        rng, circuit = np.random.default_rng(seed), build()
        X = rng.uniform(0, np.pi, (N_ROWS, circuit.n_features))
        circuit, X = circuits.expand_loads(circuit, X)
        circuit, angles, _ = template(circuit)
        X = angles.evaluate(X, rng.uniform(-np.pi, np.pi, angles.n_weights))
        exact = Simulator().measure(circuit, observables, X).values

        # All get the same gates, on the same qubits.
        backend = fake(backend_name, drift_seed)
        circuit = circuits.prune(circuit, range(circuit.n_qubits))[0]
        logical = to_qiskit(circuit)
        placed = qiskit.transpile(logical.measure_all(inplace=False), backend, seed_transpiler=0)
        layout = placed.layout.initial_index_layout(filter_ancillas=True)
        raw, ours = (
            QiskitDevice(
                backend, shots=shots, layout=layout, mitigation=each, random_state=0
            ).measure(circuit, observables, X)
            for each in (None, "auto")
        )
        assert ours.cost.shots <= raw.cost.shots
        values = X[:, [int(parameter.name[1:]) for parameter in logical.parameters]]
        arguments = backend, logical, layout, observables, values, raw.cost.shots
        found = [raw.values, ours.values, *(PEERS[peer](*arguments) for peer in peers)]
        errors = [np.sqrt(np.mean((each - exact) ** 2)) for each in found]
        honesty = np.sqrt(np.mean((ours.values - exact) ** 2 / ours.variance))
        where = f"`{backend.name}`" + (DRIFTED if drift_seed is not None else "")
        rows.append((name, where, *errors, f"{honesty:.1f}"))
        print(*rows[-1], flush=True)
    methods = ["Raw", "qurious", *peers]
    table = pd.DataFrame(rows, columns=["Circuit", "Back end", *methods, "Error / stated"])
    note = _beside_the_best(table, peers)
    table[methods] = table[methods].map("{:.3f}".format, na_action="ignore")
    publish("hardware", "values", table, note)


def _beside_the_best(table, peers):
    ratios = (table[peers].min(axis=1) / table["qurious"]).dropna()
    return " ".join(
        f"{'After drift' if drifted else 'With the published errors'}, the best peer's error on "
        f"each circuit is {number(some.min())} to {number(some.max())} times ours."
        for drifted, some in ratios.groupby(table["Back end"].str.endswith(DRIFTED))
    )
