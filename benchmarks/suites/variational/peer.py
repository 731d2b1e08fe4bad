"""The jobs of `problem.py` for a simulator on JAX. All that can be is compiled, and not timed.

`z_values(x, w, widths)` gives <Z> on each qubit of the last layer, for one row.
"""

from contextlib import suppress
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from scipy.optimize import minimize

from benchmarks.suites.variational.problem import LAYERS, LEARNING_RATE, STEPS, Problem

jax.config.update("jax_enable_x64", True)

_GAIN, _FOLDS, _TOLERANCE = 4.0, 3, 1e-5


def prepare_job(z_values, job, **settings):
    problem = Problem(**settings)
    if job == "same-steps":
        return _same_steps(z_values, problem)
    if job == "same-fit":
        return _same_fit(z_values, problem)
    return _usual_fit(z_values, problem, stop_early=job.endswith("early"))


class _Model:
    """Scores and their cross-entropy, as functions of the weights, scales and offsets."""

    def __init__(self, z_values, widths, n_classes, read=lambda z: z):
        def scores(theta, X):
            w, readout = theta[: -2 * n_classes], theta[-2 * n_classes :].reshape(2, -1)
            z = jax.vmap(lambda x: z_values(x, w.reshape(sum(widths), -1), widths))(X)
            return read(z) * readout[0] + readout[1]

        def loss(theta, X, y, centre=0.0, penalty=0.0):
            chances = jax.nn.log_softmax(scores(theta, X))
            fit = -jnp.sum(chances * jax.nn.one_hot(y, n_classes)) / len(y)
            return fit + jnp.sum(penalty * (theta - centre) ** 2) / 2

        self.widths, self.n_classes = widths, n_classes
        self.scores, self.slope = jax.jit(scores), jax.jit(jax.value_and_grad(loss))
        self._readout = np.r_[[-_GAIN, _GAIN] if n_classes == 2 else [_GAIN] * n_classes]

    def pack(self, weights, readout=None):
        used = [layer[:width].ravel() for layer, width in zip(weights, self.widths, strict=False)]
        zeros = np.zeros(self.n_classes)
        rest = [self._readout, zeros] if readout is None else [zeros + readout] * 2
        return np.concatenate(used + rest)

    def predict(self, theta, X):
        return np.asarray(self.scores(theta, X)).argmax(axis=1)


def _same_steps(z_values, problem):
    n = problem.qubits
    model = _Model(z_values, [n] * LAYERS, 2, lambda z: z.sum(axis=1, keepdims=True) / n**0.5)

    @jax.jit
    def fit_and_predict(theta, X, y, X_test):
        def adam(state, step):
            theta, first, second = state
            gradient = model.slope(theta, X, y)[1]
            first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
            direction = first / (1 - 0.9**step) / (jnp.sqrt(second / (1 - 0.999**step)) + 1e-8)
            return (theta - LEARNING_RATE * direction, first, second), None

        state = jax.lax.scan(adam, (theta, 0 * theta, 0 * theta), jnp.arange(1.0, STEPS + 1))[0]
        return model.scores(state[0], X_test) @ jnp.array([-1.0, 1.0])

    inputs = model.pack(problem.start), problem.X, problem.y, problem.X_test
    return lambda: problem.values(np.asarray(fit_and_predict(*inputs)))


def _same_fit(z_values, problem):
    """A linear boundary, then a cross-validated trial of a non-linear one, on the light cone only.

    The rows are sorted and the random numbers drawn as ours are, so the starts and folds are ours.
    """
    n_classes, width = problem.y.max() + 1, problem.X.shape[1]
    n_read = 1 if n_classes == 2 else n_classes
    cone = [min(n_read + k, problem.qubits) for k in reversed(range(LAYERS))]
    linear, deep = _Model(z_values, [n_read], n_classes), _Model(z_values, cone, n_classes)
    leverage, penalty = (
        np.broadcast_to(np.r_[offset, [slope / width] * width], problem.centre.shape) * _GAIN**2
        for offset, slope in [(1, 1), (0.3, 3)]
    )
    table = np.ascontiguousarray(np.column_stack([problem.X, problem.y]))
    order = np.unique(table.view(f"V{table[0].nbytes}"), return_index=True)[1]
    seed = np.random.RandomState(0).randint(2**31)

    def fit(model, start, X, y):
        strengths = model.pack(penalty * (0.1 if model is deep else 1), 0.3) / len(y)
        units = 0.02 * (0.02 * model.pack(leverage, 1) + strengths) ** -0.5
        fixed = [jnp.asarray(part) for part in (X, y, model.pack(problem.centre), strengths)]

        def loss(point):
            value, gradient = model.slope(point * units, *fixed)
            return float(value), np.asarray(gradient) * units

        options = {"maxiter": 400, "ftol": _TOLERANCE, "gtol": 0}
        found = minimize(loss, start / units, jac=True, method="L-BFGS-B", options=options)
        return found.x * units, found.fun

    def mistakes(model, theta, X, y):
        return np.sum(model.predict(theta, X) != y)

    def validated(linear_theta, X, y, rng):
        start = deep.pack(rng.normal(problem.centre, 0.3))
        folds, fits, count, to_beat = rng.permutation(len(y)) % _FOLDS, [], 0, 0
        for fold in range(_FOLDS):
            seen, unseen = ((X[rows], y[rows]) for rows in (folds != fold, folds == fold))
            fits.append(fit(deep, start, *seen))
            for _ in range(2):
                if mistakes(deep, fits[-1][0], *seen) <= 0.07 * len(seen[1]):
                    break
                again = fit(deep, deep.pack(rng.normal(problem.centre, 0.3)), *seen)
                fits[-1] = min(fits[-1], again, key=lambda found: found[1])
            count += mistakes(deep, fits[-1][0], *unseen)
            to_beat += mistakes(linear, fit(linear, linear_theta, *seen)[0], *unseen)
            margin = (to_beat - count) / np.sqrt(max(to_beat, 1))
            if abs(margin - 1) >= _FOLDS - 1 - fold:
                break
        return min(fits, key=lambda found: found[1]) if margin > 1 else None

    def fit_and_predict():
        X, X_test = (
            ((part - problem.X.mean(axis=0)) / problem.X.std(axis=0)).clip(-4, 4) / width**0.5
            for part in (problem.X[order], problem.X_test)
        )
        y, rng = problem.y[order], np.random.default_rng([seed, 0, 0, 0])
        model = linear
        theta, _ = fit(linear, linear.pack(rng.normal(problem.centre, 0.009)), X, y)
        if mistakes(linear, theta, X, y) > 0.03 * len(y) and (best := validated(theta, X, y, rng)):
            model, (theta, _) = deep, fit(deep, best[0], X, y)
        return problem.results(model.predict(theta, X_test))

    return fit_and_predict


def _usual_fit(z_values, problem, stop_early):
    """L-BFGS on the cross-entropy of Z on qubit 0, from the centre of our prior."""
    X, signs, widths = problem.X, 2 * problem.y - 1, [problem.qubits] * LAYERS
    margins = np.column_stack([X, np.ones(len(X))]) * signs[:, None]
    logistic = minimize(lambda w: np.logaddexp(0, -margins @ w).sum(), 0 * margins[0]).x
    enough = np.mean(margins @ logistic > 0) - 0.01 if stop_early else np.inf

    @jax.jit
    def forward(w, X):
        return jax.vmap(lambda x: z_values(x, w.reshape(sum(widths), -1), widths)[0])(X)

    @jax.jit
    @partial(jax.value_and_grad, has_aux=True)
    def slope(w):
        margins = 2 * _GAIN * signs * forward(w, X)
        return jnp.logaddexp(0, -margins).mean(), jnp.mean(margins > 0)

    def fit_and_predict():
        w = problem.centre.ravel()

        def loss(point):
            nonlocal w
            (value, accuracy), gradient = slope(w := point)
            if float(accuracy) >= enough:
                raise StopIteration
            return float(value), np.asarray(gradient)

        with suppress(StopIteration):
            w = minimize(loss, w, jac=True, method="L-BFGS-B", tol=1e-3).x
        return problem.results(np.asarray(forward(w, problem.X_test)) > 0)

    return fit_and_predict
