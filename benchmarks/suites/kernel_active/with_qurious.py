"""The default kernel model, or else the peer's kernel and C, trained on the answers alone."""

from benchmarks.suites.kernel_fit.problem import C, angles, qubits_for, split
from qurious import ActiveLearner, KernelClassifier


def prepare(n_labels, strategy, same_kernel=False):
    X, y, X_test, y_test = split("breast_cancer")
    qubits = qubits_for("breast_cancer")

    def job():
        pool, held_out = X, X_test
        learner = ActiveLearner(KernelClassifier(), strategy, random_state=0)
        if same_kernel:
            pool, held_out = map(angles(qubits).fit(X).transform, (X, X_test))
            model = KernelClassifier(n_qubits=qubits, entangle=False, scale=False, gamma=C)
            learner.set_params(model=model, pseudo_labels=False)
        return {"accuracy": learner.fit(pool, y, max_labels=n_labels).score(held_out, y_test)}

    return job
