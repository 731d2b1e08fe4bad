"""Check the weights that users give to rows and to classes."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.errors import InputError, check_number

ClassWeight: TypeAlias = Mapping[Any, float] | str | None


def check_sample_weight(sample_weight: ArrayLike | None, n_rows: int) -> NDArray:
    """Return a weight for each row. None gives ones."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, float)
    if weights.shape != (n_rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"sample_weight must be {n_rows} finite numbers, none negative.")
    if not weights.any():
        raise InputError("sample_weight must have at least one weight that is not zero.")
    return weights


def check_class_weight(class_weight: ClassWeight) -> None:
    if isinstance(class_weight, Mapping):
        for name, weight in class_weight.items():
            check_number(f"class_weight[{name!r}]", weight, least=1e-30)
    elif not (
        class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced")
    ):
        raise InputError(
            "class_weight must be None, 'balanced' or a dictionary from classes to weights, "
            f"but it was {class_weight!r}."
        )


def weigh_classes(class_weight: ClassWeight, labels: NDArray, weights: NDArray) -> NDArray:
    """The rows' `weights` times those of their classes. "balanced" gives each class one total.

    A dictionary may name classes that have not turned up yet, and those that it omits have 1.
    """
    if class_weight is None:
        return weights
    classes, codes = np.unique(labels, return_inverse=True)
    if not isinstance(class_weight, Mapping):
        return weights * (weights.sum() / len(classes) / np.bincount(codes, weights))[codes]
    if class_weight and len(classes) > 1 and not class_weight.keys() & set(classes.tolist()):
        kinds = {isinstance(name, str) for name in class_weight}
        if isinstance(classes.tolist()[0], str) not in kinds:
            raise InputError(
                f"class_weight names {list(class_weight)}, but the classes are {classes.tolist()}."
            )
    return weights * np.array([class_weight.get(name, 1.0) for name in classes.tolist()])[codes]
