"""The processor time and memory of `qurious study`: python -m benchmarks.studies"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks._pages import add_publish, publish

STUDY = 'data = ["wine"]\nmax_labels = 30\nseeds = {}'
RUNS_PER_SEED = 4  # the kernel model and logistic regression, each with its random control


def row(n_seeds: int) -> dict[str, float]:
    """The whole command in one process: start-up, runs, tables, page and figures."""
    with TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(STUDY.format(n_seeds))
        args = [sys.executable, "-m", "qurious", "study", "study.toml", "--jobs", "1"]
        process = subprocess.Popen(args, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The study failed.")
    return {
        "Runs": RUNS_PER_SEED * n_seeds,
        "Seconds": usage.ru_utime + usage.ru_stime,
        "Peak MB": usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 10])
    add_publish(parser)
    publish("labels", "studies", pd.DataFrame(map(row, parser.parse_args().seeds)))
