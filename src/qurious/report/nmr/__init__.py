"""The report on the NMR paper."""

from qurious.report.nmr._paper import Digit, Findings, Sweep, paper_report

__all__ = ["Digit", "Findings", "Sweep", "paper_report"]
