"""A loaded model's answers for new rows."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from math import isnan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_regressor

from qurious.data import Column, Dataset, Preprocessor, Table
from qurious.devices import Budget, Cost, Ledger
from qurious.errors import InputError
from qurious.models import KernelRegressor
from qurious.store import Bundle
from qurious.workflows._frames import with_columns
from qurious.workflows._quantum import quantum_rows
from qurious.workflows._unfamiliar import find_warnings, position_advice

_DIGITS = 6  # more would only show rounding error


@dataclass(frozen=True)
class Predictions:
    """What `predict` found for each row, and what that cost.

    Attributes
    ----------
    data
        The rows that were read.
    predictions
        Each row's class, or its value.
    confidences
        The model's probability for that class. It is NaN for a row with a warning, for a regressor,
        and for a model that has met only one class.
    deviations
        For a regressor, the standard deviation of each value. It is NaN for a row with a warning,
        and for a model that gives none. For a classifier this is None.
    warnings
        Why each row is unlike the training data, or "" if it is not.
    cost, device
        What the predictions cost, and a description of the device that ran them.
    notes
        What was inferred while reading, and anything else to know, as sentences.
    """

    data: Dataset
    predictions: NDArray[Any]
    confidences: NDArray[np.float64]
    cost: Cost
    device: str
    notes: tuple[str, ...]
    warnings: NDArray[np.object_]
    deviations: NDArray[np.float64] | None = None

    def to_frame(self) -> pd.DataFrame:
        """Return the input's cells as text, then `prediction`, and `confidence` or `deviation`.

        If any row has a warning, a column `warning` follows. An input column whose name is needed
        becomes `input prediction` or the like.
        """
        return pd.concat(self.frames())

    def frames(self) -> Iterator[pd.DataFrame]:
        """Yield the rows of `to_frame` in parts that take little memory."""
        added = {"prediction": self.predictions, "confidence": self.confidences.round(4)}
        if self.deviations is not None:
            added = {"prediction": self.predictions, "deviation": self.deviations}
            added = {name: values.round(self._decimals) for name, values in added.items()}
        if self.warnings.any():
            added["warning"] = self.warnings
        for part in _inputs(self.data):
            yield with_columns(part, {name: added[name][part.index] for name in added})

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data, as `qurious predict --json` prints it."""
        is_class = self.deviations is None
        sureness = self.confidences if self.deviations is None else self.deviations
        return {
            **({"paths": list(map(str, self.data.paths))} if self.data.of_images else {}),
            "predictions": self.predictions.tolist(),
            "confidences" if is_class else "deviations": [
                None if isnan(p) else p for p in sureness.tolist()
            ],
            "warnings": [warning or None for warning in self.warnings],
            "cost": asdict(self.cost),
            "device": self.device,
            "notes": list(self.notes),
        }

    @property
    def _decimals(self) -> int:
        """Enough to give `_DIGITS` digits of the differences between the predicted values."""
        size = np.ptp(self.predictions) or abs(self.predictions).max() or 1
        return _DIGITS - 1 - int(np.floor(np.log10(size)))


def answer(bundle: Bundle, dataset: Dataset, device: str, budget: Budget | None) -> Predictions:
    model, preprocessor = bundle
    notes, warnings = list(dataset.notes), np.full(len(dataset), "", dtype=object)
    X: Any
    if dataset.quantum or hasattr(getattr(model, "model_", model), "reader_"):
        if not dataset.quantum or preprocessor is not None:
            trained = "was not trained" if dataset.quantum else "was trained"
            raise InputError(
                f"The model {trained} on quantum data, so it cannot read {dataset.name!r}. "
                "Give it data of the kind that it learnt from."
            )
        X = quantum_rows(dataset)
    elif isinstance(preprocessor, Preprocessor) and dataset.table is not None:
        values = preprocessor.read(dataset.table, notes)
        warnings = find_warnings(dataset.table, preprocessor, values)
        X = preprocessor.encode(values)
    else:
        X = _features(dataset, model, preprocessor)
    with Ledger(budget) as ledger:
        found, sureness = _regress(model, X) if is_regressor(model) else _classify(model, X, notes)
    if len(unfamiliar := np.flatnonzero(warnings)) and dataset.table is not None:
        sureness[unfamiliar] = np.nan
        notes.append(
            "Rows that are unlike the training data have a warning and no "
            f"{'deviation' if is_regressor(model) else 'confidence'}: {len(unfamiliar):,} of "
            f"{len(X):,}. On line {dataset.table.lines[unfamiliar[0]]} of the file, "
            f"{warnings[unfamiliar[0]]}.{position_advice(dataset.table)}"
        )
    rest = ledger.cost, device, tuple(notes), warnings
    if is_regressor(model):
        return Predictions(dataset, found, np.full(len(X), np.nan), *rest, deviations=sureness)
    return Predictions(dataset, found, sureness, *rest)


def _classify(model: Any, X: Any, notes: list[str]) -> tuple[NDArray, NDArray]:
    # One measurement gives both columns, so they agree on a sampled device too.
    proba, classes = model.predict_proba(X), model.classes_
    if len(classes) > 1:
        return classes[proba.argmax(axis=1)], proba.max(axis=1)
    notes.append(
        f"The model has met only one class, {classes.tolist()[0]!r}, so it gives that to "
        "every row, with no confidence. Train it with more labels."
    )
    return classes.repeat(len(X)), np.full(len(X), np.nan)


def _regress(model: Any, X: Any) -> tuple[NDArray, NDArray]:
    if isinstance(getattr(model, "model_", model), KernelRegressor):
        return model.predict(X, return_std=True)
    return model.predict(X), np.full(len(X), np.nan)


def _inputs(dataset: Dataset) -> Iterator[pd.DataFrame]:
    if dataset.table is not None:
        yield from dataset.table.frames()
    elif dataset.of_images:
        columns = {"path": [str(path) for path in dataset.paths], "folder": dataset.y}
        yield pd.DataFrame(columns).iloc[:, : 2 if dataset.labelled.any() else 1]
    else:
        yield pd.DataFrame(index=range(len(dataset)))


def _features(dataset: Dataset, model: Any, preprocessor: Any) -> Any:
    from qurious.data.images import GlyphFeatures, PhotoFeatures  # slow, and most rows are a table

    if isinstance(preprocessor, GlyphFeatures | PhotoFeatures) != dataset.of_images:
        trained = "was not trained" if dataset.of_images else "was trained"
        raise InputError(
            f"The model {trained} on a folder of images, so it cannot read {dataset.name!r}. "
            "Give it data of the kind that it learnt from."
        )
    if dataset.photos:
        return dataset.photos.X
    if dataset.characters:
        return preprocessor.transform([character.glyph for character in dataset.characters])
    table = dataset.table
    if table is None:
        X, _ = dataset.features()
        if preprocessor is not None or X.shape[1] != model.n_features_in_:
            raise InputError(f"The model was not trained on rows like those of {dataset.name}.")
        return X
    # A model saved from Python takes plain numbers: by name if it knows names, else by position.
    if hasattr(model, "feature_names_in_"):
        names = [table.require("Each feature of the model", n) for n in model.feature_names_in_]
        return pd.DataFrame(_numbers(table, names), columns=model.feature_names_in_)
    if len(table.columns) != model.n_features_in_:
        raise InputError(
            f"{table.name} must have the model's {model.n_features_in_:,} feature columns and no "
            f"others, since it was saved without their names, but it has {len(table.columns):,}."
        )
    return _numbers(table, table.columns)


def _numbers(table: Table, names: Sequence[str]) -> NDArray[np.float64]:
    X = np.column_stack([Column(name, "number").read(table, name, []) for name in names])
    for row, column in np.argwhere(np.isnan(X))[:1]:
        raise table.error(names[column], row, "is not a number, and this model takes only numbers.")
    return X
