"""Times one contender on one case, in that contender's environment."""

import json
import math
import os
import resource
import sys
import time
from importlib import import_module
from pathlib import Path

_MIN_REPEATS, _MIN_SECONDS, _MAX_SECONDS = 5, 1.0, 5.0


def main(request: dict, answer: Path) -> None:
    if request["threads"] and hasattr(os, "sched_setaffinity"):  # JAX obeys no thread variable
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: request["threads"]])
    job = import_module(request["module"]).prepare(**request["arguments"])
    results = job()
    first = time.time() - request["started"]

    timer = _processor_seconds if request["timer"] == "process_time" else time.perf_counter
    best, repeats, spent = math.inf, 0, 0.0
    while request["repeat"] and spent < (_MAX_SECONDS if repeats < _MIN_REPEATS else _MIN_SECONDS):
        start = timer()
        job()
        seconds = timer() - start
        best, repeats, spent = min(best, seconds), repeats + 1, spent + seconds

    measured = {
        "seconds": best if repeats else first,
        "first_seconds": first,
        "peak_bytes": _peak_bytes(),
        "results": results,
    }
    answer.write_text(json.dumps(measured, default=lambda array: array.tolist()))


def _processor_seconds() -> float:
    """Those of this process, and of any programs that it has run."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _peak_bytes() -> int:
    children = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    if sys.platform == "darwin":
        return max(children, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    # Linux starts our own ru_maxrss at the size of the harness that launched us.
    own = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return 1024 * max(children, int(own))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]), Path(sys.argv[2]))
