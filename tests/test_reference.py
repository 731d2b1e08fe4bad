"""The docstrings are the reference, so they must be complete, and their examples must run."""

import doctest
import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import pytest
from test_docs import PAGES, text

import qurious

SOURCE = Path(__file__).parents[1] / "src"
WITH_EXAMPLES = [
    ".".join(path.relative_to(SOURCE).with_suffix("").parts)
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]
NEED_BRIDGES = ("qurious.torch", "qurious.circuits._pennylane")  # tests/bridges runs these
NOTHING = (None, "None", Iterator[None])


def run_doctests(module):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.testmod(import_module(module), optionflags=flags)
    assert attempted
    assert not failed


@pytest.mark.parametrize("module", [m for m in WITH_EXAMPLES if not m.startswith(NEED_BRIDGES)])
def test_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_doctests(module)


def exported():
    """Each class and function in a package's `__all__`."""
    folders = (path.parent.relative_to(SOURCE) for path in SOURCE.rglob("__init__.py"))
    for name in sorted({".".join(folder.parts) for folder in folders} - {"qurious.torch"}):
        package = import_module(name)
        values = (getattr(package, name) for name in package.__all__)
        yield from (v for v in values if inspect.isclass(v) or inspect.isroutine(v))


def shown():
    """Each class and function that the manual's examples import."""
    imports = re.findall(r"^from (qurious\S*) import (.+)", "\n".join(map(text, PAGES)), re.M)
    for package, names in {*imports, ("qurious", ", ".join(qurious.__all__))}:
        if package != "qurious.torch":
            values = (getattr(import_module(package), name) for name in names.split(", "))
            yield from filter(callable, values)


def test_every_public_name_has_a_docstring():
    missing = set()
    for value in exported():
        members = vars(value) if inspect.isclass(value) else {}
        for name, member in [("", value), *members.items()]:
            has_code = not name or inspect.isroutine(member) or isinstance(member, property)
            if has_code and not name.startswith("_"):
                said = inspect.getdoc(getattr(value, name) if name else value) or ""
                # A dataclass or a named tuple without a docstring is given its signature as one.
                if not said or said.startswith(f"{value.__name__}("):
                    missing.add(f"{value.__name__}.{name}")
    assert sorted(missing) == []


def test_what_the_manual_shows_says_what_it_takes_and_returns():
    missing = set()
    for value in shown():
        if inspect.isclass(value) and issubclass(value, BaseException):
            continue
        signature, said = inspect.signature(value), value.__doc__
        wanted = list(signature.parameters)
        if not inspect.isclass(value) and signature.return_annotation not in NOTHING:
            wanted.append("(Returns?|Yields)")
        missing |= {
            (value.__name__, word) for word in wanted if not re.search(rf"\b{word}\b", said)
        }
    assert sorted(missing) == []
