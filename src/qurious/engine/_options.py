"""What a caller may say about how its circuits are simulated."""

from collections.abc import Callable
from typing import NamedTuple

from qurious.circuits import Circuit
from qurious.errors import TooLargeError

#: The names that `Simulator(method=...)` takes.
METHOD_NAMES = ("auto", "state_vector", "contraction", "sweep", "mps")
_LEAST_WIDE_QUBITS = 10  # a smaller state vector is quicker than any method for wide circuits
#: The default limit on a bond. On 100 qubits, finding that more is needed takes a few seconds.
MAX_BOND = 128
_MODEST_BOND = 32


class BondError(TooLargeError):
    """A state is too entangled for the largest bond allowed."""


class Options(NamedTuple):
    """How circuits are to be simulated.

    `method` is one of `METHOD_NAMES`, and "auto" takes the cheapest. A matrix product state is
    compressed as far as keeps every expectation within `tolerance`. If a bond is then still above
    `max_bond`, it raises `TooLargeError`. With `on_truncation` it is cut down instead, and that
    function is told how far off an expectation or a probability can be.
    """

    method: str = "auto"
    max_bond: int = MAX_BOND
    on_truncation: Callable[[float], None] | None = None
    tolerance: float = 1e-6

    def allows(self, method: str) -> bool:
        """Whether a method may be used. Its first word is its name, so a name can have several."""
        return self.method in ("auto", method.split()[0])

    def is_wide(self, circuit: Circuit) -> bool:
        """Whether the methods for wide circuits should be asked for an offer."""
        return self.method in ("sweep", "mps") or circuit.n_qubits >= _LEAST_WIDE_QUBITS

    def modest(self) -> "Options":
        """Return the options for a first try with small bonds, which ends soon either way."""
        return self._replace(max_bond=min(self.max_bond, _MODEST_BOND), on_truncation=None)


#: The options of a plain `Simulator()`.
DEFAULTS = Options()
