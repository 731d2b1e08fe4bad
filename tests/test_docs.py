import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
BRIDGES = re.compile(r"import (pennylane|torch)")  # tests/bridges runs these pages


def text(page):
    return page.read_text(encoding="utf-8")


def run_examples(page):
    namespace = {"__name__": "example"}
    for example in EXAMPLE.findall(text(page)):
        exec(compile(example, str(page), "exec"), namespace)


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if EXAMPLE.search(text(p)) and not BRIDGES.search(text(p))],
    ids=lambda p: f"{p.parent.name}/{p.name}",
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


@pytest.mark.parametrize("name", ["README.md", "benchmarks/README.md"])
def test_links_outside_the_site_lead_somewhere(name):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text(ROOT / name))
    assert targets
    assert [target for target in targets if not ((ROOT / name).parent / target).exists()] == []


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/benchmarks/*.md")), ids=lambda p: p.name)
def test_every_benchmark_has_written_its_table(page):
    blocks = re.findall(r"<!-- (\S+) -->(.*?)<!-- /\1 -->", text(page), re.DOTALL)
    assert blocks or page.stem == "index"
    assert [name for name, body in blocks if "*Written by" not in body] == []


def test_the_page_of_commands_is_current():
    page = runpy.run_path(ROOT / "tools/reference/commands.py")["page"]()
    assert text(ROOT / "docs/reference/commands.md") == page, "Run `make docs`, and commit it."
