"""What the JAX peers share: one compiled function from the rows to the matrix."""

import jax
import jax.numpy as jnp

from benchmarks.suites.gram.problem import fidelities, results

jax.config.update("jax_enable_x64", True)


def jitted_job(X, state):
    gram, rows = jax.jit(lambda X: fidelities(jax.vmap(state)(X))), jnp.asarray(X)
    return lambda: results(jax.block_until_ready(gram(rows)))
