"""Many-seed studies, and the harness that runs any list of tasks so that it can resume."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names
from qurious.workflows.studies._launch import preload_workers

if TYPE_CHECKING:
    from qurious.workflows.studies._claim import Claim
    from qurious.workflows.studies._harness import run_tasks
    from qurious.workflows.studies._result import StudyResult
    from qurious.workflows.studies._study import Study
    from qurious.workflows.studies._task import Attachment, Outcome, Task

__all__ = [
    "Attachment",
    "Claim",
    "Outcome",
    "Study",
    "StudyResult",
    "Task",
    "preload_workers",
    "run_tasks",
]

__getattr__ = lazy_names(__name__)
