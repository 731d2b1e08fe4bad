"""Fit a kernel classifier on raw rows and predict held-out ones, exactly. See `problem.py`."""

from benchmarks.spec import Case, Contender

_CONTENDERS = [
    Contender("qurious", f"{__name__}.with_qurious"),
    Contender("qiskit", f"{__name__}.with_qiskit", "qiskit"),
    Contender("squlearn", f"{__name__}.with_squlearn", "squlearn"),
]
CASES = [
    Case(name, {"name": name}, _CONTENDERS, shown=("accuracy",))
    for name in ("iris", "wine", "breast_cancer", "digits")
]
