"""The kernel of states that a reader has turned into a table of local observables."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, QuantumRows
from qurious.devices import Simulator
from qurious.errors import InputError
from qurious.models._scaling import Unscaled
from qurious.models.kernel._design import KernelConfig
from qurious.models.kernel._encoding import Encoding
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.quantum import PauliReader

_USUAL_RATE = 1.0  # typical states then have a kernel of exp(-2)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LocalKernel(QuantumKernel):
    """A Gaussian or linear kernel of the `reader`'s scaled values, each times its `scales`.

    The states have been measured already, so it runs no circuit.
    """

    reader: PauliReader
    scales: NDArray

    @staticmethod
    def of(reader: PauliReader, config: KernelConfig) -> LocalKernel:
        """The kernel of a fitted reader. `config.angle_scale` sets its length scale."""
        width, is_linear = len(reader.names_), config.kernel == "linear"
        scales = np.full(width, np.sqrt(_USUAL_RATE / width))
        if config.angle_scale is not None:
            scales = np.full(width, config.angle_scale / 2)
        elif config.relevance is not None:
            widening = np.sqrt(_USUAL_RATE) / np.linalg.norm(config.relevance)
            scales = config.relevance * (1.0 if config.regression else max(widening, 1.0))
        nothing = Encoding(Circuit(reader.n_qubits_), Unscaled(), np.zeros((1, 0)))
        kind = "linear" if is_linear else "projected"
        return LocalKernel(kind, nothing, Simulator(), width, reader=reader, scales=scales)

    def read(self, X: NDArray, shots: int | None = None) -> tuple[NDArray, None]:
        """The rows times `scales`, which have no variance."""
        return (X * self.scales)[:, None], None

    @property
    def can_be_simulated(self) -> bool:
        """Always true, since it is classical."""
        return True

    @contextmanager
    def simulated(self) -> Iterator[QuantumKernel]:
        """The kernel itself."""
        yield self

    @property
    def row_bytes(self) -> int:
        """The memory that one row takes."""
        return 8 * self.n_columns

    def _checked(self, X: Any) -> NDArray:
        if isinstance(X, QuantumRows):
            X = self.reader.scaled(self.reader.transform(X))
        return super()._checked(X)

    def __repr__(self) -> str:
        return f"<QuantumKernel: {self.kind}, on {self.n_columns} Pauli observables>"


def on_states(preparation: Circuit, encoding: str | Circuit) -> dict[str, Any]:
    """The options that make a kernel compare the prepared states themselves."""
    if isinstance(encoding, Circuit) and encoding.loads:
        return {}
    if encoding not in ("auto", "amplitude"):
        raise InputError(
            f'States need encoding="auto" or "amplitude", or a circuit that loads amplitudes, but '
            f"it was {encoding!r}."
        )
    return {"encoding": "amplitude" if preparation.loads else preparation, "scale": False}
