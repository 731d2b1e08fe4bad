"""The default NMR twin against the exact simulator: `python -m benchmarks.nmr_accuracy`."""

import time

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
    print("| Circuit | Mean error | Largest error | CPU ms a row |\n|---|---|---|---|")
    device, rng = NMRProcessor(random_state=0), np.random.default_rng(0)
    for name, (circuit, observables) in CASES.items():
        X, w = rng.normal(size=(200, circuit.n_features)), rng.normal(size=circuit.n_weights)
        device.measure(circuit, observables, X[:1], w)  # builds the pulses' channels
        start = time.process_time()
        found = device.measure(circuit, observables, X, w)
        milliseconds = 1000 * (time.process_time() - start) / len(X)
        errors = abs(found.joint - Simulator().measure(circuit, observables, X, w).joint)
        print(f"| {name} | {errors.mean():.3f} | {errors.max():.3f} | {milliseconds:.1f} |")


if __name__ == "__main__":
    main()
