"""The data sets that need no file and no network."""

from collections.abc import Sequence
from itertools import permutations
from math import pi

import numpy as np

from qurious.data._synthetic import arc_pattern
from qurious.data._table import Table

_ARC_WIDTHS = {"pattern-1": pi / 2, "pattern-2": 3 * pi / 8, "pattern-3": pi / 4}
_LABELS = {"iris": "species", "wine": "cultivar", "breast-cancer": "diagnosis", "digits": "digit"}
_SHAPES = {"moons": {"noise": 0.15}, "circles": {"noise": 0.1, "factor": 0.5}}
#: The names of the data sets that `load_dataset` and the commands know. All work offline, and
#: `digits-3-8` stands for any pair of digits. The first four are scikit-learn's copies of sets from
#: the UCI Machine Learning Repository. `pattern-1` to `pattern-3` come from `arc_pattern`, with
#: widths of pi/2, 3 pi/8 and pi/4, and `spin-chain` from `spin_chain`, with four spins.
BUILT_IN = (*_LABELS, "digits-3-8", *_SHAPES, *_ARC_WIDTHS, "spin-chain")
ALL_NAMES = {*BUILT_IN, *(f"digits-{a}-{b}" for a, b in permutations(range(10), 2))}


def built_in(name: str) -> Table:
    """The rows of any set but "spin-chain", which is no table. The same every time."""
    if name in _ARC_WIDTHS:
        return _tabulate(name, ("cos_x", "sin_x"), *arc_pattern(_ARC_WIDTHS[name], 500, 0))

    from sklearn import datasets

    if name in _SHAPES:
        make = getattr(datasets, f"make_{name}")
        return _tabulate(name, ("x1", "x2"), *make(400, random_state=0, **_SHAPES[name]))
    kind, *digits = name.split("-") if name.startswith("digits") else [name]
    bunch = getattr(datasets, f"load_{kind.replace('-', '_')}")()
    y = bunch.target_names[bunch.target]
    wanted = np.isin(y.astype(str), digits) if digits else slice(None)
    return _tabulate(name, bunch.feature_names, bunch.data[wanted], y[wanted], _LABELS[kind])


def _tabulate(
    name: str, columns: Sequence[str], X: np.ndarray, y: np.ndarray, label: str = "label"
) -> Table:
    features = dict(zip(map(str, columns), X.T, strict=True))
    return Table.of(name, features | {label: y}, label=label)
