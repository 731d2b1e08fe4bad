"""The processor time that a fake back end takes, beside plain Qiskit on the same circuits.

python -m benchmarks.backends [CASE ...]
"""

import warnings
from argparse import ArgumentParser
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
import qiskit
from qiskit_aer.primitives import SamplerV2
from qiskit_ibm_runtime import fake_provider
from sklearn.datasets import load_breast_cancer, load_wine

from benchmarks._pages import add_publish, number, publish
from qurious import KernelClassifier, VariationalClassifier, circuits
from qurious.devices import Device, QiskitDevice
from qurious.measurement import Samples, tally

BACKENDS = {"fake_manila": fake_provider.FakeManilaV2, "fake_fez": fake_provider.FakeFez}


# Aer's sampler keeps its noise model. IBM's own builds it again for every job, which is slower.
_sampler = cache(SamplerV2.from_backend)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PlainQiskit(Device):
    """Transpiles each circuit once, and gives its bindings to `SamplerV2` in one call.

    `seconds` holds the time inside those two calls, and nothing else.
    """

    backend: Any
    seconds: list[float] = field(default_factory=list)
    description, queued = "plain Qiskit", True

    @property
    def max_qubits(self):
        return self.backend.num_qubits

    @cached_property
    def _native(self):
        @cache
        def native(circuit, qubits):
            pruned, present = circuits.prune(circuit, qubits)
            logical = circuits.to_qiskit(pruned)
            logical.add_register(bits := qiskit.ClassicalRegister(len(qubits), "bits"))
            logical.measure([present.index(q) for q in reversed(qubits)], bits)
            return self._timed(qiskit.transpile, logical, self.backend, seed_transpiler=0)

        return native

    def _run(self, job, rng):
        native = self._native(*job.on_gates)
        values = job.settings[:, [int(each.name[1:]) for each in native.parameters]]
        sampler, pub = _sampler(self.backend), (native, values, job.shots)
        [result] = self._timed(lambda: sampler.run([pub]).result())
        return Samples(tally(job.on_gates[1], result.data.bits.array), self._quote(job))

    def _timed(self, function, *arguments, **options):
        start = process_time()
        found = function(*arguments, **options)
        self.seconds.append(process_time() - start)
        return found


def _request(n_qubits, n_rows):
    circuit = circuits.zz_encoding(n_qubits, 1, False).then(circuits.layered(n_qubits))
    rng = np.random.default_rng(0)
    return circuit, rng.normal(size=(n_rows, n_qubits)), rng.normal(size=circuit.n_weights)


def _measure(n_qubits, n_rows, device):
    circuit, X, w = _request(n_qubits, n_rows)
    device.measure(circuit, [("I" * q + "Z").ljust(n_qubits, "I") for q in range(n_qubits)], X, w)


def _gradient(n_qubits, n_rows, device):
    circuit, X, w = _request(n_qubits, n_rows)
    device.gradient(circuit, "Z" * n_qubits, X, w)


def _fit(model, load, device, **options):
    X, y = load(return_X_y=True)
    model(device=device, random_state=0, **options).fit(X[::2], y[::2]).score(X[1::2], y[1::2])


CASES = {
    "measure-small": ("4 qubits, 10 rows", partial(_measure, 4, 10)),
    "measure-large": ("4 qubits, 1,000 rows", partial(_measure, 4, 1000)),
    "gradient": ("Gradient, 4 qubits, 20 rows", partial(_gradient, 4, 20)),
    "kernel": ("Kernel fit and score, wine", partial(_fit, KernelClassifier, load_wine)),
    "variational": (
        "Variational fit and score, breast cancer",
        partial(_fit, VariationalClassifier, load_breast_cancer),
    ),
    "measure-8": ("8 qubits, 20 rows", partial(_measure, 8, 20)),
}
# fake_manila has five qubits. On fake_fez the models take more, and Aer then needs many minutes.
SKIPPED = {"fake_manila": ["measure-8"], "fake_fez": ["kernel", "variational"]}


def _ours(case, backend):
    start = process_time()
    case(QiskitDevice(backend, random_state=0))
    return process_time() - start


def _theirs(case, backend):
    case(device := PlainQiskit(backend=backend, shots=1024, mitigation=None))
    return sum(device.seconds)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=[*BACKENDS])
    add_publish(parser)
    options, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for name in options.backends:
        # Each loads its back end, compiles, and builds its noise model before the clock starts.
        backends = {timer: BACKENDS[name]() for timer in (_ours, _theirs)}
        for timer, backend in backends.items():
            timer(partial(_measure, 2, 1), backend)
        for key in options.cases or CASES:
            if key in SKIPPED[name]:
                continue
            title, case = CASES[key]
            ours, theirs = (timer(case, backend) for timer, backend in backends.items())
            rows.append((title, name, ours, theirs, theirs / ours))
            print(*rows[-1], flush=True)
    table = pd.DataFrame(rows, columns=["Work", "Back end", "qurious, s", "Qiskit, s", "Ratio"])
    low, high = map(number, (table["Ratio"].min(), table["Ratio"].max()))
    publish("hardware", "backends", table, f"qurious is {low} to {high} times as fast.")


if __name__ == "__main__":
    main()
