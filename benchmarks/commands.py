"""Wall time and peak memory of the main commands, each in a new process, at two sizes.

python -m benchmarks.commands
python -m benchmarks.commands --rows 100000   # then 1,000,000
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

# A child's peak memory is never below its parent's, so this process imports no library.
MAKE_TABLES = """
import sys, pandas as pd
from sklearn.datasets import make_classification
sizes = list(map(int, sys.argv[1:]))
X, y = make_classification(max(sizes), 10, n_informative=5, n_classes=3, random_state=0)
table = pd.DataFrame(X.round(4)).add_prefix("x").assign(kind=y)
for n in sizes:
    table[:n].to_csv(f"known-{n}.csv", index=False)
    table[:n].drop(columns="kind").to_csv(f"new-{n}.csv", index=False)
"""
ONCE = (
    "learn --help",
    "learn wine --model svm",
    "learn wine",
    "learn wine --resume",
    "learn wine --model variational --force",
    "learn wine --model hhl --force",
    "learn wine --shots 1024 --force",
    "calibrate",
    "pulse cx C F1",
    "reproduce nmr --no-sweep",
)
AT_EACH_SIZE = (
    "learn known-{n}.csv --label kind --max-labels 50 --out run --force",
    "predict run/model.qurious new-{n}.csv",
    "label new-{n}.csv",  # with no input, it ends at its first question
)


def measure(command: str, folder: str) -> tuple[float, float]:
    """Seconds and MiB."""
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    log, began = Path(folder, "log.txt"), time.perf_counter()
    with log.open("wb") as errors:
        process = subprocess.Popen(
            [sys.executable, "-m", "qurious", *command.split()],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
    if process.returncode != (2 if "svm" in command else 0):
        sys.exit(f"qurious {command} ended with {process.returncode}:\n{log.read_text()}")
    return seconds, usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000, help="the smaller size")
    sizes = [(rows := parser.parse_args().rows), 10 * rows]
    with TemporaryDirectory() as scratch:
        subprocess.run(
            [sys.executable, "-c", MAKE_TABLES, *map(str, sizes)], cwd=scratch, check=True
        )
        for warm_up in "learn iris --max-labels 5", "pulse h C --molecule chloroform":
            measure(warm_up, scratch)  # fills the compile cache
        print(f"{'Seconds':>7} {'MiB':>6}  Command")
        for command in *ONCE, *(each.format(n=n) for each in AT_EACH_SIZE for n in sizes):
            print(
                "{:7.2f} {:6.0f}  qurious".format(*measure(command, scratch)), command, flush=True
            )
