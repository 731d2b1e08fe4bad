"""`qurious label`."""

import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from qurious.cli import _options as shared
from qurious.cli._terminal import note, say, show
from qurious.errors import InputError

if TYPE_CHECKING:
    from qurious.workflows.labelling import Labelling, LabelResult

_MOST_DOUBTS = 10


def label(
    data: Annotated[
        list[str], Argument(metavar="DATA", help="A table, a folder of images, or scanned pages.")
    ],
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of labels: new, or partly filled.")
    ] = None,
    classes: Annotated[
        str | None, Option(metavar="A,B", help="The classes that you expect, with commas between.")
    ] = None,
    one_class: Annotated[
        list[str] | None, Option("--class", metavar="NAME", help="One more class. Repeatable.")
    ] = None,
    numeric: Annotated[
        bool, Option("--numeric", help="Answer with numbers, and predict the other rows' values.")
    ] = False,
    web: Annotated[bool, Option("--web", help="Answer in the browser.")] = False,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The port for --web. Default: a free one.")
    ] = 0,
    pages: Annotated[
        bool, Option("--pages", help="Cut a folder's images into characters.")
    ] = False,
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write questions to a .csv or .xlsx file.")
    ] = None,
    batch_size: Annotated[int, shared.count("How many questions to export.")] = 20,
    imports: Annotated[
        list[Path] | None, Option("--import", metavar="FILE", help="Read such a file's answers.")
    ] = None,
    max_labels: Annotated[
        int | None, shared.count("Stop once this many rows are answered.")
    ] = None,
    check_share: Annotated[
        float | None,
        Option(metavar="SHARE", help="The share of random questions. Default: 0.25."),
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="As for `qurious learn`.")] = None,
    qubits: shared.Qubits = None,
    strategy: Annotated[str | None, Option(metavar="NAME", help="As for `qurious learn`.")] = None,
    device: Annotated[str | None, Option(metavar="NAME", help="What runs the circuits.")] = None,
    shots: shared.Shots = None,
    mitigation: Annotated[
        bool | None, Option(help="Whether the device's noise is corrected. By default it is.")
    ] = None,
    seed: Annotated[int | None, shared.count("Fixes the questions.", least=0)] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the run lives. Default: DATA + -labels.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="No effect: a run always resumes.")] = False,
    accept_changes: Annotated[
        bool, Option("--accept-changes", help="Go on though DATA has changed.")
    ] = False,
    force: Annotated[
        bool, Option("--force", help="Replace files that are in the way. Answers are always kept.")
    ] = False,
    as_json: shared.Json = False,
    *,
    budget: shared.Limits,
    roles: shared.ColumnRoles,
    layout: shared.Layout,
    image_kind: shared.ImageKind,
) -> None:
    """Label DATA by answering the most useful questions, and let the model do the rest.

    Each answer is saved at once in DIR/run.sqlite. Run the same command again to go on; settings
    are remembered. Writes DIR/labelled.csv and DIR/model.qurious, and never changes DATA.
    """
    shared.check_names(model, strategy, device)
    if web and (export or imports):
        raise InputError("--web cannot go with --export or --import. Run one, then the other.")
    from qurious.workflows.labelling import Labelling

    if web:
        from qurious.web import listen, serve

        listener = listen(port)
    with Labelling(
        data,
        label,
        classes=[*filter(str.strip, (classes or "").split(",")), *(one_class or ())],
        numeric=numeric or None,
        pages=pages or None,
        model=model,
        n_qubits=qubits,
        strategy=strategy,
        device=device,
        shots=shots,
        mitigation=mitigation,
        seed=seed,
        max_labels=max_labels,
        check_share=check_share,
        budget=budget,
        out=out,
        accept_changes=accept_changes,
        force=force,
        read_options=layout | roles | image_kind,
        on_note=cache(note),  # each once, though the page and then this command both finish
    ) as session:
        for path in imports or ():
            session.import_answers(path)
        exported = session.export_questions(export, batch_size, force=force) if export else []
        if web:
            serve(session, listener, lambda link: say(f"Open {link}\nCtrl-C here finishes."))
        elif not (export or imports):
            _converse(session)
        result = session.finish() if imports or not export else None
        status = session.status()
    if as_json:
        show((result or status).to_dict() | {"exported": exported})
        return
    if result:
        show(_describe(result, session.items.numeric))
    if export:
        show(f"Wrote {len(exported):,} questions to {export}. Fill in 'answer', then --import it.")


def _converse(session: "Labelling") -> None:
    from qurious.cli._label_keys import Keys
    from qurious.cli._label_lines import Lines

    at_a_terminal = sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()
    try:
        (Keys if at_a_terminal else Lines)(session).run()
    except KeyboardInterrupt:
        say("\nAll answers are saved. Run the same command to go on.")
        raise


def _describe(result: "LabelResult", numeric: bool) -> str:
    status, unknown = result.status, "not known yet: too few questions were drawn at random"
    facts = {
        "Labels": status.progress,
        "Classes": ", ".join(f"{entry.name} ({entry.n_rows:,})" for entry in status.classes),
        "Error" if numeric else "Accuracy": status.rmse or status.accuracy or unknown,
        "Cost": f"{status.spent}, on the {result.device}",
        "Advice": status.advice,
        "Stopped": status.stop_reason,
    }
    lines = ["", *(f"{name:<9} {fact}" for name, fact in facts.items() if fact)]
    if result.doubts:
        lines += ["", f"Labels that the model doubts: {len(result.doubts):,}. Run again to review."]
        for row, label, suggestion, chance in result.doubts[:_MOST_DOUBTS]:
            lines.append(f"  Row {row} is {label!r}, but looks like {suggestion!r} ({chance:.0%})")
    written = " and ".join(str(path) for path in (result.table_path, result.model_path) if path)
    return "\n".join([*lines, "", f"Wrote {written or 'nothing, since there are no labels yet'}"])
