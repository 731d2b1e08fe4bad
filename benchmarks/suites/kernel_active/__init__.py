"""A whole run of 50 questions on breast cancer, one at a time, then predicting held-out rows."""

from benchmarks.spec import Case, Contender

_PEER = Contender("activeml", f"{__name__}.with_activeml", "activeml-qiskit")
CASES = [
    Case(
        f"50-{strategy}",
        {"n_labels": 50},
        [Contender("qurious", f"{__name__}.with_qurious", options={"strategy": strategy}), _PEER],
        shown=("accuracy",),
    )
    for strategy in ("uncertainty", "auto")
]
