from pathlib import Path

import pytest


@pytest.fixture
def example(tmp_path):
    """A copy of the example bench whose ports cannot name a real instrument."""
    text = (Path(__file__).parents[3] / "examples/bench.toml").read_text(encoding="utf-8")
    path = tmp_path / "bench.toml"
    path.write_text(text.replace("/dev/", f"{tmp_path.as_posix()}/"), encoding="utf-8")
    return path
