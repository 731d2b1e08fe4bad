"""The pages of the Python reference: one for each name in `qurious`, and one for each package."""

import inspect
import re
import shutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from textwrap import indent
from typing import Any

from numpy.typing import ArrayLike, NDArray
from sphinx.ext.autodoc.mock import mock
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.typing import stringify_annotation

import qurious

_SOURCE = Path(qurious.__file__).parent
# A name is described once, under the first of these packages that exports it.
PACKAGES = sorted(
    ["qurious.errors"]
    + [
        ".".join(p.parent.relative_to(_SOURCE.parent).parts)
        for p in _SOURCE.glob("*/**/__init__.py")
    ]
)
# Only the active loop calls these. They are described with its protocols, in qurious.models.
_POOL_HOOKS = (
    "start_pool, update_pool, calibrate_pool, weigh_columns, pool_features, pool_gradients, "
    "pool_posterior, pool_predict, pool_proba, pool_traits"
)


def write_pages(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    described = {}
    for name in qurious.__all__:
        described[name, id(getattr(qurious, name))] = f"qurious.{name}"
        text = _title(name) + _entry(qurious, name)
        (folder / f"{name}.rst").write_text(text, encoding="utf-8")
    for package in PACKAGES:
        with mock(["torch"]):
            text = "\n".join(_package_page(import_module(package), described))
        (folder / f"{package}.rst").write_text(text, encoding="utf-8")


def _package_page(package: Any, described: dict[tuple[str, int], str]) -> Iterator[str]:
    yield _title(package.__name__)
    yield f".. automodule:: {package.__name__}\n"
    paths = {
        name: described.setdefault((name, id(getattr(package, name))), f"{package.__name__}.{name}")
        for name in package.__all__
    }
    own = [name for name, path in paths.items() if path == f"{package.__name__}.{name}"]
    if elsewhere := [f":obj:`~{path}`" for name, path in paths.items() if name not in own]:
        yield f"It also exports {', '.join(elsewhere)}.\n"
    yield from (
        _entry(package, name) for name in sorted(own, key=lambda n: (n.isupper(), n.lower()))
    )


def _title(text: str) -> str:
    return f"{text}\n{'=' * len(text)}\n\n"


def _entry(package: Any, name: str) -> str:
    value, opening = getattr(package, name), f".. currentmodule:: {package.__name__}\n\n"
    if name in _constants():
        return f"{opening}.. py:data:: {name}\n\n{indent(_constants()[name], '   ')}\n"
    if inspect.isclass(value):
        options = [":members:", ":inherited-members:"]
        if package is qurious:
            options.append(f":exclude-members: {_POOL_HOOKS}")
        return f"{opening}.. autoclass:: {name}\n   " + "\n   ".join(options) + "\n"
    return f"{opening}.. autofunction:: {name}\n"


@cache
def _constants() -> dict[str, str]:
    """The `#:` comment over each constant or type alias, wherever in the source it is defined."""
    analyzers = (ModuleAnalyzer.for_file(path, path.stem) for path in _SOURCE.rglob("*.py"))
    return {
        name: "\n".join(lines)
        for analyzer in analyzers
        for (owner, name), lines in analyzer.find_attr_docs().items()
        if not owner
    }


def is_plumbing(_app: Any, _what: str, name: str, member: Any, *_: Any) -> bool | None:
    """Leave out the members that scikit-learn, built-in types and named tuples supply."""
    home = getattr(getattr(member, "fget", member), "__module__", None) or ""
    is_foreign = inspect.isroutine(member) and not home.startswith("qurious")
    is_field = str(member.__doc__).startswith("Alias for field")
    return is_foreign or is_field or name == "args" or None


def shorten_types(*event: Any) -> tuple[str | None, ...]:
    """Show NumPy's aliases by name, and classes without the private modules that define them."""
    return tuple(text and _shortened(text) for text in event[-2:])


def _shortened(text: str) -> str:
    for name, alias in ("ArrayLike", ArrayLike), ("NDArray", NDArray):
        text = text.replace(stringify_annotation(alias, "smart"), name)
    text = re.sub(r"<function [\w.]*<lambda>>", "...", text)  # a callback that does nothing
    return re.sub(r"~?\bqurious(\.[a-z_]+)*\.(?=[A-Z])", "", text)
