"""Refuse a model that could not start a single run, before any is tried."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from qurious.active import ActiveLearner
from qurious.devices import Budget, Ledger
from qurious.errors import BudgetExceededError, InputError
from qurious.models import PoolModel
from qurious.workflows._split import Split
from qurious.workflows.studies._grid import Cell
from qurious.workflows.studies._trial import BASELINES, build_model


def check_models(cells: Sequence[Cell], splits: Sequence[Split]) -> None:
    """Models check their options when they meet data. One that suits some of the grid may stay."""
    by_model: defaultdict[str, dict[str, Cell]] = defaultdict(dict)
    for cell in cells:
        if cell.model.settings.get("model") not in BASELINES:
            by_model[cell.model.title][cell.device.title] = cell
    for title, on_devices in by_model.items():
        faults = (_fault(cell, data) for data in splits for cell in on_devices.values())
        if (first := next(faults)) and all(faults):
            raise InputError(f"The model {title!r} cannot run: {first}") from first


def _fault(cell: Cell, data: Split) -> Exception | None:
    """Take the model as far as its first measurement, which the ledger then refuses."""
    arguments = dict(cell.model.settings)
    for key, each in (cell.model.attachments | cell.device.attachments).items():
        arguments[key] = each.copy()
    labelled = np.flatnonzero(~np.isin(data.pool, data.unlabelled))
    y = data.y[data.pool[labelled]]
    pair = [0, int(np.argmax(y != y[0]))]
    try:
        model = build_model(data, **{"device": None, **arguments})
        nothing = Ledger(Budget(circuits=0), apart=True)
        with suppress(BudgetExceededError), warnings.catch_warnings(action="ignore"), nothing:
            if isinstance(model, PoolModel):
                model.start_pool(data.X[data.pool])
                model.update_pool(labelled[pair], y[pair])
            else:  # the learner tells a bad option from a lack of labels
                ActiveLearner(model).start(data.X[data.pool]).tell(labelled[pair], y[pair])
    except Exception as error:  # a value of the wrong type can fail in any way
        return error
    return None
