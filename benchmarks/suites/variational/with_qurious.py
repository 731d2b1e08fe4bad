"""The default classifier, as users call it."""

from benchmarks.suites.variational.problem import Problem
from qurious import VariationalClassifier


def prepare(**settings):
    problem, model = Problem(**settings), VariationalClassifier(random_state=0)
    return lambda: problem.results(model.fit(problem.X, problem.y).predict(problem.X_test))
