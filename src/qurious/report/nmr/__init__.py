"""The report on the NMR paper."""

from qurious.report.nmr._paper import Digit, NMRFindings, Sweep, paper_report

__all__ = ["Digit", "NMRFindings", "Sweep", "paper_report"]
