"""TensorCircuit-NG on JAX."""

from functools import partial

import jax.numpy as jnp
import tensorcircuit as tc

from benchmarks.suites.variational.peer import prepare_job
from benchmarks.suites.variational.problem import layers

tc.set_backend("jax")
tc.set_dtype("complex128")


def z_values(x, w, widths):
    circuit = tc.Circuit(widths[0])
    layers(x, w, widths, lambda angle, q: circuit.ry(q, theta=angle), circuit.cz)
    return jnp.stack([circuit.expectation_ps(z=[q]).real for q in range(widths[-1])])


prepare = partial(prepare_job, z_values)
