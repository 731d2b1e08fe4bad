"""Noise and drift, with mitigation and without: `python -m benchmarks.mitigation PART`."""

import argparse
import sys
from importlib.util import find_spec

from benchmarks._environments import interpreter
from benchmarks._pages import add_publish
from benchmarks.mitigation import _layouts, _models, _values


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["values", "predictions", "drift", "layouts"])
    parser.add_argument("--shots", type=int, help="default: 20,000 for values, and else 1,024")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--peers", nargs="*", choices=_values.PEERS, default=[*_values.PEERS])
    parser.add_argument("--cases", nargs="+", type=int, default=range(len(_values.CASES)))
    add_publish(parser)
    part, shots, n_seeds, peers, cases, _ = vars(parser.parse_args()).values()
    if part == "values":
        if "mthree" in peers and not find_spec("mthree"):
            sys.path += map(str, interpreter("mthree").parents[1].glob("lib/*/site-packages"))
        _values.main(shots or 20_000, peers, cases)
    elif part == "predictions":
        _models.predictions(n_seeds, shots or 1024)
    elif part == "drift":
        _models.drift(n_seeds)
    else:
        _layouts.main()


main()
