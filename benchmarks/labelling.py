"""How `qurious label` does, with a script in the person's place.

python -m benchmarks.labelling wait      # the time from an answer to the next question
python -m benchmarks.labelling honesty   # the accuracy estimate and the doubts, against the truth
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from benchmarks._pages import add_publish, publish
from qurious.data import load_dataset
from qurious.workflows import DEFAULT_MODEL
from qurious.workflows.labelling import Labelling

TARGET_SECONDS = 0.2
SETS = ("breast-cancer", "moons", "digits-3-8", "digits")


def wait(folder: Path, options: argparse.Namespace) -> bool:
    """Time all that an interface does between a key and the next screen, but for drawing."""
    X, y = make_classification(
        options.rows, 20, n_informative=8, n_classes=4, class_sep=2, random_state=0
    )
    pd.DataFrame(X).add_prefix("x").to_csv(table := folder / "pool.csv", index=False)
    seconds, n_fresh, began = [], 0, time.perf_counter()
    with Labelling(table, model=options.model, out=folder) as session:
        question = session.question()
        first = time.perf_counter() - began
        for _ in range(options.labels):
            time.sleep(options.think)
            began = time.perf_counter()
            session.answer(question.row, y[question.row])
            question, status = session.question(), session.status()
            seconds.append(time.perf_counter() - began)
            n_fresh += not status.training
        began = time.perf_counter()
        session.finish()
        last = time.perf_counter() - began
    median, worst = np.quantile(seconds, [0.5, 1])
    waits = {
        "The first question, once Python has its libraries": first,
        "The next question, median": median,
        "The next question, worst": worst,
        "Writing the results": last,
    }
    note = (
        f"On {options.rows:,} rows, with {options.think} s between answers, training had caught up "
        f"for {n_fresh} of {options.labels} questions."
    )
    publish("labels", "wait", pd.Series(waits, name="Seconds").rename_axis("Wait").to_frame(), note)
    return worst <= TARGET_SECONDS


def honesty(folder: Path, options: argparse.Namespace) -> bool:
    """Answer with the true class, but for one answer in twenty in a second pass."""
    runs = [
        {"Data": name, **_sitting(folder / f"{name}-{seed}", name, seed, options)}
        for name in SETS
        for seed in range(options.seeds)
    ]
    table = pd.DataFrame(runs).groupby("Data", sort=False).mean().map("{:.1%}".format)
    note = f"Each figure is a mean over {options.seeds} runs of {options.labels} answers."
    publish("labels", "honesty", table, note)
    return True


def _sitting(out: Path, name: str, seed: int, options: argparse.Namespace) -> dict[str, float]:
    truth, rng = load_dataset(name).y.astype(str), np.random.default_rng(seed)
    with Labelling(name, model=options.model, seed=seed, out=out) as session:
        for _ in range(options.labels):
            row = session.question(patience=None).row
            session.answer(row, truth[row])
        clean = session.finish()
        slips = rng.choice(list(session.answers), options.labels // 20, replace=False)
        for row in slips:
            session.answer(row, rng.choice(np.setdiff1d(truth, [truth[row]])))
        doubted = [doubt.row for doubt in session.doubts()]
    predicted, estimate = clean.table.origin == "predicted", clean.status.accuracy
    accuracy = np.mean((clean.table[session.items.label] == truth)[predicted])
    return {
        "True accuracy": accuracy,
        "Estimate": estimate.value,
        "Interval held it": estimate.low <= accuracy <= estimate.high,
        "Wrong answers doubted": np.isin(slips, doubted).mean(),
        "Right answers doubted": len(set(doubted) - set(slips)) / (options.labels - len(slips)),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["wait", "honesty"])
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--labels", type=int, default=100)
    parser.add_argument("--think", type=float, default=0.3, help="seconds before each answer")
    parser.add_argument("--seeds", type=int, default=5)
    add_publish(parser)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        passed = {"wait": wait, "honesty": honesty}[arguments.what](Path(scratch), arguments)
    raise SystemExit(not passed)
