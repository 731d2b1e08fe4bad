"""Take uneven read-out errors that nobody published out of parities.

A qubit that misreads 1 more often than 0 gives a z + b in place of z. In a parity of several
qubits, b then multiplies the parity of the others, which no line in the parity itself can undo.
Those smaller parities come from the same shots, and references show each b as the shift of Z.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import support
from qurious.measurement._estimates import Estimates

_MOST_QUBITS = 8  # in a longer parity, the parities of the others are too small to matter


class Parities(NamedTuple):
    """A plan for taking uneven read-out errors out of products of Z.

    `observables` are a job's own, and then the further ones that `unmixed` needs.
    Each row of `terms` has the columns of a parity, of Z on one of its qubits, and of the rest.
    """

    observables: tuple[str, ...]
    terms: NDArray

    def unmixed(self, found: Estimates, shifts: NDArray) -> Estimates:
        """Without the terms of first order in `shifts`, of which there is one an observable."""
        whole, single, rest = self.terms.T
        joint = found.joint.copy()
        np.subtract.at(joint.T, whole, (shifts[single] * found.joint[:, rest]).T)
        return replace(found, joint=joint)


@lru_cache(maxsize=256)
def parities(observables: tuple[str, ...], extends: bool) -> Parities:
    """Return the `Parities` of these observables. Without `extends`, the plan changes nothing."""
    names, terms = list(observables), []
    columns = {name: column for column, name in enumerate(names)}
    for column, name in enumerate(observables if extends else ()):
        qubits = sorted(support([name]))
        for q in qubits if set(name) <= set("IZ") and 1 < len(qubits) <= _MOST_QUBITS else ():
            parts = ("I" * q + "Z").ljust(len(name), "I"), f"{name[:q]}I{name[q + 1 :]}"
            for part in parts:
                if columns.setdefault(part, len(names)) == len(names):
                    names.append(part)
            terms.append([column, *(columns[part] for part in parts)])
    return Parities(tuple(names), np.array(terms, int).reshape(-1, 3))
