import runpy

import pytest
from test_docs import BRIDGES, PAGES, ROOT, run_examples, text
from test_reference import NEED_BRIDGES, WITH_EXAMPLES, run_doctests


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BRIDGES.search(text(p))], ids=lambda p: p.name
)
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


@pytest.mark.parametrize("module", [m for m in WITH_EXAMPLES if m.startswith(NEED_BRIDGES)])
def test_the_references_examples_run(module):
    run_doctests(module)


def test_the_example_network_learns_the_digits():
    assert min(runpy.run_path(ROOT / "examples" / "torch_network.py")["main"]()) > 0.9
