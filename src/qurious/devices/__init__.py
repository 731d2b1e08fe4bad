"""Devices run circuits and keep the ledger."""

from qurious.devices._ledger import Budget, Cost, Ledger

__all__ = ["Budget", "Cost", "Ledger"]
