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

    best, repeats, spent = math.inf, 0, 0.0
    while request["repeat"] and spent < (_MAX_SECONDS if repeats < _MIN_REPEATS else _MIN_SECONDS):
        start = time.perf_counter()
        job()
        seconds = time.perf_counter() - start
        best, repeats, spent = min(best, seconds), repeats + 1, spent + seconds

    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    measured = {
        "seconds": best if repeats else first,
        "first_seconds": first,
        "peak_bytes": peak * (1 if sys.platform == "darwin" else 1024),
        "results": results,
    }
    answer.write_text(json.dumps(measured, default=lambda array: array.tolist()))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]), Path(sys.argv[2]))
