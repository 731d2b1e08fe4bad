"""From a checked request to the scans that answer it."""

from itertools import repeat
from typing import NamedTuple, cast

from numpy.typing import NDArray

from qurious.circuits import Circuit, Observables, PauliSum, expand_loads
from qurious.devices._capabilities import Exact, Scan
from qurious.measurement import Sums, bases_of, sums


class Scans(NamedTuple):
    """One scan a basis, which between them measure `n_strings` strings.

    Unless those are the observables themselves, `sums` says how they add up.
    """

    scans: list[Scan]
    n_strings: int
    sums: Sums | None = None


def plan_scans(
    circuit: Circuit,
    observables: Observables,
    X: NDArray,
    w: NDArray,
    correlations: bool = False,
    exact: Exact | None = None,
    gradients: bool = False,
) -> Scans:
    """With `correlations`, the scans also measure what the variance of a sum needs.

    The simulator `exact` may find all the values at once, or all the `gradients`.
    """
    circuit, X = expand_loads(circuit, X)
    if PauliSum not in map(type, observables):
        strings, plan = cast(tuple[str, ...], observables), None
        scans = [Scan(basis, X, w) for basis in bases_of(circuit, observables)]
    else:
        plan = sums(circuit, observables, correlations)
        shared = zip(plan.bases, repeat(1.0) if exact else plan.shares(w), strict=False)
        strings, scans = tuple(plan.strings), [Scan(basis, X, w, share) for basis, share in shared]
    if exact and len(scans) > 1:
        scans = exact.merged(circuit, strings, scans, gradients)
    return Scans(scans, len(strings), plan)
