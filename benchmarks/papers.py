"""The two papers rerun on their twins, for docs/benchmarks/papers.md."""

from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import _pages
from qurious import Simulator, circuits
from qurious.devices import NMRProcessor
from qurious.report.photonic import ARMS, share_text
from qurious.workflows import nmr, photonic

publish = partial(_pages.publish, "papers")

NMR_CIRCUITS = {
    "`vqc()`": (circuits.vqc(), ["Z"]),
    "`nevqc()`, before the ratio": (circuits.nevqc(), ["ZI"]),
    "`reuploading(4, 4, 3)`": (circuits.reuploading(4, 4, 3), ["ZIII", "IZII", "IIZI"]),
    "`amplitude_encoding(16)`": (circuits.amplitude_encoding(16), ["ZIII", "IIIX"]),
}


def checks(verdict):
    rows = [[*check[:3], "Yes" if check.holds else "No"] for check in verdict.checks]
    return pd.DataFrame(rows, columns=["Check", "The paper", "Our twin", "Holds"])


def photonic_paper(folder, seeds):
    found = photonic.reproduce(folder, seeds=seeds)
    verdict = found.verdict
    note = f"{verdict.headline} Ours are from {seeds} seeds. {verdict.remarks[0]}"
    publish("photonic-verdict", checks(verdict), note)
    rows = [row for row in found.comparison.rows if row.device == "twin" and row.pattern is None]
    note = f"Each figure is the mean over the three patterns of the median of {seeds} seeds."
    publish("photonic-arms", pd.DataFrame(map(arm_cells, rows)), note)


def arm_cells(row):
    spent = {name: share_text(x.estimate, row.left_out[name]) for name, x in row.percent.items()}
    spent = {name: text.replace("*", r"\*") for name, text in spent.items()}
    return {
        "Model and method": f"{row.model.upper()}, {ARMS[row.arm]}",
        "The paper": " / ".join(map(share_text, row.paper or ())),
        "First match": "{first_labels} / {first_evaluations}".format(**spent) if spent else "",
        "Lasting match": "{labels} / {evaluations}".format(**spent) if spent else "",
        "Runs with one": f"{1 - row.never:.0%}" if spent else "",
        "Accuracy": f"{row.accuracy.estimate:.1%}",
        "Bench seconds": row.device_seconds,
    }


def plate_sweep(folder):
    found = photonic.calibrate(out=folder)
    cells = {"Check": "Mean fidelity of a plate", "The paper": "99.88%"}
    note = f"The sweep takes {found.cost.device_seconds / 60:.0f} minutes of bench time."
    publish("plate", pd.DataFrame([cells | {"Our twin": f"{found.fidelity:.2%}"}]), note)


def nmr_paper(folder):
    found = nmr.reproduce(folder).findings
    cost, sweep = found.device.cost, found.sweep
    note = (
        f"{found.verdict.headline} That takes {cost.shots} scans, or "
        f"{cost.device_seconds / 60:.0f} minutes of spectrometer time. Without noise, the kernel's "
        f"entry is {found.ideal_kernel[0, 1]:.4f}."
    )
    publish("nmr-verdict", checks(found.verdict), note)

    lines = [
        [d.truth, d.prediction, f"{d.line:+.3f}", f"{d.ideal_line:+.3f}"] for d in found.digits
    ]
    publish("nmr-lines", pd.DataFrame(lines, columns=["Digit", "Read as", "Line", "Ideal line"]))

    blocks = [
        [name.capitalize(), len(block.pulses), 1000 * block.seconds, f"{block.fidelity:.5f}"]
        for name, block in {**found.blocks, "whole circuit": found.sequence}.items()
    ]
    note = f"The pseudo-pure state's fidelity is {found.pseudo_pure_fidelity:.5f}."
    publish("nmr-blocks", pd.DataFrame(blocks, columns=["Block", "Pulses", "ms", "Fidelity"]), note)

    twins = {f"T2 of {1000 * t2:,.0f} ms": share for t2, share in sweep.by_t2.items()}
    twins |= {f"RF off by {error:+.0%}": s for error, s in sweep.by_rf_error.items() if error}
    table = pd.DataFrame({"Twin": twins.keys(), "Right": map("{:.1%}".format, twins.values())})
    note = f"Solved classically, the machine reads {sweep.classical:.1%} of these {sweep.n_digits}."
    publish("nmr-sweep", table, note)


def nmr_errors():
    rng, rows = np.random.default_rng(0), []
    devices = [NMRProcessor(mitigation=each, random_state=0) for each in (None, "auto")]
    for name, (circuit, observables) in NMR_CIRCUITS.items():
        X, w = rng.normal(size=(200, circuit.n_features)), rng.normal(size=circuit.n_weights)
        exact = Simulator().measure(circuit, observables, X, w).joint
        errors = [abs(each.measure(circuit, observables, X, w).joint - exact) for each in devices]
        rows.append([name, *(f"{of(each):.3f}" for of in (np.mean, np.max) for each in errors)])
    columns = [
        "Circuit",
        "Mean error, raw",
        "Mean, mitigated",
        "Largest, raw",
        "Largest, mitigated",
    ]
    publish("nmr-errors", pd.DataFrame(rows, columns=columns))


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("paper", choices=["photonic", "nmr"])
    parser.add_argument("--seeds", type=int, default=100, help="for the photonic paper")
    _pages.add_publish(parser)
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        if given.paper == "photonic":
            photonic_paper(Path(folder, "paper"), given.seeds)
            plate_sweep(Path(folder, "plate"))
        else:
            nmr_paper(folder)
            nmr_errors()


if __name__ == "__main__":
    main()
