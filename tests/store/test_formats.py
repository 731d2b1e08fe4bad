import json
from pathlib import Path

import numpy as np
import pytest

from qurious.data import read_table
from qurious.store import load_bundle
from qurious.store._model_file import FORMAT

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_file_of_each_format_predicts_as_when_it_was_saved(number):
    model, preprocessor = load_bundle(FIXTURES / f"format-{number}.qurious")
    expected = json.loads((FIXTURES / f"format-{number}.json").read_text())
    X = preprocessor.transform(read_table(FIXTURES / "samples.csv"))
    assert model.predict(X).tolist() == expected["predictions"]
    np.testing.assert_allclose(model.predict_proba(X), expected["probabilities"], atol=1e-9)
