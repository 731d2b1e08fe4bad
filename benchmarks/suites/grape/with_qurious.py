"""`design_pulse`, with its own check by dense exponentials included in the time."""

from benchmarks.suites.grape.problem import GOAL, Problem
from qurious.devices.nmr import design_pulse, load_molecule


def prepare(**settings):
    problem = Problem(**settings)
    molecule, d = load_molecule(problem.molecule), len(problem.target)

    def job():
        errors = []
        pulse = design_pulse(
            molecule,
            problem.target,
            fidelity=(d * (1 - GOAL) ** 2 + 1) / (d + 1),
            seconds=problem.slices * problem.step,
            slice_seconds=problem.step,
            rf_scales=[1.0],
            on_step=errors.append,
        )
        return problem.results(pulse.rf_hz.view(float), len(errors))

    return job
