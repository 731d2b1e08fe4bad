"""Every default."""

from benchmarks.suites.kernel_fit.problem import timed
from qurious import KernelClassifier


def prepare(name):
    return timed(name, KernelClassifier)
