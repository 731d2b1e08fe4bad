"""Fit `HHLClassifier` on breast cancer rows and predict 200 more, beside the classical solve."""

from benchmarks.spec import Case, Contender


def case(rows: int, shots: int | None = None) -> Case:
    contenders = [Contender("qurious", f"{__name__}.with_qurious")]
    if shots is None:
        contenders.append(Contender("classical", f"{__name__}.with_ridge"))
    name, settings = f"{rows}-rows" + "-shots" * bool(shots), {"rows": rows, "shots": shots}
    return Case(name, settings, contenders, tolerance=0.005, shown=("accuracy",))


CASES = [case(31), case(31, 1024), case(127), case(300), case(300, 1024)]
