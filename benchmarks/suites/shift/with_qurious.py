"""The sampled simulator, through the call that users make."""

from benchmarks.suites.gradient import with_qurious
from benchmarks.suites.shift import SHOTS


def prepare(**settings):
    return with_qurious.prepare(shots=SHOTS, **settings)
