"""The default kernel model."""

from benchmarks.suites.kernel_fit.problem import split
from qurious import ActiveLearner, KernelClassifier


def prepare(n_labels, strategy):
    X, y, X_test, y_test = split("breast_cancer")

    def job():
        learner = ActiveLearner(KernelClassifier(), strategy, random_state=0)
        return {"accuracy": learner.fit(X, y, max_labels=n_labels).score(X_test, y_test)}

    return job
