"""What planning for a queue costs and saves: python -m benchmarks.jobs [CASE ...].

Each case trains a model and scores the held-out rows once: on a noisy five-qubit emulator without
a queue, where plans save shots; on the same with a queue; and on a fake back end.
"""

from argparse import ArgumentParser
from functools import partial

import numpy as np
import pandas as pd
from qiskit_ibm_runtime.fake_provider import FakeFez

from benchmarks._pages import add_publish, publish
from qurious import VariationalClassifier
from qurious.data import load_dataset
from qurious.devices import Emulator, QiskitDevice, Timing
from qurious.workflows import Settings, split


def _learn(data, device, **settings):
    return Settings(**settings).train(data, device, curve=False).accuracy


def _fit(data, device, **options):
    rows, held_out = data.labelled_pool, data.held_out
    model = VariationalClassifier(**options, device=device, random_state=data.seed)
    return model.fit(data.X[rows], data.y[rows]).score(data.X[held_out], data.y[held_out])


CASES = {
    "kernel": ("`learn wine`", "wine", _learn),
    "variational": (
        "`learn iris --model variational`",
        "iris",
        partial(_learn, model="variational"),
    ),
    "angle": (
        "Wine, a four-qubit variational `fit`",
        "wine",
        partial(_fit, circuit="angle", n_qubits=4),
    ),
}


def _emulator(queued):
    """About as noisy as IBM's older processors, and as slow."""
    noise = {"depolarizing": 0.004, "readout_error": 0.02}
    timing = Timing(job_seconds=2.0, shot_seconds=0.00035)
    return Emulator(shots=1024, n_qubits=5, timing=timing, queued=queued, **noise)


def _cells(case, dataset, make_device, n_seeds):
    found = []
    for seed in range(n_seeds):
        accuracy = case(split(dataset, seed), device := make_device())
        found.append([accuracy, device.cost.jobs, device.cost.shots, device.cost.device_seconds])
    accuracy, jobs, shots, seconds = np.transpose(found)
    error = accuracy.std(ddof=1) / np.sqrt(n_seeds)
    shown = f"{100 * accuracy.mean():.1f} ± {100 * error:.1f}"
    return shown, jobs.mean(), shots.mean().round(-2), seconds.mean() / 60


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--seeds", type=int, default=10)
    add_publish(parser)
    options, rows = parser.parse_args(), []
    devices = {
        "Emulator, no queue": partial(_emulator, False),
        "Emulator, queue": partial(_emulator, True),
        "`fake_fez`": partial(QiskitDevice, FakeFez()),
    }
    for title, name, case in map(CASES.get, options.cases or CASES):
        for device, make in devices.items():
            rows.append((title, device, *_cells(case, load_dataset(name), make, options.seeds)))
            print(*rows[-1], flush=True)
    columns = ["Case", "Device", "Accuracy, %", "Jobs", "Shots", "Minutes"]
    note = f"Means of {options.seeds} splits, with the accuracy's standard error."
    publish("hardware", "jobs", pd.DataFrame(rows, columns=columns), note)


if __name__ == "__main__":
    main()
