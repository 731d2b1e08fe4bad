"""Fit the HHL least-squares SVM on rows of 30 columns, and predict 200 more. See `problem.py`."""

from benchmarks.spec import Case, Contender

_OURS = Contender("qurious", f"{__name__}.with_qurious")
_SIMULATORS = [
    Contender("qulacs", f"{__name__}.with_qulacs", "qulacs"),
    Contender("qulacs", f"{__name__}.with_qulacs", "qulacs", threads=1),
    Contender("qulacs", f"{__name__}.with_qulacs", "qulacs", {"eigenbasis": True}),
    Contender("qulacs", f"{__name__}.with_qulacs", "qulacs", {"eigenbasis": True}, threads=1),
    Contender("lightning", f"{__name__}.with_lightning", "pennylane"),
    Contender("lightning", f"{__name__}.with_lightning", "pennylane", threads=1),
]
_CLASSICAL = Contender("classical", f"{__name__}.with_ridge")


def case(name: str, rows: int, *peers: Contender, shots: int | None = None) -> Case:
    settings = {"rows": rows, "shots": shots}
    return Case(name, settings, [_OURS, *peers], tolerance=0.005, shown=("accuracy",))


CASES = [
    *(case(f"{rows}-rows", rows, *_SIMULATORS) for rows in (31, 127, 300)),
    *(case(f"{rows}-rows-shots", rows, shots=1024) for rows in (31, 300)),
    case("300-rows-classical", 300, _CLASSICAL),
]
