"""Read tables as people save them, turn them into features, and load the built-in data sets."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names

if TYPE_CHECKING:
    from qurious.data._builtin import BUILT_IN
    from qurious.data._chains import GroundStates, annni_chain, cluster_chain, ground_states
    from qurious.data._columns import Column
    from qurious.data._dataset import Dataset, load_dataset, load_images
    from qurious.data._preprocessor import Preprocessor
    from qurious.data._read import read_table
    from qurious.data._synthetic import arc_pattern, spin_chain
    from qurious.data._table import Table
    from qurious.data._write import write_csv

__all__ = [
    "BUILT_IN",
    "Column",
    "Dataset",
    "GroundStates",
    "Preprocessor",
    "Table",
    "annni_chain",
    "arc_pattern",
    "cluster_chain",
    "ground_states",
    "load_dataset",
    "load_images",
    "read_table",
    "spin_chain",
    "write_csv",
]

# Reading images needs no pandas.
__getattr__ = lazy_names(__name__)
