"""The classifier, as users call it: with every default, but for the job "same-steps"."""

from benchmarks.suites.variational.problem import LAYERS, LEARNING_RATE, STEPS, Problem
from qurious import VariationalClassifier
from qurious.circuits import reuploading


def prepare(job, **settings):
    problem = Problem(**settings)
    X, y, X_test, n = problem.X, problem.y, problem.X_test, problem.qubits
    if job != "same-steps":
        return lambda: problem.results(
            VariationalClassifier(random_state=0).fit(X, y).predict(X_test)
        )
    model = VariationalClassifier(
        reuploading(X.shape[1], n, LAYERS),
        observable={"I" * q + "Z" + "I" * (n - 1 - q): 1.0 for q in range(n)},
        initial_weights=problem.start,
        scale=False,
        alpha=0,
        optimizer="adam",
        learning_rate=LEARNING_RATE,
        max_iter=STEPS,
        tol=0,
        random_state=0,
    )
    return lambda: problem.values(model.fit(X, y).decision_function(X_test))
