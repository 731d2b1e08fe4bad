"""`qurious learn`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from qurious import workflows
from qurious.cli import _options as shared
from qurious.cli._progress import progress_bars
from qurious.cli._terminal import aligned, note, show
from qurious.errors import InputError

if TYPE_CHECKING:
    from qurious.devices import Cost
    from qurious.report import Confusion


def learn(
    data: Annotated[
        str,
        Argument(
            metavar="DATA", help="A table, a folder of images, or a built-in set such as wine."
        ),
    ],
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="The column to predict: classes or a number.")
    ] = None,
    numeric: Annotated[
        bool, Option("--numeric", help="Take the label for a quantity, and not for classes.")
    ] = False,
    threshold: Annotated[
        list[float] | None,
        Option(metavar="VALUE", help="Cut a numeric label into classes at VALUE. Repeatable."),
    ] = None,
    model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The model: kernel (the default), projected, variational, hhl, vqc or nevqc.",
        ),
    ] = None,
    qubits: shared.Qubits = None,
    feature_map: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="How columns become a state: angle, zz, heisenberg, amplitude, or your own "
            "circuit in FILE.qasm. To train its weights, add --model variational.",
        ),
    ] = None,
    layers: Annotated[
        int | None,
        shared.count("How often the circuit repeats its layer. Default: the model's own."),
    ] = None,
    strategy: Annotated[
        str, Option(metavar="NAME", help=f"How to choose rows: {', '.join(shared.STRATEGIES)}.")
    ] = "auto",
    pseudo_labels: Annotated[
        bool | None,
        Option(
            "--pseudo-labels/--no-pseudo-labels",
            help="Also train on rows that a classical model labels. Default: where that is free.",
        ),
    ] = None,
    class_weight: Annotated[
        list[str] | None,
        Option(metavar="CLASS=W", help="Count a class's rows W times (repeatable), or 'balanced'."),
    ] = None,
    batch_size: Annotated[int, shared.count("How many labels to read between trainings.")] = 1,
    max_labels: Annotated[
        int | None, shared.count("How many labels to read. Default: until more stop helping.")
    ] = None,
    device: Annotated[
        str,
        Option(
            metavar="NAME",
            help="What runs the circuits: simulator, photonic, nmr, aer, fake_NAME, ibm_NAME "
            "or FILE.toml.",
        ),
    ] = "simulator",
    shots: shared.Shots = None,
    no_mitigation: shared.NoMitigation = False,
    seed: Annotated[
        int, shared.count("Fixes the split, the choice of rows and the training.", least=0)
    ] = 0,
    held_out: Annotated[
        float,
        Option(
            metavar="SHARE", help="The share of the rows to keep for scoring, up to about 2,000."
        ),
    ] = 0.3,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for the results. Default: DATA's name, then -run."),
    ] = None,
    force: shared.Force = False,
    resume: shared.Resume = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the expected cost, and spend and write nothing.")
    ] = False,
    as_json: shared.Json = False,
    *,
    budget: shared.Limits,
    roles: shared.ColumnRoles,
    layout: shared.Layout,
    image_kind: shared.ImageKind,
) -> None:
    """Train a quantum classifier or regressor on DATA, from as few labels as it can.

    It holds out some rows for scoring, and chooses which of the other rows' labels to read. It
    prints the model's score and cost, beside those of labels chosen at random and of a linear
    model.

    It writes DIR/model.qurious and DIR/report.html. Measurements are kept in DIR/run.sqlite as they
    arrive, so --resume pays for none twice.

    Example: qurious learn flowers.csv --label species --max-labels 30
    """
    shared.check_names(model, strategy, device)
    target = {"numeric": numeric, "threshold": threshold or ()}
    settings: dict[str, Any] = {
        "model": model or workflows.DEFAULT_MODEL,
        "n_qubits": qubits,
        "feature_map": feature_map,
        "n_layers": layers,
        "strategy": strategy,
        "pseudo_labels": "auto" if pseudo_labels is None else pseudo_labels,
        "class_weight": _class_weight(class_weight) if class_weight else None,
        "max_labels": max_labels,
        "batch_size": batch_size,
        "budget": budget,
        "device": device,
        "shots": shots,
        "mitigation": not no_mitigation,
        "seed": seed,
        "held_out": held_out,
        "read_options": layout | roles | image_kind | target,
    }
    with progress_bars("labels") as update:
        settings["on_round"] = lambda stage, run: update(stage, len(run.queried_), run.max_labels_)
        if dry_run:
            forecast = workflows.rehearse(data, label, **settings)
            found = forecast.to_dict() if as_json else _forecast(forecast)
        else:
            result = workflows.learn(
                data, label, out=out, force=force, resume=resume, on_note=note, **settings
            )
            found = result.to_dict() if as_json else _describe(result)
    show(found)


def _class_weight(given: list[str]) -> dict[str, float] | str:
    if given == ["balanced"]:
        return "balanced"
    try:
        return {name: float(weight) for name, weight in (text.rsplit("=", 1) for text in given)}
    except ValueError:
        raise InputError(
            "--class-weight must be 'balanced', or a class and its weight such as spill=10, "
            f"but it was {', '.join(given)!r}."
        ) from None


def _forecast(forecast: "workflows.Forecast") -> str:
    learning, scoring = forecast.learning, forecast.scoring
    costs = {
        f"Learning {learning.labels:,} labels": learning,
        "Scoring once": scoring,
        "In all": learning + scoring,
    }
    table = [["", "Jobs", "Circuits", "Shots", "Device minutes"]] + [
        [name, f"{c.jobs:,}", f"{c.circuits:,}", f"{c.shots:,}", f"{c.device_seconds / 60:,.2f}"]
        for name, c in costs.items()
    ]
    (n_qubits, depth), main = forecast.largest_circuit, forecast.metric.main
    caveat = "" if forecast.has_noise else ", without the device's noise, which is not known"
    score = "not known, since the circuit is too large to simulate"
    if forecast.accuracy is not None:
        score = main.shown(forecast.accuracy) + caveat
    where = f" on the {forecast.emulator}" * (forecast.emulator != forecast.device)
    lines = [
        f"Expected on the {forecast.device}, from a dry run{where}:\n",
        aligned(table) + "\n",
        *[f"Largest circuit: width {n_qubits:,}, two-qubit depth {depth:,}"] * bool(n_qubits),
        f"{main.heading} on the held-out rows: {score}",
        *(f"Note: {text}" for text in forecast.notes),
        "Nothing was spent or written.",
    ]
    return "\n".join(lines)


def _describe(result: "workflows.LearnResult") -> str:
    main, second = result.metric.main, result.metric.second
    total, n_scored = result.total_cost, len(result.data.held_out)
    timed, sampled = bool(total.device_seconds), bool(total.shots)
    headings = ["Circuits", "Shots", *["Jobs"] * sampled, *["Device s"] * timed]

    def spent(cost: "Cost") -> list[str]:
        counts = [cost.circuits, cost.shots, *[cost.jobs] * sampled]
        return [*(f"{count:,}" for count in counts), *[f"{cost.device_seconds:,.1f}"] * timed]

    methods = [["", main.heading, second.heading, "Labels", *headings]]
    for name, score, cost, other in result.scores.values():
        shown = main.shown(score), second.shown(other), f"{cost.labels:,}"
        methods.append([name, *shown, *spent(cost)])
    spending = [["What the device ran", *headings]]
    spending += [
        [name, *spent(cost)] for name, cost in (result.spending | {"In all": total}).items()
    ]
    score, other = result.trivial_scores
    methods.append([result.metric.trivial.capitalize(), main.shown(score), second.shown(other)])
    files = (result.model_path, result.report_path)
    kept = [path for path in files if path not in result.written]
    parts = [
        [f"Warning: {warning}" for warning in result.warnings],
        [f"{key:<9} {value}" for key, value in result.summary.items()],
        [
            aligned(methods),
            f"Scored on {n_scored:,} held-out rows. These costs are for training.",
            f"Active learning's {main.words} has a 95% interval of {result.shown_interval}.",
        ],
        [aligned(spending)] * sampled,
        [_by_class(result.confusion)] if isinstance(result, workflows.ClassResult) else [],
        [
            f"{verb} {' and '.join(map(str, paths))}"
            for verb, paths in [("Wrote", result.written), ("Kept", kept)]
            if paths
        ],
    ]
    return "\n" + "\n\n".join("\n".join(lines) for lines in parts if lines)


def _by_class(confusion: "Confusion") -> str:
    classes = [["Class", "Rows", "Recall", "Precision"]] + [
        [str(name), f"{row['rows']:,}", _share(row["recall"]), _share(row["precision"])]
        for name, row in confusion.per_class.items()
    ]
    return aligned(classes)


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"
