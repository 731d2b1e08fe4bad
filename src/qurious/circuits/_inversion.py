"""HHL circuits described by their stages, so that a simulator need not go gate by gate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from numpy.typing import NDArray

from qurious.circuits._circuit import Circuit
from qurious.circuits._gates import Gate


@dataclass(frozen=True, eq=False)
class Inversion:
    """Prepare `vector`, estimate a matrix's eigenvalues on a clock, and rotate a flag.

    The clock starts with the amplitudes `window`. Where it reads k, the flag gets the amplitude
    `amplitudes[k]` for 1. The matrix has the orthonormal `eigenvectors`, as columns, with the
    eigenvalues `ticks[:-1]`, in ticks of the clock. All its other eigenvalues are `ticks[-1]`.
    """

    vector: NDArray
    eigenvectors: NDArray
    ticks: NDArray
    window: NDArray
    amplitudes: NDArray


class OverlapTest(NamedTuple):
    """Undo the estimation, apply the oracle of `table`, and interfere with the row's features.

    The last qubit gives the features' branch the probability `reference_share`.
    """

    table: NDArray
    reference_share: float


class InversionCircuit(Circuit):
    """A circuit that runs `inversion`, and then `overlap` if it has one.

    `build` gives the same circuit gate by gate. It is called only if the gates are asked for,
    since their dense matrices take far longer to make than the stages take to simulate.
    """

    inversion: Inversion
    overlap: OverlapTest | None
    _build: Callable[[], Circuit]

    def __init__(
        self,
        n_qubits: int,
        inversion: Inversion,
        overlap: OverlapTest | None,
        build: Callable[[], Circuit],
    ) -> None:
        vars(self).update(n_qubits=n_qubits, inversion=inversion, overlap=overlap, _build=build)
        # `Circuit` would find these from the gates.
        width = overlap.table.shape[1] if overlap else 0
        vars(self).update(n_features=width, n_weights=0, post_selects=bool(overlap))

    @cached_property
    def gates(self) -> tuple[Gate, ...]:
        """The gates, in order."""
        return self._build().gates

    @property
    def observable(self) -> str:
        """What is read on the last qubit: Z after an overlap, and else whether the flag is 1."""
        return ("Z" if self.overlap else "1").rjust(self.n_qubits, "I")
