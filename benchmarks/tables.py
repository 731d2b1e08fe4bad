"""Time `load_dataset(...).features()` beside each format's usual parser.

python -m benchmarks.tables

The parser only parses, and is told the dialect. Times are the best of two, in processor seconds.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import arff
import numpy as np
import pandas as pd
from arro3.core import Array, Table
from arro3.io import read_parquet, write_parquet
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from benchmarks._pages import add_publish, publish
from qurious.data import load_dataset

CASES = [
    (10_000, 10, "CSV"),
    (100_000, 10, "CSV"),
    (1_000_000, 10, "CSV"),
    (200, 2_000, "CSV"),
    (100_000, 10, "CSV with decimal commas"),
    (100_000, 2, "CSV with text"),
    (100_000, 2, "CSV with units and dates"),
    (10_000, 10, "xlsx"),
    (100_000, 10, "Parquet"),
    (100_000, 10, "npz"),
    (10_000, 10, "ARFF"),
    (10_000, 10, "LIBSVM"),
]
WORDS = ["the", "sample", "was", "mixed", "well,", "then", "left", "to", "dry", "café"]


def make(n_rows, n_columns, form):
    """Numbers and a label, and any other columns that the form has."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(4)).add_prefix("x")
    columns = {"label": rng.integers(2, size=n_rows)}
    if "text" in form:
        columns |= {f"group {k}": rng.choice(WORDS, n_rows) for k in range(4)}
        columns["name"] = [f"S{row}" for row in range(n_rows)]
        columns["remark"] = list(map(" ".join, rng.choice(WORDS, (n_rows, 15)).tolist()))
    if "units" in form:
        columns["price"] = [f"${value:,.2f}" for value in rng.lognormal(7, 1, n_rows)]
        columns["mass"] = [f"{value:.2f} kg" for value in rng.normal(70, 10, n_rows)]
        columns["born"] = np.datetime64("1950-01-01") + rng.integers(20_000, size=n_rows)
    return frame.join(pd.DataFrame(columns))


def save(frame, form, path):
    """Write the file, and return the usual parser's name and a call of it."""
    if form == "xlsx":
        with path.open("wb") as file:
            frame.to_excel(file, index=False)
        return "pandas with calamine", partial(pd.read_excel, path, engine="calamine")
    arrays = {name: np.array(column) for name, column in frame.items()}
    if form == "Parquet":
        write_parquet(Table.from_pydict({name: Array(a) for name, a in arrays.items()}), path)
        return "arro3", lambda: read_parquet(path).read_all()
    if form == "npz":
        with path.open("wb") as file:
            np.savez(file, **arrays)
        return "NumPy", lambda: dict(np.load(path))
    if form == "ARFF":
        attributes = [(name, "NUMERIC") for name in frame]
        rows = frame.to_numpy().tolist()
        path.write_text(arff.dumps({"relation": "data", "attributes": attributes, "data": rows}))
        return "liac-arff", lambda: arff.loads(path.read_text())
    if form == "LIBSVM":
        dump_svmlight_file(frame.drop(columns="label"), frame["label"], str(path))
        return "scikit-learn", partial(load_svmlight_file, path)
    dialect = {"sep": ";", "decimal": ","} if "commas" in form else {}
    frame.to_csv(path, index=False, **dialect)
    return "pandas", partial(pd.read_csv, path, **dialect)


def measure(read):
    def seconds():
        start = time.process_time()
        read()
        return time.process_time() - start

    return min(seconds(), seconds())


def features(path):
    return load_dataset(path, "label").features()


def row(n_rows, n_columns, form):
    frame = make(n_rows, n_columns, form)
    with tempfile.TemporaryDirectory() as folder:
        name, parse = save(frame, form, path := Path(folder, "data"))
        return {
            "File": form,
            "Rows": n_rows,
            "Columns": frame.shape[1],
            "qurious, s": measure(partial(features, path)),
            "Parsing alone, s": measure(parse),
            "Parser": name,
        }


if __name__ == "__main__":
    add_publish(parser := argparse.ArgumentParser(description=__doc__))
    parser.parse_args()
    publish("commands", "files", pd.DataFrame([row(*case) for case in CASES]))
