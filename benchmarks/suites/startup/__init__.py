"""How long a new process takes to be of use."""

from dataclasses import replace

from benchmarks.spec import Case, Contender
from benchmarks.suites import gradient


def _first_gradient(cache: str) -> Case:
    # The JAX peers are the ones that compile, as we do. A scan is the form that compiles fastest.
    peers = [gradient.peer(name, form="scan") for name in ("tensorcircuit", "pennylane")]
    case = gradient.case(8, 4, 256, *peers)
    contenders = [replace(each, threads=None) for each in case.contenders]
    return Case(f"{cache}-cache", case.settings, contenders, clock="first", cache=cache)


def _command(program: str, *arguments: str) -> Contender:
    return Contender(program, f"{__name__}.command", options={"command": [program, *arguments]})


CASES = [
    _first_gradient("warm"),
    _first_gradient("empty"),
    Case("help", {}, [_command("qurious", "--help"), _command("python", "-c", "pass")]),
]
