"""Time `load_dataset(...).features()` beside `pandas.read_csv`: python -m benchmarks.tables"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from qurious.data import load_dataset

CASES = [
    (1_000, 10, "csv"),
    (10_000, 10, "csv"),
    (100_000, 10, "csv"),
    (100_000, 10, "decimal commas"),
    (10_000, 10, "xlsx"),
    (1_000_000, 10, "csv"),
    (200, 5_000, "csv"),
]


def seconds(path, form):
    """Processor time for qurious, and for pandas when it is told the dialect."""
    start = time.process_time()
    load_dataset(path, "kind").features()
    middle = time.process_time()
    if form == "xlsx":
        pd.read_excel(path, engine="calamine")
    else:
        pd.read_csv(path, **dialect(form))
    return middle - start, time.process_time() - middle


def dialect(form):
    return {"sep": ";", "decimal": ","} if form == "decimal commas" else {}


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for n_rows, n_columns, form in CASES:
        frame = pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(4)).add_prefix("x")
        frame["kind"] = rng.choice(["a", "b"], n_rows)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / ("data.xlsx" if form == "xlsx" else "data.csv")
            if form == "xlsx":
                frame.to_excel(path, index=False)
            else:
                frame.to_csv(path, index=False, **dialect(form))
            ours, theirs = seconds(path, form)
        print(f"| {n_rows:,} | {n_columns:,} | {form} | {ours:.2f} | {theirs:.3f} |")
