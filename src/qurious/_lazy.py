"""Imports made on first use, so that a job loads only the libraries that it needs."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from qurious.errors import QuriousError


def lazy_names(package: str, **homes: str) -> Callable[[str], Any]:
    """Make a package's `__getattr__`, from each name's sub-package or module."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return find


def import_extra(module: str, extra: str) -> Any:
    """Import an optional library, or name the extra that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise QuriousError(
            f"This needs {module}, which could not be imported ({error}). Install the {extra} "
            f'extra: run pip install ".[{extra}]" in a clone of qurious.'
        ) from error
