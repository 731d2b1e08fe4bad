from functools import partial

import pytest
from labelling_data import TABLE

from qurious.workflows.labelling import Labelling


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("t.csv", index=False)
    return partial(Labelling, source="t.csv", model="kernel")
