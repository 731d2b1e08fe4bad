"""The statistics and figures of a many-seed study."""

from qurious.report.study._figures import study_figures, study_pens
from qurious.report.study._findings import Findings
from qurious.report.study._method import Method

__all__ = ["Findings", "Method", "study_figures", "study_pens"]
