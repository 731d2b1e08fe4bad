"""What the JAX peers share: one compiled function for the whole batch's loss and gradient."""

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def jitted_job(problem, row_value):
    @jax.jit
    def step(w, X, y):
        def loss(w):
            values = jax.vmap(row_value, in_axes=(0, None))(X, w)
            return jnp.mean((values - y) ** 2), values

        (total, values), gradient = jax.value_and_grad(loss, has_aux=True)(w)
        return {"values": values, "loss": total, "gradient": gradient.ravel()}

    inputs = [jnp.asarray(array) for array in (problem.w, problem.X, problem.y)]
    return lambda: jax.block_until_ready(step(*inputs))


def scanned_state(problem, layer, w):
    """The state after `layer(state, weights)` for each layer. Only one layer is compiled."""
    start = jnp.zeros(2**problem.qubits, complex).at[0].set(1)
    return jax.lax.scan(lambda state, weights: (layer(state, weights), None), start, w)[0]
