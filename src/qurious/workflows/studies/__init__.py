"""Many-seed studies, and the harness that runs any list of tasks so that it can resume."""

from qurious.workflows.studies._harness import run_tasks
from qurious.workflows.studies._result import StudyResult
from qurious.workflows.studies._study import Study
from qurious.workflows.studies._task import Attachment, Outcome, Task

__all__ = ["Attachment", "Outcome", "Study", "StudyResult", "Task", "run_tasks"]
