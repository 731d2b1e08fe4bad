"""The data sets that need no file and no network."""

import re
from collections.abc import Sequence
from math import pi

import numpy as np

from qurious.data._synthetic import arc_pattern, spin_chain
from qurious.data._table import Table

_ARC_WIDTHS = {"pattern-1": pi / 2, "pattern-2": 3 * pi / 8, "pattern-3": pi / 4}
_LABELS = {"iris": "species", "wine": "cultivar", "breast-cancer": "diagnosis"}
_DIGIT_PAIR = re.compile(r"digits-([0-9])-(?!\1)([0-9])")
BUILT_IN = (*_LABELS, "digits", "digits-3-8", "moons", "circles", *_ARC_WIDTHS, "spin-chain")


def is_built_in(name: str) -> bool:
    """Whether `built_in` knows `name`."""
    return name in BUILT_IN or _DIGIT_PAIR.fullmatch(name) is not None


def built_in(name: str) -> tuple[Table | np.ndarray, str, np.ndarray]:
    """A set's rows, the name of its label, and the labels. The same every time."""
    if name == "spin-chain":
        states, phases = spin_chain(4, 300, random_state=0)
        return states, "phase", phases
    if name in _ARC_WIDTHS:
        X, y = arc_pattern(_ARC_WIDTHS[name], 500, random_state=0)
        return _tabulate(name, X, ("cos_x", "sin_x"), "label", y)

    from sklearn import datasets

    if name == "moons":
        X, y = datasets.make_moons(400, noise=0.15, random_state=0)
        return _tabulate(name, X, ("x1", "x2"), "label", y)
    if name == "circles":
        X, y = datasets.make_circles(400, noise=0.1, factor=0.5, random_state=0)
        return _tabulate(name, X, ("x1", "x2"), "label", y)
    if name in _LABELS:
        bunch = getattr(datasets, f"load_{name.replace('-', '_')}")()
        y = bunch.target_names[bunch.target].astype(object)
        return _tabulate(name, bunch.data, bunch.feature_names, _LABELS[name], y)
    bunch = datasets.load_digits()
    wanted = np.isin(bunch.target, [int(digit) for digit in name.split("-")[1:]] or range(10))
    return _tabulate(name, bunch.data[wanted], bunch.feature_names, "digit", bunch.target[wanted])


def _tabulate(
    name: str, X: np.ndarray, columns: Sequence[str], label: str, y: np.ndarray
) -> tuple[Table, str, np.ndarray]:
    features = dict(zip(columns, X.T.tolist(), strict=True))
    return Table.of(name, features | {label: y.tolist()}), label, y
