"""Fit the HHL least-squares SVM on rows of 30 columns, and predict 200 more. See `problem.py`."""

from benchmarks.spec import Case, Contender

_OURS = Contender("qurious", f"{__name__}.with_qurious", threads=1)
_CLASSICAL = Contender("classical", f"{__name__}.with_ridge", threads=1)
_ROWS = 31, 127, 300, 1000


def _qulacs(**options: bool) -> Contender:
    return Contender("qulacs", f"{__name__}.with_qulacs", "qulacs", options, threads=1)


# Dense exponentials take the cube of the rows, so they can win only on a few.
_DENSE = [_qulacs(), Contender("lightning", f"{__name__}.with_lightning", "pennylane", threads=1)]


def case(name: str, rows: int, *peers: Contender, shots: int | None = None) -> Case:
    settings = {"rows": rows, "shots": shots}
    return Case(name, settings, [_OURS, *peers], "cpu", tolerance=0.005, shown=("accuracy",))


CASES = [
    *(case(f"whole-{n}-rows", n, _qulacs(eigenbasis=True, whole=True)) for n in _ROWS),
    *(case(f"solver-{n}-rows", n, _qulacs(eigenbasis=True), *_DENSE * (n < 200)) for n in _ROWS),
    *(case(f"shots-{n}-rows", n, shots=1024) for n in (31, 300)),
    case("classical-300-rows", 300, _CLASSICAL),
]
