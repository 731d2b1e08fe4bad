"""Time `qurious study` on one core and on two: python -m benchmarks.studies

Every figure is wall-clock time, so it needs a quiet machine with two cores or more.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd

from benchmarks._pages import add_publish, publish

STUDY = 'data = ["wine"]\nmax_labels = 30\nseeds = {}'
RUNS_PER_SEED = 4  # the kernel model and logistic regression, each with its random control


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


def row(n_seeds: int) -> dict[str, float]:
    (one, megabytes), (two, _) = (command(STUDY.format(n_seeds), n_jobs) for n_jobs in (1, 2))
    runs = RUNS_PER_SEED * n_seeds
    return {"Runs": runs, "Seconds on one core": one, "On two": two, "MB on one": megabytes}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 20])
    add_publish(parser)
    publish("labels", "studies", pd.DataFrame(map(row, parser.parse_args().seeds)))
