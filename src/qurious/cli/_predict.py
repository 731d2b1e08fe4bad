"""`qurious predict`."""

import sys
from typing import Annotated

from typer import Argument, Option

from qurious import workflows
from qurious.cli import _options as shared
from qurious.cli._terminal import note, say, show


def predict(
    model: Annotated[str, Argument(metavar="MODEL", help="A file such as DIR/model.qurious.")],
    data: Annotated[
        str, Argument(metavar="DATA", help="A table, a folder of images, or a built-in set.")
    ],
    device: Annotated[
        str | None,
        Option(metavar="NAME", help="What runs the circuits. Default: the model's own device."),
    ] = None,
    shots: shared.Shots = None,
    no_mitigation: shared.NoMitigation = False,
    network: Annotated[
        str | None, Option(metavar="NAME", help="Where the model's pretrained network is now.")
    ] = None,
    as_json: shared.Json = False,
    *,
    budget: shared.Limits,
    layout: shared.Layout,
) -> None:
    """Print DATA as CSV, with MODEL's prediction added to each row.

    A column `confidence` gives the probability of the predicted class; for a numeric target,
    `deviation` gives the expected error. A row that is unlike the training data has a `warning`
    instead.

    Columns are matched by name, and prepared as they were for training. Each image is one character
    or one photograph, as the model's own were, and gets a row with its path.

    Example: qurious predict flowers-run/model.qurious new.xlsx > predictions.csv
    """
    result = workflows.predict(
        model,
        data,
        device=device,
        shots=shots,
        mitigation=not no_mitigation,
        budget=budget,
        network=network,
        read_options=layout,
    )
    for text in result.notes:
        note(text)
    if as_json:
        show(result.to_dict())
    else:
        from qurious.data import write_csv

        # The locale's encoding may lack some of the table's characters, or of a file's name.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
        write_csv(result.frames(), sys.stdout)
        sys.stdout.flush()
        cost = result.cost
        spent = f"{cost.circuits:,} circuits and {cost.shots:,} shots"
        jobs = f", in {cost.jobs:,} job{'s' * (cost.jobs > 1)}" * bool(cost.jobs)
        say(f"Spent {spent} on the {result.device}{jobs}.")
