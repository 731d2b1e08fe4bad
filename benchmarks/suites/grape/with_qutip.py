"""qutip-qtrl's GRAPE with L-BFGS-B, from noise as weak as our first start.

Its controls are in units of the amplitude limit and its time in slices, so its variables are well
scaled. Its limit is a box, which holds our circle.
"""

import numpy as np
from qutip import Qobj, qeye
from qutip_qtrl.pulseoptim import optimize_pulse_unitary

from benchmarks.suites.grape.problem import GOAL, Problem


def prepare(**settings):
    problem = Problem(**settings)
    unit = problem.max_rf_hz * problem.step

    def job():
        np.random.seed(0)  # noqa: NPY002 (qutip-qtrl draws from the global generator)
        found = optimize_pulse_unitary(
            Qobj(problem.drift * problem.step),
            [Qobj(control * unit) for control in problem.controls],
            qeye(len(problem.target)),
            Qobj(problem.target),
            num_tslots=problem.slices,
            evo_time=problem.slices,
            amp_lbound=-1,
            amp_ubound=1,
            fid_err_targ=GOAL,
            max_iter=10_000,
            max_wall_time=1e4,
            init_pulse_type="RND",
            pulse_scaling=np.sqrt(3 / problem.slices) / (2 * np.pi * unit),
        )
        return problem.results(found.final_amps * problem.max_rf_hz, found.num_iter)

    return job
