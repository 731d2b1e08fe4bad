"""Labels and circuits that the default learner needs to match plain training on arcs.

python -m benchmarks.arcs [--seeds 100] [--bench] [--publish]

The baseline is that of Ding et al.: 20 labels and 35 epochs of Adam, here without noise. A match is
within 1 point of its mean accuracy. The last arc has a random width and centre for each seed.
"""

import argparse
from math import pi

import numpy as np
import pandas as pd

from benchmarks._pages import add_publish, publish
from qurious import ActiveLearner, Simulator, VariationalClassifier, circuits
from qurious.data import arc_pattern
from qurious.devices import PhotonicBench

_POOL, _MOST_LABELS, _EPOCHS = 20, 10, 35
_EVALUATIONS = {"vqc": 2 * _POOL * _EPOCHS, "nevqc": 5 * _POOL * _EPOCHS}
_WIDTHS = {"π/2": pi / 2, "3π/8": 3 * pi / 8, "π/4": pi / 4, "random": None}


def baseline(name, pool, test, rng):
    circuit = getattr(circuits, name)()

    def output(X, w):
        x = np.arctan2(X[:, 1:], X[:, :1])
        return Simulator().expectation(circuit, "Z".ljust(circuit.n_qubits, "I"), x, w)

    (X, y), w, first, second = pool, rng.uniform(0, pi, circuit.n_weights), 0, 0
    for step in range(1, _EPOCHS + 1):
        slopes = [output(X, w + d) - output(X, w - d) for d in pi / 4 * np.eye(len(w))]
        gradient = slopes @ (output(X, w) - y)
        first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
        w = w - 0.1 * first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.999**step)) + 1e-8)
    return np.mean(np.sign(output(test[0], w)) == test[1])


def run(name, width, seed, on_bench):
    rng = np.random.default_rng(seed)
    width, centre = (width, pi / 2) if width else rng.uniform([pi / 4, 0], [3 * pi / 4, pi])
    pool, test = (arc_pattern(width, n, rng, centre) for n in (_POOL, 500))
    twin = {"offset_error_deg": 8, "random_state": seed}
    device = PhotonicBench(**twin) if on_bench else Simulator(shots=2000)
    learner = ActiveLearner(VariationalClassifier(name, device=device), random_state=seed)
    curve = [learner.score(*test) for _ in learner.start(pool[0]).steps(pool[1], _MOST_LABELS)]
    return [0, *curve], baseline(name, pool, test, rng), learner.cost_.circuits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--bench", action="store_true", help="the twin, with hidden offsets")
    add_publish(parser)
    options, rows = parser.parse_args(), []
    for name, evaluations in _EVALUATIONS.items():
        for title, width in _WIDTHS.items():
            runs = [run(name, width, seed, options.bench) for seed in range(options.seeds)]
            curves, plain, spent = map(np.array, zip(*runs, strict=True))
            short = curves < plain.mean() - 0.01
            rows.append(
                {
                    "Circuit": name,
                    "Arc": title,
                    "Baseline, %": 100 * plain.mean(),
                    "Ours, %": 100 * curves[:, -1].mean(),
                    "Labels to match": np.median([np.argmin([*row, False]) for row in short]),
                    "To stay there": np.median([np.flatnonzero(row).max() + 1 for row in short]),
                    "Circuits": spent.mean(),
                    "Of the baseline's": f"{spent.mean() / evaluations:.1%}",
                }
            )
    publish("shots", "arcs", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
