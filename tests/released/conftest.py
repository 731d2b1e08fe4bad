import json
import shutil
from pathlib import Path

import pytest

FILES = Path(__file__).parent / "files"


@pytest.fixture
def said(tmp_path, monkeypatch):
    """Work in a copy of the released runs, and return what the release said about each."""
    shutil.copytree(FILES, tmp_path / "files", ignore=shutil.ignore_patterns("models"))
    monkeypatch.chdir(tmp_path / "files")
    return json.loads((FILES / "said.json").read_text())
