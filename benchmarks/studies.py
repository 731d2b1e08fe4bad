"""Time the study harness: `python -m benchmarks.studies [cores] [overhead] [scale]`.

Every figure is wall-clock time, so it needs a quiet machine with two cores or more.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from threadpoolctl import threadpool_limits

from qurious.data import load_dataset
from qurious.workflows import make_model, run, split
from qurious.workflows.studies import Study


def command(text: str, n_jobs: int) -> tuple[float, float]:
    """Seconds and peak MB of the whole command: start-up, runs, tables, page and figures."""
    with TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(text)
        args = [sys.executable, "-m", "qurious", "study", "study.toml", "--jobs", str(n_jobs)]
        start = perf_counter()
        process = subprocess.Popen(
            args, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = perf_counter() - start
    if status:
        raise SystemExit(f"The study failed:\n{text}")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def cores(n_runs: int = 400) -> None:
    """The command on one core and on two."""
    text = 'data = ["wine"]\nmodels = ["kernel"]\nmax_labels = 30\nseeds = {}'
    command(text.format(1), 1)  # fills the compile cache
    one, two = (command(text.format(n_runs // 4), n_jobs)[0] for n_jobs in (1, 2))
    print(f"cores: {n_runs} runs take {one:.1f} s on one and {two:.1f} s on two: {one / two:.2f}x")


def overhead(n_runs: int = 200) -> None:
    """A saved study with its report, against a bare loop over the same runs."""
    dataset = load_dataset("wine")

    def bare(n_seeds: int) -> float:
        start = perf_counter()
        with threadpool_limits(1):
            for seed in range(n_seeds):
                data = split(dataset, seed)
                run(data, make_model("kernel", data.X[data.pool]), max_labels=15)
        return perf_counter() - start

    def harnessed(n_seeds: int) -> tuple[float, float]:
        study = Study("wine", "kernel", seeds=n_seeds, max_labels=15, random=False, baseline=False)
        times = []
        with TemporaryDirectory() as folder:
            start = perf_counter()
            study.run(folder, n_jobs=1, on_progress=lambda *_: times.append(perf_counter()))
            return times[-1] - start, perf_counter() - start

    harnessed(1)
    before, (runs, whole), after = bare(n_runs), harnessed(n_runs), bare(n_runs)
    plain = (before + after) / 2
    print(
        f"overhead: on {n_runs} runs of {plain / n_runs:.3f} s, {runs / plain - 1:+.1%}, or "
        f"{whole / plain - 1:+.1%} with the report; "
        f"two bare loops differ by {after / before - 1:+.1%}"
    )


def scale() -> None:
    """The command on very short runs, where the harness's own growth would show."""
    text = 'data = ["moons"]\nmodels = ["logistic"]\nmax_labels = 2\nseeds = {}'
    for n_runs in (2, 1_000, 3_000, 10_000):
        seconds, megabytes = command(text.format(n_runs // 2), 2)
        print(f"scale: {n_runs:>6,} runs take {seconds:.1f} s and {megabytes:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cores, overhead, scale)}
    for name in sys.argv[1:] or parts:
        parts[name]()
