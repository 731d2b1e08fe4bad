"""What `learn` and `predict` do differently where the rows are quantum states."""

from typing import Any

from numpy.typing import NDArray

import qurious  # its names load on first use, so a table's mistakes are refused without them
from qurious.data import Dataset
from qurious.errors import InputError


def quantum_rows(dataset: Dataset) -> Any:
    """The `States` or `Shadows` of a data set that has them."""
    arrays = dataset.quantum
    try:
        return qurious.States(**arrays) if "states" in arrays else qurious.Shadows(**arrays)
    except InputError as error:
        raise InputError(f"{dataset.name} cannot be read as quantum data. {error}") from None


def pauli_table(rows: Any, pool: NDArray) -> NDArray:
    """The rows' local observables, for the classical yardstick. No device is used."""
    reader = qurious.PauliReader().fit(rows[pool])
    return reader.scaled(reader.transform(rows))


def observables_note(model: Any) -> list[str]:
    """Name the observables that best account for each class, or the target, if the model can."""
    if not (hasattr(model, "explain") and hasattr(model, "reader_")):
        return []
    has_classes = hasattr(model, "classes_")
    parts = [
        f"{row.when} {row.observable} for {repr(row.score) if has_classes else 'high values'}"
        for row in model.explain(1 if has_classes else 3).itertuples()
        if row.share
    ]
    return [f"The observables that counted most: {'; '.join(parts[:8])}."] if parts else []
