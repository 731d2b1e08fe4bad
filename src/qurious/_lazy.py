"""Imports made on first use, so that a job loads only the libraries that it needs."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from qurious.errors import QuriousError


def lazy_names(package: str) -> Callable[[str], Any]:
    """Make a package's `__getattr__`, which imports a name under `if TYPE_CHECKING:` on use."""

    def find(name: str) -> Any:
        if name not in (homes := _homes(package)):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    return find


@cache
def _homes(package: str) -> dict[str, str]:
    """The module from which the package's source imports each name."""
    import ast

    loader: Any = sys.modules[package].__loader__
    nodes = ast.walk(ast.parse(loader.get_source(package)))
    imports = (node for node in nodes if isinstance(node, ast.ImportFrom))
    return {alias.name: str(node.module) for node in imports for alias in node.names}


def import_extra(module: str, extra: str) -> Any:
    """Import an optional library, or name the extra that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise QuriousError(
            f"This needs {module}, which could not be imported ({error}). Install the {extra} "
            f'extra: run pip install ".[{extra}]" in a clone of qurious.'
        ) from error
