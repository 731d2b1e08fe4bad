"""The simulation methods, and the choice among them.

Programs reach these through `qurious.Simulator`, which checks and converts their input. Here,
circuits have no load gates, and `X` and `w` are C-ordered arrays of floats that are wide enough.
"""

from qurious.engine._channels import Channel, Depolarizing, Relaxation
from qurious.engine._choice import NANOSECONDS_PER_WORK, Simulation, best
from qurious.engine._clifford import clifford_expectations, clifford_steps
from qurious.engine._expectations import (
    expectations,
    gradients,
    is_quicker_at_once,
    seconds_of_expectations,
)
from qurious.engine._fidelities import fidelities, seconds_of_fidelities
from qurious.engine._inversion import runs_in_stages
from qurious.engine._memory import require_memory, require_qubits, row_chunks
from qurious.engine._noisy import NoisyCircuit, Supports
from qurious.engine._options import DEFAULTS, MAX_BOND, METHOD_NAMES, Options
from qurious.engine._outcomes import probabilities, sampling, work_of_probabilities
from qurious.engine._prefix import has_quick_prefix, shares_prefix
from qurious.engine._products import products
from qurious.engine._run import states
from qurious.engine._threads import in_parallel, n_threads

__all__ = [
    "DEFAULTS",
    "MAX_BOND",
    "METHOD_NAMES",
    "NANOSECONDS_PER_WORK",
    "Channel",
    "Depolarizing",
    "NoisyCircuit",
    "Options",
    "Relaxation",
    "Simulation",
    "Supports",
    "best",
    "clifford_expectations",
    "clifford_steps",
    "expectations",
    "fidelities",
    "gradients",
    "has_quick_prefix",
    "in_parallel",
    "is_quicker_at_once",
    "n_threads",
    "probabilities",
    "products",
    "require_memory",
    "require_qubits",
    "row_chunks",
    "runs_in_stages",
    "sampling",
    "seconds_of_expectations",
    "seconds_of_fidelities",
    "shares_prefix",
    "states",
    "work_of_probabilities",
]
