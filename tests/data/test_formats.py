"""Formats with typed cells give the values that were saved in them."""

import numpy as np
import pytest
from arro3.core import Array, DataType, Table, fixed_size_list_array
from arro3.io import write_parquet
from sklearn.datasets import dump_svmlight_file

from qurious.data import load_dataset, read_table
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


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("@attribute ", "@attribute\t"),
        ("plants", "wild plants"),
        ("soil {", "soil{"),
        ("numeric", "integer"),
        ("numeric", "real [0.0, 400.0]"),
    ],
)
def test_arff_headers_as_other_programs_write_them(save, old, new):
    expected = read_table(save(ARFF)).cells
    assert read_table(save(ARFF.replace(old, new))).cells.equals(expected)


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm(tmp_path, zero_based):
    X, y = np.array([[0, 0, 0], [1.577, 0, -2], [0, 394, 0.5]]), [1, -1, 1]
    dump_svmlight_file(X, y, str(tmp_path / "rows"), zero_based=zero_based, comment="made here")
    data = load_dataset(tmp_path / "rows")
    assert (data.features()[0].tolist(), data.y.tolist()) == (X.tolist(), y)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "1,loam,?,a\n", "as ARFF.*loam.*line 11"),
        ("1 1:2 2:3\n-1 1:x\n", "LIBSVM"),
        ("1,2 1:2 2:3\n1 1:5\n", "LIBSVM"),
    ],
)
def test_a_broken_file_is_named_by_its_format(save, content, message):
    with pytest.raises(InputError, match=message):
        load_dataset(save(content))


def test_nominal_numbers_are_categories(save):
    content = "@relation r\r@attribute n {-1,2,3}\r@attribute c {a,b}\r@data\r-1,a\r2,b\r3,a\r"
    assert load_dataset(save(content)).features()[0].tolist() == np.eye(3).tolist()


def test_features_that_a_libsvm_file_never_names_are_zero(save):
    fitted = load_dataset(save("1 1:2 3:4.5\n-1 2:3 3:1\n")).features()[1]
    assert fitted.transform(read_table(save("0 1:7\n"))).tolist() == [[7, 0, 0]]


@pytest.fixture
def parquet(tmp_path):
    columns = {
        "x": Array([1.577, None, 394.0], DataType.float64()),
        "site": Array(["Zürich", "Oslo", "Oslo"], DataType.string()),
        "kind": Array([3, 8, None], DataType.int64()),
        "__index_level_0__": Array([5, 90, 7], DataType.int64()),
    }
    write_parquet(Table.from_pydict(columns), tmp_path / "data.parquet", compression="zstd(1)")
    return tmp_path / "data.parquet"


def test_parquet(parquet):
    data = load_dataset(parquet, "kind")
    np.testing.assert_allclose(data.features()[0], [[1.577, 1], [197.7885, 0], [394, 0]])
    assert data.y[data.labelled].tolist() == [3, 8]


def test_parquet_vectors_and_bytes(tmp_path):
    vectors = fixed_size_list_array(Array(np.array([1.5, 2, 4, 9])), 2)
    columns = {"v": vectors, "kind": Array(["é".encode(), b"b"], DataType.binary())}
    write_parquet(Table.from_pydict(columns), tmp_path / "data.parquet")
    data = load_dataset(tmp_path / "data.parquet", "kind")
    assert (data.features()[0].tolist(), data.y.tolist()) == ([[1.5, 2], [4, 9]], ["é", "b"])


def test_damaged_parquet(parquet, save):
    content = parquet.read_bytes()
    footer = content[:-60] + bytes(52) + content[-8:]
    for damaged in content[:-20], content[:5] + bytes(40) + content[45:], footer:
        with pytest.raises(InputError, match="Parquet"):
            read_table(save(damaged))


@pytest.mark.parametrize("shape", [(6, 4), (6, 2, 2)])
def test_numpy_arrays(tmp_path, shape):
    X, y = np.random.default_rng(0).normal(size=(6, 4)), np.array([b"a", b"b"] * 3)
    np.savez_compressed(tmp_path / "data.npz", X=X.reshape(shape), y=y, names=list("pqrs"))
    data = load_dataset(tmp_path / "data.npz")
    features, fitted = data.features()
    assert (features.tolist(), data.y.tolist()) == (X.tolist(), ["a", "b"] * 3)
    assert data.notes == ("Left out for another number of rows: 'names'.",)
    np.save(tmp_path / "new.npy", X[:2])
    assert fitted.transform(read_table(tmp_path / "new.npy")).tolist() == X[:2].tolist()


def test_one_hot_labels_are_classes_and_not_features(tmp_path):
    X, y = np.array([[1.5], [4], [9]]), [2, 0, 1]
    np.savez(tmp_path / "data.npz", X=X, y=np.eye(3)[y])
    data = load_dataset(tmp_path / "data.npz")
    assert (data.features()[0].tolist(), data.y.tolist()) == (X.tolist(), y)
    np.savez(tmp_path / "data.npz", X=X, y=np.ones((3, 2)))
    with pytest.raises(InputError, match="one label in each row"):
        load_dataset(tmp_path / "data.npz")


def test_a_structured_array_has_names(tmp_path):
    np.save(tmp_path / "data.npy", np.array([((1.5, 2), "a")], [("x", float, 2), ("k", "U1")]))
    cells = read_table(tmp_path / "data.npy").cells
    assert cells.to_dict("records") == [{"x 1": "1.5", "x 2": "2", "k": "a"}]


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.array([{}]), "objects are never loaded"), ([1j], "is complex"), ([], "no rows")],
)
def test_an_array_that_is_no_table(tmp_path, array, message):
    np.save(tmp_path / "data.npy", array)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "data.npy")
