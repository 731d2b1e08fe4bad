"""What `States` and `Shadows` share: a sequence of rows that are not rows of numbers."""

from collections.abc import Sequence
from copy import copy
from typing import Any, NoReturn, Self

import numpy as np

from qurious.errors import InputError


class QuantumRows:
    """Immutable rows, each of which describes one state of `n_qubits`.

    Indexing by a number, a slice, a mask or row numbers gives rows of the same kind, so
    scikit-learn's splitters can divide them.
    """

    ndim = 2

    def __init__(self, items: Sequence[Any], n_qubits: int) -> None:
        self._items, self._n_qubits = np.fromiter(items, object, len(items)), n_qubits

    @property
    def n_qubits(self) -> int:
        """The number of qubits in each state."""
        return self._n_qubits

    @property
    def shape(self) -> tuple[int, int]:
        """The number of states and the number of qubits."""
        return len(self), self.n_qubits

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, key: Any) -> Self:
        if isinstance(key, tuple):  # scikit-learn asks for rows[numbers, ...]
            if any(rest is not ... and rest != slice(None) for rest in key[1:]):
                raise InputError(f"{type(self).__name__} can be indexed by row only.")
            key = key[0]
        taken = copy(self)
        taken._items = self._items[np.atleast_1d(np.arange(len(self))[key])]
        return taken

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise InputError(
            f"{type(self).__name__} are not a table of numbers. KernelClassifier, KernelRegressor "
            "and qurious's other models take them. Put qurious.PauliReader() before any other "
            "model, in a pipeline."
        )
