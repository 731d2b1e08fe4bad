"""Time `load_dataset(...).features()` beside `pandas.read_csv`: python -m benchmarks.tables

pandas only parses, and is told the dialect. Times are the best of two, in processor seconds.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from qurious.data import load_dataset

CASES = [
    (10_000, 10, "csv"),
    (100_000, 10, "csv"),
    (1_000_000, 10, "csv"),
    (100_000, 10, "decimal commas"),
    (200, 2_000, "csv"),
    (2_000, 2_000, "csv"),
    (20_000, 2, "text"),
    (200_000, 2, "text"),
    (10_000, 10, "xlsx"),
]
WORDS = ["the", "sample", "was", "mixed", "well,", "then", "left", "to", "dry", "café"]


def make(n_rows, n_columns, form):
    """Numbers and a label. The text form adds an identifier, four categories and a remark."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(4)).add_prefix("x")
    columns = {"kind": rng.choice(["a", "b"], n_rows)}
    if form == "text":
        columns |= {f"group {k}": rng.choice(WORDS, n_rows) for k in range(4)}
        columns["name"] = [f"S{row}" for row in range(n_rows)]
        columns["remark"] = list(map(" ".join, rng.choice(WORDS, (n_rows, 15)).tolist()))
    return frame.join(pd.DataFrame(columns))


def measure(read):
    def seconds():
        start = time.process_time()
        read()
        return time.process_time() - start

    return f"{min(seconds(), seconds()):.3f}"


def features(path):
    return load_dataset(path, "kind").features()


if __name__ == "__main__":
    print("| Rows | Numeric columns | File | qurious | pandas |")
    for n_rows, n_columns, form in CASES:
        frame = make(n_rows, n_columns, form)
        with tempfile.TemporaryDirectory() as folder:
            if form == "xlsx":
                frame.to_excel(path := Path(folder, "data.xlsx"), index=False)
                parse = partial(pd.read_excel, path, engine="calamine")
            else:
                dialect = {"sep": ";", "decimal": ","} if form == "decimal commas" else {}
                frame.to_csv(path := Path(folder, "data.csv"), index=False, **dialect)
                parse = partial(pd.read_csv, path, **dialect)
            ours, theirs = measure(partial(features, path)), measure(parse)
        print(f"| {n_rows:,} | {n_columns:,} | {form} | {ours} | {theirs} |", flush=True)
