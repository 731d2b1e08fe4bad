"""A program that follows the released manual still works."""

import json
import re
from pathlib import Path

import pytest

from qurious.cli import main

MANUAL = json.loads((Path(__file__).parent / "files/manual.json").read_text())
ROOT = Path(__file__).parents[2]


def is_still_shown(page):
    """Whether today's page opens with the same examples, which test_docs.py then runs."""
    path = ROOT / page if page == "README.md" else ROOT / "docs" / page
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    shown = re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return shown[: len(MANUAL["examples"][page])] == MANUAL["examples"][page]


@pytest.mark.parametrize("page", [p for p in MANUAL["examples"] if not is_still_shown(p)])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for example in MANUAL["examples"][page]:
        exec(compile(example, f"the released {page}", "exec"), namespace)


@pytest.mark.parametrize("command", MANUAL["options"])
def test_a_command_keeps_its_options(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    with pytest.raises(SystemExit):
        main([*command.split(), "--help"])
    offered = re.findall(r"--[a-z][a-z-]*[a-z]", capsys.readouterr().out)
    assert set(MANUAL["options"][command]) <= set(offered)
