"""Formats with typed cells give the values that were saved in them."""

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from qurious.data import load_dataset
from qurious.errors import InputError

ARFF = """% A comment, with commas
@RELATION plants
@attribute 'leaf length' numeric
@attribute soil {'sandy, dry', clay}
@attribute seen date "yyyy-MM-dd"
@attribute class {a, 'b c'}
@data
1.577,clay,1970-01-02,a
394,'sandy, dry',1970-01-03,'b c'
?,clay,1970-01-05,a
"""


def test_arff(save):
    data = load_dataset(save(ARFF, "plants.arff"), keep=["seen"])
    X, fitted = data.features()
    assert fitted.feature_names == ("leaf length", "soil=sandy, dry", "seen")
    np.testing.assert_allclose(X, [[1.577, 0, 1], [394, 1, 2], [197.7885, 0, 4]])
    assert (data.label, data.y.tolist()) == ("class", ["a", "b c", "a"])


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm(tmp_path, zero_based):
    X, y = np.array([[0, 0, 0], [1.577, 0, -2], [0, 394, 0.5]]), [1, -1, 1]
    dump_svmlight_file(X, y, str(tmp_path / "rows"), zero_based=zero_based, comment="made here")
    data = load_dataset(tmp_path / "rows")
    assert (data.features()[0].tolist(), data.y.tolist()) == (X.tolist(), y)


@pytest.mark.parametrize(
    ("content", "message"),
    [(ARFF + "1,loam,?,a\n", "as ARFF.*loam.*line 11"), ("1 1:2 2:3\n-1 1:x\n", "LIBSVM")],
)
def test_a_broken_file_is_named_by_its_format(save, content, message):
    with pytest.raises(InputError, match=message):
        load_dataset(save(content))
