"""Write `files/`: what the release stored, and what it said about each file.

    PYTHONPATH=RELEASE/src python write_files.py RELEASE

RELEASE is a checkout of the release, commit 3c9bd61. The files are never written by newer code.
"""

import json
import os
import re
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import asdict
from io import StringIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import qurious
from qurious import (
    ActiveLearner,
    Budget,
    Circuit,
    HHLClassifier,
    KernelClassifier,
    Simulator,
    VariationalClassifier,
    feature,
    save,
    weight,
)
from qurious.cli import main
from qurious.data import arc_pattern, load_dataset, spin_chain
from qurious.devices import NMRProcessor, PhotonicBench, QiskitDevice
from qurious.workflows import learn
from qurious.workflows.labelling import Labelling
from qurious.workflows.studies import Study

N_NEW = 6
N_REPEATS = 16


def write_table(rng):
    """Every kind of column, gaps, a skewed column, time stamps, and rows that repeat."""
    lines = []
    for row in range(48):
        kind = row % 2
        mass = "" if row == 7 else f"{np.exp(rng.normal(1.5 * kind, 0.6)):.2f} kg"
        share = f"{rng.normal(40 + 10 * kind, 6):.0f}%"
        site, washed = rng.choice(["north", "south", "east"]), rng.choice(["yes", "no"])
        when = f"2024-03-{1 + row // 2:02} 0{kind}:30"
        lines.append(f"{mass},{share},{site},{washed},{when},{'ab'[kind]}")
    lines = [f"S{number},{line}" for number, line in enumerate(lines + lines[:12])]
    Path("table.csv").write_text("\n".join(["id,mass,share,site,washed,when,kind", *lines, ""]))


def write_letters():
    for name in "xo":
        Path("letters", name).mkdir(parents=True)
        for size in 22, 26, 30:
            picture = Image.new("L", (40, 44), "white")
            ImageDraw.Draw(picture).text((8, 2), name, font_size=size)
            picture.save(f"letters/{name}/{size}.png")


def array_models(rng):
    """Each model's name, its estimator, and its rows and labels."""
    y = np.arange(36) % 3
    X = rng.normal(size=(36, 4)) * 0.6 + np.eye(4)[y] * 2 + 1
    three, two = (X, np.array(["a", "b", "c"])[y]), (X[y < 2, :2], y[y < 2])
    arc, chain = arc_pattern(width=1.5, n=24, random_state=0), spin_chain(2, 24, 0)
    own = Circuit(2).ry(0, feature(0) + weight(0)).ry(1, weight(1) * feature(1)).cx(1, 0)
    sampled = Simulator(shots=256, depolarizing=0.001, readout_error=0.01, budget=Budget(shots=1e9))
    nmr, qiskit = NMRProcessor(random_state=0), QiskitDevice("fake_manila", shots=256)
    kernel, variational = KernelClassifier, VariationalClassifier
    for kind in "fidelity", "projected", "linear":
        for encoding in ["auto"] if kind == "linear" else ["angle", "zz", "amplitude"]:
            yield f"kernel-{kind}-{encoding}", kernel(kind, encoding=encoding), three
        yield f"kernel-{kind}-sampled", kernel(kind, device=sampled), three
    for kind in "fidelity", "linear":
        yield f"kernel-{kind}-overlap", kernel(kind, method="overlap", device=sampled), two
    yield "kernel-own-aligned", kernel(encoding=own, align=2), two
    yield "kernel-landmarks", kernel(n_landmarks=8), three
    yield "kernel-registers", kernel(n_qubits=1, n_registers=2, entangle=False), three
    yield "kernel-unscaled", kernel(scale=False), two
    yield "kernel-states", kernel(), chain
    yield "kernel-nmr", kernel(device=nmr), two
    yield "kernel-qiskit", kernel(device=qiskit), two
    for circuit in "reuploading", "angle", "zz", "amplitude":
        yield f"variational-{circuit}", variational(circuit, max_iter=20), three
    for circuit in "vqc", "nevqc":
        yield f"variational-{circuit}", variational(circuit), arc
        bench = PhotonicBench(random_state=0)
        yield f"variational-{circuit}-photonic", variational(circuit, device=bench), arc
    yield "variational-own", variational(own, scale=False), two
    yield "variational-states", variational("amplitude", max_iter=20), chain
    yield "variational-sampled", variational(device=sampled), three
    for optimizer in "natural", "adam", "spsa", "rotosolve":
        model = variational("angle", optimizer=optimizer, max_iter=3, device=sampled)
        yield f"variational-{optimizer}", model, two
    yield "variational-nmr", variational("vqc", device=nmr), arc
    yield "variational-qiskit", variational("vqc", device=qiskit), arc
    yield "hhl", HHLClassifier(), three
    yield "hhl-unscaled", HHLClassifier(scale=False), two
    yield "hhl-sampled", HHLClassifier(device=Simulator(shots=1024)), two
    for name, model in ("kernel", None), ("variational", variational()), ("hhl", HHLClassifier()):
        yield f"learner-{name}", ActiveLearner(model, budget=Budget(labels=9)), three
    yield "learner-sampled", ActiveLearner(kernel(device=sampled), "margin", batch_size=2), two


def record(name, model, X, preprocessor=None):
    """Save a model. On a sampled device, find how much its probabilities scatter."""
    save(model, path := f"models/{name}.qurious", preprocessor=preprocessor)
    loaded = qurious.load(path)
    device = getattr(loaded, "model_", loaded).device
    # Rows that differ a little, since a model may reuse what it measured for a row.
    repeats = range(1 if device is None or device.exact else N_REPEATS)
    rows = np.vstack([X + 1e-5 * n for n in repeats])
    probabilities = loaded.predict_proba(rows).reshape(len(repeats), len(X), -1)
    return {
        "probabilities": np.mean(probabilities, axis=0).round(12).tolist(),
        "scatter": np.std(probabilities, axis=0).round(4).tolist() if len(repeats) > 1 else None,
        "classes": model.classes_.tolist(),
        "cost": asdict(model.cost_),
        "queried": model.queried_.tolist() if isinstance(model, ActiveLearner) else None,
    }


def write_models(rng):
    said, rows = {}, {}
    for name, model, (X, y) in array_models(rng):
        model.set_params(random_state=0).fit(X[N_NEW:], y[N_NEW:])
        rows[name], said[name] = X[:N_NEW], record(name, model, X[:N_NEW])
    np.savez_compressed("rows.npz", **rows)
    for source, label in ("table.csv", "kind"), ("letters", None):
        data = load_dataset(source, label)
        X, preprocessor = data.features()
        for model in KernelClassifier(), VariationalClassifier(n_qubits=2, max_iter=20):
            name = f"{Path(source).stem}-{type(model).__name__.removesuffix('Classifier').lower()}"
            model.set_params(random_state=0).fit(X, data.y)
            said[name] = record(name, model, X, preprocessor) | {"source": source}
    return said


def write_runs():
    def interrupt(stage, learner):
        if len(learner.queried_) == 6:
            raise KeyboardInterrupt

    said = {}
    for name, options in ("exact", {}), ("finished", {"shots": 64}):
        result = learn("table.csv", "kind", out=name, max_labels=8, **options)
        said[name] = result.to_dict() | {"held_out": result.data.held_out.tolist()}
        Path(name, "report.html").write_text("The released report.\n")  # the real one is large
    with suppress(KeyboardInterrupt):
        options = {"shots": 64, "max_labels": 12, "budget": Budget(shots=16_000)}
        learn("table.csv", "kind", out="unfinished", on_round=interrupt, **options)
    return said


def write_study():
    Path("study.toml").write_text(
        'data = [{ file = "table.csv", label = "kind" }]\nseeds = 2\nmax_labels = 6\n'
    )
    result = Study.from_toml("study.toml").run("study", n_jobs=1)
    for large in *Path("study").glob("figures/*"), Path("study/report.html"):
        large.unlink()
    return result.to_dict()


def write_labelling():
    header, *lines = Path("table.csv").read_text().splitlines()
    Path("unlabelled.csv").write_text("\n".join([header, *(line[:-1] for line in lines), ""]))
    said = {}
    for name, shots in ("labelling", None), ("labelling-sampled", 64):
        with Labelling("unlabelled.csv", "kind", shots=shots, out=name) as session:
            for number in range(14):
                row = session.question(patience=None).row
                session.answer(row, None if number == 3 else lines[row][-1])
            session.undo()
            session.add_class("c")
            session.export_questions(f"{name}/batch.csv", 3)
            said[name] = session.finish().to_dict() | {"answers": list(session.answers.items())}
    return said


def write_manual(release):
    """The manual's Python examples by page, and each command's options."""
    example = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
    pages = [release / "README.md", *sorted(release.glob("docs/*.md"))]
    examples = {page.name: example.findall(page.read_text(encoding="utf-8")) for page in pages}

    def options(command):
        with suppress(SystemExit), redirect_stdout(StringIO()) as text:
            main([*command.split(), "--help"])
        return sorted(set(re.findall(r"--[a-z][a-z-]*[a-z]", text.getvalue())))

    os.environ["COLUMNS"] = "400"
    commands = "learn", "predict", "label", "ocr", "study", "calibrate", "pulse"
    return {
        "examples": {page: found for page, found in examples.items() if found},
        "options": {c: options(c) for c in (*commands, "reproduce photonic", "reproduce nmr")},
    }


if __name__ == "__main__":
    release, rng = Path(sys.argv[1]).absolute(), np.random.default_rng(0)
    os.chdir(Path(__file__).parent / "files")
    write_table(rng)
    write_letters()
    Path("manual.json").write_text(json.dumps(write_manual(release), indent=1) + "\n")
    said = write_runs() | {"study": write_study(), **write_labelling(), "models": write_models(rng)}
    Path("said.json").write_text(json.dumps(said) + "\n")
