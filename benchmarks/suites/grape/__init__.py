"""The time to design one NMR pulse to an error of 1e-3, from a random start. See `problem.py`."""

from benchmarks.spec import Case, Contender

# The matrices are too small for threads to help either side.
_CONTENDERS = [
    Contender("qurious", f"{__name__}.with_qurious", threads=1),
    Contender("qutip", f"{__name__}.with_qutip", "qutip", threads=1),
]


def case(name: str, molecule: str, gate: str, slices: int, slice_us: float) -> Case:
    settings = {"molecule": molecule, "gate": gate, "slices": slices, "slice_us": slice_us}
    return Case(name, settings, _CONTENDERS, "cpu", shown=("error", "steps"))


CASES = [
    case("2s-cx", "chloroform", "cx", 400, 8),
    case("4s-x90", "iodotrifluoroethylene", "x90", 200, 4),
    case("4s-cx", "iodotrifluoroethylene", "cx", 400, 6),
]
