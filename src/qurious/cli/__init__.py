"""The `qurious` command."""

from qurious.cli._main import main

__all__ = ["main"]
