"""The default NMR twin against the exact simulator: `python -m benchmarks.nmr_accuracy`."""

import numpy as np

from qurious import Simulator, circuits
from qurious.devices import NMRProcessor

CASES = {
    "`vqc()`": (circuits.vqc(), ["Z"]),
    "`nevqc()`, before the ratio": (circuits.nevqc(), ["ZI"]),
    "`reuploading(4, 4, 3)`": (circuits.reuploading(4, 4, 3), ["ZIII", "IZII", "IIZI"]),
    "`amplitude_encoding(16)`": (circuits.amplitude_encoding(16), ["ZIII", "IIIX"]),
}


def main() -> None:
    print("| Circuit | Mean error, raw | Corrected | Largest error, raw | Corrected |")
    print("|---" * 5 + "|")
    rng = np.random.default_rng(0)
    devices = [NMRProcessor(mitigation=each, random_state=0) for each in (None, "auto")]
    for name, (circuit, observables) in CASES.items():
        X, w = rng.normal(size=(200, circuit.n_features)), rng.normal(size=circuit.n_weights)
        exact = Simulator().measure(circuit, observables, X, w).joint
        errors = [abs(each.measure(circuit, observables, X, w).joint - exact) for each in devices]
        cells = [f"{summary(each):.3f}" for summary in (np.mean, np.max) for each in errors]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
