"""Set rows aside for scoring, before anything is fitted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qurious.data import Dataset
from qurious.errors import InputError

_MOST_HELD_OUT = 2_000


@dataclass(frozen=True)
class Split:
    """A data set in two parts. Row numbers are positions in the data set.

    `pool` holds every row that is not `held_out`, the `unlabelled` ones included: they cannot be
    asked about, but they still show how the features are spread.
    """

    X: NDArray[Any]
    y: NDArray[Any]
    pool: NDArray[np.intp]
    held_out: NDArray[np.intp]
    unlabelled: NDArray[np.intp]
    preprocessor: Any
    seed: int


def split(dataset: Dataset, seed: int = 0, held_out: float = 0.3) -> Split:
    """Hold out a share of each class, up to about 2,000 rows, and leave the pool one of each."""
    if not 0 < held_out < 1:
        raise InputError(f"held_out must lie between 0 and 1, but it was {held_out!r}.")
    if not 0 <= seed < 2**32:
        raise InputError(f"seed must be from 0 to {2**32 - 1:,}, but it was {seed!r}.")
    y, everything = np.asarray(dataset.y), np.arange(len(dataset.y))
    labelled = np.random.default_rng(seed).permutation(everything[dataset.labelled])
    codes, classes = pd.factorize(y[labelled], sort=True)
    counts = np.bincount(codes)
    if counts.max(initial=0) < 2:
        raise InputError(
            f"The label column {dataset.label!r} must repeat some class, so that a row can be held "
            f"out for scoring, but its {len(classes):,} labels all differ. Label more rows, or "
            "choose another column."
        )
    share = min(held_out, _MOST_HELD_OUT / len(labelled))
    quotas = np.minimum(np.rint(share * counts).astype(int), counts - 1)
    quotas[counts.argmax()] = max(quotas.max(), 1)
    aside = np.sort(np.concatenate([labelled[codes == c][:n] for c, n in enumerate(quotas)]))
    pool = np.delete(everything, aside)
    X, preprocessor = dataset.features(pool)
    return Split(X, y, pool, aside, np.delete(everything, labelled), preprocessor, seed)
