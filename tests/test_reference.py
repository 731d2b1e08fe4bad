"""The docstrings are the reference, so their examples must run."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
WITH_EXAMPLES = [
    ".".join(path.relative_to(SOURCE).with_suffix("").parts)
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]
NEED_BRIDGES = ("qurious.torch", "qurious.circuits._pennylane")  # tests/bridges runs these


def run_doctests(module):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.testmod(import_module(module), optionflags=flags)
    assert attempted
    assert not failed


@pytest.mark.parametrize("module", [m for m in WITH_EXAMPLES if not m.startswith(NEED_BRIDGES)])
def test_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_doctests(module)
