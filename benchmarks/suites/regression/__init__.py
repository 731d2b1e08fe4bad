"""Fit a regressor on scikit-learn's diabetes data and predict held-out rows. See `problem.py`."""

from benchmarks.spec import Case, Contender

_CONTENDERS = [
    Contender("qurious", f"{__name__}.with_qurious", threads=1),
    Contender("squlearn", f"{__name__}.with_squlearn", "squlearn", threads=1),
]
CASES = [
    Case(name, {"name": name}, _CONTENDERS, "cpu", shown=("r2",))
    for name in ("kernel-same", "kernel-default", "variational-same")
]
