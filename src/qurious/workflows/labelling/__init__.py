"""Labelling by hand: a person answers the learner's questions, and the model does the rest."""

from qurious.workflows.labelling._accuracy import RMSE, Accuracy
from qurious.workflows.labelling._label_errors import Doubt
from qurious.workflows.labelling._results import LabelResult
from qurious.workflows.labelling._session import PATIENCE, Labelling
from qurious.workflows.labelling._status import Class, Question, Status

__all__ = [
    "PATIENCE",
    "RMSE",
    "Accuracy",
    "Class",
    "Doubt",
    "LabelResult",
    "Labelling",
    "Question",
    "Status",
]
