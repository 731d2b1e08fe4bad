"""A whole run of 50 questions on breast cancer, one at a time, then predicting held-out rows."""

from benchmarks.spec import Case, Contender


def case(name: str, strategy: str, **ours: bool) -> Case:
    contenders = [
        Contender("qurious", f"{__name__}.with_qurious", options=ours, threads=1),
        Contender("activeml", f"{__name__}.with_activeml", "activeml-qiskit", threads=1),
    ]
    settings = {"n_labels": 50, "strategy": strategy}
    return Case(name, settings, contenders, clock="cpu", shown=("accuracy",))


CASES = [
    case("50-uncertainty-same-kernel", "uncertainty", same_kernel=True),
    case("50-uncertainty", "uncertainty"),
    case("50-error_reduction", "error_reduction"),
]
