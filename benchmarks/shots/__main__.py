"""python -m benchmarks.shots [qurious | pennylane | qiskit | squlearn] [--jobs ...] [--publish]

Runs one library, and prints the tables. The other libraries' counts are read from counts.json,
which --publish brings up to date. Run pennylane before the other peers, which it cuts short.
"""

import argparse
import sys

from benchmarks._environments import interpreter
from benchmarks._pages import add_publish
from benchmarks.shots._counts import count, load, save
from benchmarks.shots._jobs import JOBS
from benchmarks.shots._peers import PEERS
from benchmarks.shots._tables import publish_tables


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", default="qurious", choices=["qurious", *PEERS])
    parser.add_argument("--jobs", nargs="*", default=JOBS, choices=JOBS)
    add_publish(parser)
    options, counts = parser.parse_args(), load()
    if options.library in PEERS:
        sys.path += map(str, interpreter(options.library).parents[1].glob("lib/*/site-packages"))
    for job in options.jobs:
        print(job, file=sys.stderr)
        count(job, options.library, counts.setdefault(job, {}))
        if options.publish:
            save(counts)
    publish_tables(counts)


main()
