"""Fit a kernel classifier on raw rows and predict held-out ones, exactly. See `problem.py`."""

from benchmarks.spec import Case, Contender

_PEERS = [
    Contender("qiskit", f"{__name__}.with_qiskit", "qiskit", threads=1),
    Contender("squlearn", f"{__name__}.with_squlearn", "squlearn", threads=1),
]


def case(name: str, same: bool) -> Case:
    ours = Contender("qurious", f"{__name__}.with_qurious", options={"same": same}, threads=1)
    title = f"{'same' if same else 'default'}-{name.removeprefix('breast_')}"
    return Case(title, {"name": name}, [ours, *_PEERS], "cpu", shown=("accuracy",))


CASES = [
    *(case(name, same=True) for name in ("wine", "breast_cancer")),
    *(case(name, same=False) for name in ("iris", "wine", "breast_cancer", "digits")),
]
