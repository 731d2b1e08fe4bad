"""From counts to estimates: bases, shift rules and the allocation of shots, for any device."""

from qurious.measurement._allocation import (
    GROWTH,
    affordable_rows,
    affordable_shots,
    allocate,
    could_be_overtaken,
    measure_adaptively,
    single_round,
    times_affordable,
    worthwhile_shots,
)
from qurious.measurement._bases import Basis, bases
from qurious.measurement._correction import Correction
from qurious.measurement._cost import Cost
from qurious.measurement._counts import Counts, Samples, tally
from qurious.measurement._derandomise import choose_bases, covering_bases, even_bases
from qurious.measurement._estimates import Estimates
from qurious.measurement._job import Job, Outcomes, readout
from qurious.measurement._parities import Parities, parities
from qurious.measurement._paulis import PauliStrings, Tally, pauli_values, tally_shadows
from qurious.measurement._quantities import quantities
from qurious.measurement._queue import (
    CircuitPrices,
    jobs_are_scarce,
    jobs_left,
    require_jobs,
    spare_jobs,
)
from qurious.measurement._sharing import share_shots
from qurious.measurement._shifts import frequencies, n_shifts, shift_gradient, shifted_bindings
from qurious.measurement._sums import Sums, bases_of, sums

__all__ = [
    "GROWTH",
    "Basis",
    "CircuitPrices",
    "Correction",
    "Cost",
    "Counts",
    "Estimates",
    "Job",
    "Outcomes",
    "Parities",
    "PauliStrings",
    "Samples",
    "Sums",
    "Tally",
    "affordable_rows",
    "affordable_shots",
    "allocate",
    "bases",
    "bases_of",
    "choose_bases",
    "could_be_overtaken",
    "covering_bases",
    "even_bases",
    "frequencies",
    "jobs_are_scarce",
    "jobs_left",
    "measure_adaptively",
    "n_shifts",
    "parities",
    "pauli_values",
    "quantities",
    "readout",
    "require_jobs",
    "share_shots",
    "shift_gradient",
    "shifted_bindings",
    "single_round",
    "spare_jobs",
    "sums",
    "tally",
    "tally_shadows",
    "times_affordable",
    "worthwhile_shots",
]
