"""Read a folder of public tables, as docs/benchmarks/labels.md lists them."""

from pathlib import Path

from qurious.data import load_dataset, read_table

LABELS = {"credit.csv": "default", "heart_scale": "label"}


def real_tables(folder, only=None):
    """Each file's data set by its name. The class is in the last column, but for `LABELS`."""
    return {
        path.name: load_dataset(path, LABELS.get(path.name) or read_table(path).columns[-1])
        for path in sorted(Path(folder).iterdir())
        if only is None or path.name in only
    }
