"""Runs a contender in a process of its own, capped in time and memory."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from joblib import cpu_count

from benchmarks._environments import interpreter
from benchmarks.spec import Case, Contender

_THREAD_VARIABLES = [
    f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "QULACS", "RAYON")
]


@dataclass(frozen=True)
class Caps:
    seconds: float
    gibibytes: float


@dataclass(frozen=True)
class Outcome:
    """What a run measured or, in `failure`, why it does not count."""

    contender: Contender
    failure: str | None = None
    seconds: float = 0.0
    first_seconds: float = 0.0
    peak_bytes: int = 0
    results: dict[str, Any] = field(default_factory=dict)


def measure(case: Case, contender: Contender, caps: Caps) -> Outcome:
    python = interpreter(contender.environment)
    if python is None:
        return Outcome(contender, "could not be installed")
    variables = os.environ | dict.fromkeys(_THREAD_VARIABLES, str(contender.threads or cpu_count()))
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    with TemporaryDirectory() as scratch:
        if case.cache:
            variables |= {
                "NUMBA_CACHE_DIR": f"{scratch}/numba",
                "JAX_COMPILATION_CACHE_DIR": f"{scratch}/jax",
                "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
            }
        # One run warms the cache; the better of the next two counts.
        runs = []
        for _ in range(3 if case.cache == "warm" else 1):
            runs.append(_run(python, case, contender, variables, caps, Path(scratch)))
            if runs[-1].failure:
                return runs[-1]
    return min(runs[-2:], key=lambda run: run.seconds)


def _run(
    python: Path, case: Case, contender: Contender, variables: dict, caps: Caps, scratch: Path
) -> Outcome:
    answer, log = scratch / "answer.json", scratch / "log.txt"
    request = {
        "module": contender.module,
        "arguments": case.settings | contender.options,
        "threads": contender.threads,
        "repeat": case.clock != "first",
        "timer": "process_time" if case.clock == "cpu" else "perf_counter",
        "started": time.time(),
    }
    with log.open("wb") as output:
        process = psutil.Popen(
            [python, "-m", "benchmarks._worker", json.dumps(request), answer],
            cwd=Path(__file__).parents[1],
            env=variables,
            stdout=output,
            stderr=subprocess.STDOUT,
            process_group=0,  # so that its children can be stopped with it
        )
    try:
        if failure := _watch(process, caps):
            return Outcome(contender, failure)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if process.returncode:
        last_words = log.read_text(errors="replace").strip().rpartition("\n")[2]
        return Outcome(contender, f"failed with status {process.returncode}: {last_words[:200]}")
    return Outcome(contender, **json.loads(answer.read_text()))


def _watch(process: psutil.Popen, caps: Caps) -> str | None:
    # Resident memory is polled because JAX reserves far more address space than it uses.
    deadline = time.monotonic() + caps.seconds
    while process.poll() is None:
        if time.monotonic() > deadline:
            return f"timed out after {caps.seconds:g} s"
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            if sum(member.memory_info().rss for member in family) > caps.gibibytes * 2**30:
                return f"needed over {caps.gibibytes:g} GiB"
        time.sleep(0.2)
    return None
