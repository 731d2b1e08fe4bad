"""What a finished run of `learn` keeps, so that any later version can report it as it was."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.data import Dataset
from qurious.devices import Cost, Ledger
from qurious.errors import InputError
from qurious.store import RunFile, keep_result, load_bundle
from qurious.workflows._diagram import Diagram
from qurious.workflows._output import MODEL_FILE, RESULT
from qurious.workflows._run import Run
from qurious.workflows._shares import is_costly
from qurious.workflows._split import Split, held_out_rows


@dataclass(frozen=True)
class Record:
    """The two runs, and the linear baseline's predictions from the same labels and from all.

    `lost_cost` was sent by earlier processes, and gave nothing that was used.
    """

    data: Split
    active: Run
    random: Run
    logistic: list[NDArray]
    lost_cost: Cost
    diagram: Diagram | None = field(default=None, kw_only=True)

    @property
    def has_control(self) -> bool:
        """Whether random selection was run. If not, `random` only repeats `active`."""
        return self.random.learner.strategy == "random"


def keep(file: RunFile, settings: dict[str, Any], record: Record) -> None:
    data = record.data
    kept = {
        "settings": settings,
        "runs": [vars(record.active), vars(record.random)],
        "logistic": record.logistic,
        "lost": record.lost_cost,
        "diagram": record.diagram and tuple(record.diagram),
        "split": [data.held_out, data.preprocessor, data.notes, data.copies],
    }
    keep_result(file, RESULT, kept)


def restore(file: RunFile, kept: dict[str, Any], dataset: Dataset) -> Record:
    """The record that `keep` stored as `kept`."""
    if "split" not in kept:
        return _restore_first_form(file, kept, dataset)
    held_out, preprocessor, notes, copies = kept["split"]
    data = Split.of(dataset, held_out, kept["settings"]["seed"], preprocessor)
    active, random = (Run(**fields) for fields in kept["runs"])
    data = replace(data, notes=notes, copies=copies)
    diagram = Diagram(*kept["diagram"]) if kept.get("diagram") else None
    return Record(data, active, random, kept["logistic"], kept["lost"], diagram=diagram)


def _restore_first_form(file: RunFile, kept: dict[str, Any], dataset: Dataset) -> Record:
    """The first release kept only the two runs, so the rest is made again as it made it."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    for fields in kept["runs"]:
        fields["n_pseudo_labels"] = fields.pop("n_guessed")
    active, random = (Run(**fields) for fields in kept["runs"])
    seed, model_path = kept["settings"]["seed"], file.path.with_name(MODEL_FILE)
    held_out = held_out_rows(dataset, seed, kept["settings"]["held_out"])
    earlier = f"An earlier version of qurious made the run in {str(file.path.parent)!r}"
    afresh = "or start afresh in another folder with --out."
    if np.mean(active.predictions == dataset.y[held_out]) != active.accuracy:
        raise InputError(
            f"{earlier}, and read the labels of {dataset.name} differently, so its scores cannot "
            f"be given again. Use the model and the report that are there, {afresh}"
        )
    try:
        data = Split.of(dataset, held_out, seed, load_bundle(model_path).preprocessor)
    except InputError as error:
        if not _predicts_as_before(active, data := Split.of(dataset, held_out, seed)):
            raise InputError(
                f"{error} {earlier}, and kept how it read the columns only in that file. "
                f"Restore a copy, {afresh}"
            ) from error

    X = np.hstack([data.X.real, data.X.imag]) if np.iscomplexobj(data.X) else data.X
    X = StandardScaler().fit(X[data.pool]).transform(X)
    logistic = []
    for rows in active.queried, data.labelled_pool:
        classes, codes = np.unique(data.y[rows], return_inverse=True)
        found = np.zeros(len(held_out), int)
        if len(classes) > 1:
            found = LogisticRegression(max_iter=1000).fit(X[rows], codes).predict(X[held_out])
        logistic.append(classes[found])
    note = (
        f"{earlier}, and it is reported as it was. That version did not keep equal rows on one "
        "side of the split, so any that the table has may flatter the accuracy."
    )
    return Record(replace(data, notes=(note,)), active, random, logistic, kept["lost"])


def _predicts_as_before(run: Run, data: Split) -> bool:
    """Whether today's features are those that the run's model learnt from."""
    learner = run.learner
    if is_costly(learner.model.device) or learner.n_features_in_ != data.X.shape[1]:
        return False
    with Ledger(apart=True):
        return np.array_equal(learner.predict(data.X[data.held_out]), run.predictions)
