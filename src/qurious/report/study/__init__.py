"""The statistics, figures and page of a many-seed study."""

from qurious.report.study._findings import Findings
from qurious.report.study._method import Method
from qurious.report.study._page import study_figures, study_report

__all__ = ["Findings", "Method", "study_figures", "study_report"]
