"""Reading pages of printed and of handwritten digits, beside Tesseract."""

from benchmarks.spec import Case, Contender

# Our reading is serial, and Tesseract's threads are known to slow it.
_CONTENDERS = [
    Contender(name, f"{__name__}.with_{name}", threads=1) for name in ("qurious", "tesseract")
]


def _case(kind: str, n_pages: int, n_lines: int, per_line: int, size: int) -> Case:
    name = f"{kind}-{n_pages}p-{n_lines * per_line}c"
    settings = {"n_pages": n_pages, "n_lines": n_lines, "per_line": per_line, "size": size}
    return Case(name, {"kind": kind, **settings}, _CONTENDERS, "cpu", shown=("accuracy",))


CASES = [
    _case("print", 1, 2, 10, 32),
    _case("print", 10, 10, 20, 32),
    _case("print", 1, 52, 85, 44),  # A4 at 300 dpi
    _case("hand", 10, 10, 20, 28),
]
