"""mthree and IBM's own estimator, each given `total` shots for all rows, calibration included.

Each takes a Qiskit circuit without measurements, the physical qubits, diagonal observables in our
order, and a table of parameter values, and returns (n_rows, n_observables).
"""

import warnings

import numpy as np
import qiskit
from qiskit.quantum_info import SparseObservable, SparsePauliOp
from qiskit_ibm_runtime.executor_estimator import Estimator
from qiskit_ibm_runtime.executor_estimator.prepare import prepare

CALIBRATION_SHARE = 0.1  # of mthree's shots
MOST_QUBITS = 7  # for Aer, on which the peers run. IBM's estimator simulates the whole back end.
RANDOMIZATIONS = 32  # the least that IBM's default uses

warnings.filterwarnings("ignore", "No positive, finite standard errors")


def with_mthree(backend, circuit, layout, observables, values, total):
    import mthree

    if circuit.num_qubits > MOST_QUBITS:
        return np.full((len(values), len(observables)), np.nan)
    native = _native(backend, circuit.measure_all(inplace=False), layout)
    qubits = mthree.utils.final_measurement_mapping(native)
    mitigator = mthree.M3Mitigation(backend)
    each = int(CALIBRATION_SHARE * total / 2)  # "marginal" runs two circuits, all 0 and all 1
    mitigator.cals_from_system(qubits, each, method="marginal", async_cal=False)
    shots = int((1 - CALIBRATION_SHARE) * total / len(values))
    job = backend.run([native.assign_parameters(v) for v in values], shots=shots, seed_simulator=0)
    corrected = mitigator.apply_correction(job.result().get_counts(), [qubits] * len(values))
    return np.transpose([corrected.expval(observable[::-1]) for observable in observables])


def with_ibm(backend, circuit, layout, observables, values, total, level):
    """Level 1 is twirled read-out (TREX). Level 2 adds gate twirling and extrapolation (ZNE)."""
    if backend.num_qubits > MOST_QUBITS:
        return np.full((len(values), len(observables)), np.nan)
    native = _native(backend, circuit, layout)
    # It takes no projectors, so those become sums of Paulis.
    sums = (SparsePauliOp.from_sparse_observable(SparseObservable(o[::-1])) for o in observables)
    placed = [[each.apply_layout(native.layout)] for each in sums]
    estimator, pubs = Estimator(backend), [(native, placed, values)]
    options = estimator.options
    options.resilience_level, options.simulator.seed_simulator = level, 0
    options.twirling.num_randomizations = RANDOMIZATIONS
    options.twirling.shots_per_randomization = 1
    program, _ = prepare(pubs, options, None, add_tags=True, backend=backend)
    options.twirling.shots_per_randomization = total // sum(item.size() for item in program.items)
    return estimator.run(pubs).result()[0].data.evs.T


def _native(backend, circuit, layout):
    return qiskit.transpile(
        circuit, backend, initial_layout=layout, optimization_level=2, seed_transpiler=0
    )
