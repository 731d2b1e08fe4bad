"""A whole run of 50 questions on breast cancer, one at a time, then predicting held-out rows."""

from benchmarks.spec import Case, Contender


def case(strategy: str) -> Case:
    contenders = [
        Contender("qurious", f"{__name__}.with_qurious"),
        Contender("activeml", f"{__name__}.with_activeml", "activeml-qiskit"),
    ]
    settings = {"n_labels": 50, "strategy": strategy}
    return Case(f"50-{strategy}", settings, contenders, shown=("accuracy",))


CASES = [case("uncertainty"), case("error_reduction")]
