"""How near the engine comes to the processor's arithmetic limit, and how it scales.

python -m benchmarks.engine
"""

import os
import tracemalloc
from argparse import ArgumentParser
from time import process_time
from timeit import repeat

import numpy as np
import pandas as pd
from numba import njit
from threadpoolctl import threadpool_limits

from benchmarks._pages import add_publish, publish
from benchmarks.suites.gradient.with_qurious import prepare
from benchmarks.suites.wide.with_qurious import prepare as wide_job
from qurious.engine.lanes import WIDTH, as_reals

STEPS, CHAINS = 2_000_000, 10
# For each pair of amplitudes, a fused gate takes 28 operations forward, 56 back and 24 for sums.
FLOPS_PER_PAIR = 108


@njit
def multiply_and_add(memory):
    """Ten independent chains of fused multiply-adds, all in registers."""
    v = as_reals(memory, 0)
    a, b, c, d, e, f, g, h, i, j = v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9]
    x, y = v[10], v[11]
    for _ in range(STEPS):
        a, b, c, d, e = a * x + y, b * x + y, c * x + y, d * x + y, e * x + y
        f, g, h, i, j = f * x + y, g * x + y, h * x + y, i * x + y, j * x + y
    v[0] = a + b + c + d + e + f + g + h + i + j


def seconds(job, threads=1):
    os.environ["OMP_NUM_THREADS"] = str(threads)
    return min(repeat(job, number=1, repeat=5))


def peak_bytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    add_publish(parser := ArgumentParser(description=__doc__))
    parser.parse_args()
    threadpool_limits(1)  # or the loss's own matrix product would take the second core
    peak = 2 * WIDTH * CHAINS * STEPS / seconds(lambda: multiply_and_add(np.full(13 * WIDTH, 0.5)))
    table = []
    for qubits, layers, rows in [(6, 64, 2048), (10, 64, 128), (16, 64, 4), (20, 24, 2)]:
        job = prepare(qubits=qubits, layers=layers, rows=rows, ring=False, all_z=True)
        one, two = seconds(job), seconds(job, threads=2)
        rate = FLOPS_PER_PAIR * 2 ** (qubits - 1) * qubits * layers * rows / one
        table.append([qubits, layers, rate / 1e9, f"{rate / peak:.0%}", f"{one / two:.2f}x"])
    few, many = (
        seconds(prepare(qubits=8, layers=4, rows=rows, ring=False, all_z=True), threads=2)
        for rows in (10_000, 100_000)
    )
    narrow, wide = (wide_job("paulis", qubits, 4, 64, np.pi) for qubits in (50, 500))
    short, long = (
        min(repeat(job, timer=process_time, number=1, repeat=9)) for job in (narrow, wide)
    )
    times, memory = long / short, peak_bytes(wide) / peak_bytes(narrow)
    note = (
        f"One core's limit was {peak / 1e9:.0f} GFLOP/s. Ten times the rows took {many / few:.1f} "
        f"times as long. At four layers, ten times the qubits took {times:.1f} times as long, and "
        f"{memory:.1f} times the memory."
    )
    columns = ["Qubits", "Layers", "GFLOP/s", "Share of the limit", "Speed on two threads"]
    publish("speed", "engine", pd.DataFrame(table, columns=columns), note)


if __name__ == "__main__":
    main()
