"""Processor time and peak memory of every command, each in a new process.

python -m benchmarks.commands start   # learn wine, beside the imports that it cannot do without
python -m benchmarks.commands each    # every command, on a small input
python -m benchmarks.commands rows    # those that read a table, as it grows
"""

import argparse
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from shutil import copytree
from statistics import median
from tempfile import TemporaryDirectory

# A child's peak memory is never below its parent's, so this process imports no library until
# it has finished measuring.
MAKE_INPUTS = """
import sys, pandas as pd
from PIL import Image, ImageDraw
from sklearn.datasets import make_classification, make_friedman1

def save(name, X, y):
    pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y).to_csv(name, index=False)

for n in map(int, sys.argv[1:]):
    save(f"{n}.csv", *make_classification(n, 10, n_informative=5, n_classes=3, random_state=0))
save("numeric.csv", *make_friedman1(500, random_state=0))
page = Image.new("L", (500, 100), 255)
ImageDraw.Draw(page).text((20, 20), "0123456789", font_size=60)
page.save("digits.png")
open("study.toml", "w").write('data = ["wine"]\\nseeds = 5\\nmax_labels = 20\\n')
"""
IMPORTS = 'python -c "import sklearn, pandas, numba"'
WINE = "qurious learn wine --force"
N_REPEATS = 7
EACH = (
    "qurious --help",
    "qurious learn --help",
    "qurious learn wine --model svm",
    WINE,
    "qurious learn wine --resume",
    "qurious predict wine-run/model.qurious wine",
    "qurious learn wine --model variational --force",
    "qurious learn wine --model hhl --force",
    "qurious learn wine --shots 1024 --force",
    "qurious learn wine --shots 1024 --dry-run",
    "qurious learn numeric.csv --label y --max-labels 50 --force",
    "qurious label 1000.csv --ignore y",
    "qurious ocr digits.png",
    "qurious study study.toml --jobs 1",
    "qurious calibrate --force",
    "qurious pulse cx C F1",
    "qurious reproduce nmr --no-sweep --force",
    "qurious reproduce photonic --seeds 2 --jobs 1 --force",
)
SIZES = (10_000, 100_000, 1_000_000)
AT_EACH_SIZE = (
    "qurious learn {n}.csv --label y --max-labels 50 --out run --force",
    "qurious predict run/model.qurious {n}.csv",
    "qurious label {n}.csv --ignore y",  # with no input, it ends at its first question
)
Row = dict[str, object]


def measure(command: str, folder: str) -> tuple[float, float]:
    """Processor seconds and MiB. With more threads, their idle spinning would count too."""
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    variables |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    program, *arguments = shlex.split(command)
    log = Path(folder, "log.txt")
    with log.open("wb") as errors:
        process = subprocess.Popen(
            [sys.executable, *["-m", "qurious"] * (program == "qurious"), *arguments],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = usage.ru_utime + usage.ru_stime, os.waitstatus_to_exitcode(status)
    if process.returncode != (2 if "svm" in command else 0):
        sys.exit(f"{command} ended with {process.returncode}:\n{log.read_text()}")
    return seconds, usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)


def start(folder: str) -> Iterator[Row]:
    turns = [[measure(each, folder) for each in (IMPORTS, WINE)] for _ in range(1 + N_REPEATS)][1:]
    for at, command in enumerate((IMPORTS, WINE)):
        yield {
            "Command": f"`{command}`",
            "Seconds": median(turn[at][0] for turn in turns),
            "Ratio": median(turn[at][0] / turn[0][0] for turn in turns),
            "MiB": median(turn[at][1] for turn in turns),
        }


def each(folder: str) -> Iterator[Row]:
    with TemporaryDirectory() as copy:  # a first pass compiles whatever each command needs
        copytree(folder, copy, dirs_exist_ok=True)
        for command in EACH:
            measure(command, copy)
    for command in EACH:
        seconds, memory = measure(command, folder)
        yield {"Command": f"`{command}`", "Seconds": seconds, "MiB": memory}


def rows(folder: str) -> Iterator[Row]:
    measure(WINE, folder)  # which compiles the simulator
    for command in AT_EACH_SIZE:
        for n in SIZES:
            seconds, memory = measure(command.format(n=n), folder)
            name = f"`{command.split()[1]}`"
            yield {"Command": name, "Rows": n, "Seconds": seconds, "MiB": memory}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("part", choices=(parts := {f.__name__: f for f in (start, each, rows)}))
    parser.add_argument("--publish", action="store_true", help="write the figures into the manual")
    part = parser.parse_args().part
    with TemporaryDirectory() as scratch:
        sizes = map(str, SIZES if part == "rows" else [1000])
        subprocess.run([sys.executable, "-c", MAKE_INPUTS, *sizes], cwd=scratch, check=True)
        found = list(parts[part](scratch))

    import pandas as pd

    from benchmarks._pages import publish

    note = "`qurious learn wine` takes {:.2f} times as long as the imports."
    note = note.format(found[-1]["Ratio"]) if part == "start" else ""
    publish("commands", part, pd.DataFrame(found), note=note)
