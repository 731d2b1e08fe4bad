"""Read the characters in images."""

from qurious.workflows.reading._read import read_images
from qurious.workflows.reading._result import Page, Reading

__all__ = ["Page", "Reading", "read_images"]
