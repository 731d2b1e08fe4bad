import subprocess
import sys

import numpy as np
import pytest
from sklearn import datasets

from qurious.data import BUILT_IN, load_dataset, read_table, write_csv
from qurious.errors import InputError


@pytest.fixture
def load(save):
    def run(labels, label="kind", **options):
        rows = "".join(f"{at}.5;{cell}\n" for at, cell in enumerate(labels))
        return load_dataset(save("x;kind\n" + rows), label, **options)

    return run


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2", "9.0", "", "-1", "NA"], [2, 9, None, -1, None]),
        (["a b", " a  b", "?", "c", "-"], ["a b", "a b", None, "c", None]),
        (["none", "mild", "Mild", "mild."], ["none", "mild", "mild", "mild"]),
        (["y", "Y", "Y", "n", "N", "n"], ["Y", "Y", "Y", "n", "n", "n"]),
        (["type A", "Type A", "Type A", "type b"], ["Type A", "Type A", "Type A", "type b"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (list("abcdefghijklAB") * 3, list("abcdefghijklAB") * 3),
        (["'+ve", "'-ve", "+ve", "'=x"], ["+ve", "-ve", "+ve", "=x"]),
        (["“a”", "a", '"""b"""'], ["a", "a", "b"]),
        (["+", "-", "+"], ["+", "-", "+"]),
        (["007", "7", "007"], ["007", "7", "007"]),
        (["10%", "20%"], ["10%", "20%"]),
        (["0,5", "1,5", "0,50"], ["0.5", "1.5", "0.5"]),
    ],
)
def test_labels_keep_their_type(load, cells, expected):
    data = load(cells)
    found = [y if known else None for y, known in zip(data.y.tolist(), data.labelled, strict=True)]
    assert list(map(repr, found)) == list(map(repr, expected))


@pytest.mark.parametrize(
    ("cells", "label", "message"),
    [
        ("ab", "knd", "Did you mean 'kind'. The columns are 'x', 'kind'"),
        ("ab", None, "none was given. The columns are 'x', 'kind'"),
        ("aaa", "kind", "two classes or more, but it has only 'a'"),
        (["", ""], "kind", "has no labels"),
        ([f"S{k}" for k in range(20)], "kind", "identifier"),
    ],
)
def test_an_unusable_label(load, cells, label, message):
    with pytest.raises(InputError, match=message):
        load(cells, label)


def test_a_categorical_label_keeps_its_case(load):
    assert "add --categorical 'kind'" in " ".join(load("aAbB").notes)
    assert load("aAbB", categorical=["kind"]).y.tolist() == list("aAbB")


def test_many_numbered_classes(load):
    assert len(set(load(list(range(100)) * 3).y)) == 100


def test_a_table_that_is_yet_to_be_labelled(load):
    assert load(["a", "", ""], require_labels=False).labelled.tolist() == [True, False, False]
    absent = load("aba", "grade", require_labels=False)
    assert (absent.label, absent.labelled.tolist()) == ("grade", [False] * 3)


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer", "digits"])
def test_the_classic_sets_are_exact(name):
    bunch = getattr(datasets, f"load_{name.replace('-', '_')}")()
    data = load_dataset(name)
    X, fitted = data.features(range(0, len(data), 2))
    np.testing.assert_array_equal(X, bunch.data)
    assert data.y.tolist() == bunch.target_names[bunch.target].tolist()
    assert fitted.feature_names == tuple(bunch.feature_names)


def test_any_pair_of_digits():
    assert set(load_dataset("digits-7-1").y) == {1, 7}
    with pytest.raises(InputError, match="Did you mean 'digits-3-8'"):
        load_dataset("digits-3-3")


@pytest.mark.parametrize("name", sorted(set(BUILT_IN) - {"spin-chain"}))
def test_a_built_in_set_predicts_from_a_file(tmp_path, name):
    data = load_dataset(name)
    X, fitted = data.features()
    write_csv(data.table.cells.iloc[:3, ::-1], tmp_path / "new.csv")
    np.testing.assert_array_equal(fitted.transform(read_table(tmp_path / "new.csv")), X[:3])


def test_states_need_no_preprocessing():
    X, fitted = load_dataset("spin-chain").features([0, 1])
    assert (X.shape, X.dtype, fitted) == ((300, 16), complex, None)


def test_importing_is_light():
    code = "import sys, qurious.data; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_words_read_as_no_label_are_named(load):
    assert "Read as missing: 'NA'." in " ".join(load(["NA", "K", "Cl", ""]).notes)
    with pytest.raises(InputError, match=r"only 'alt'\. Read as missing: 'null'"):
        load(["null", "alt", "alt"])


@pytest.mark.parametrize(
    ("header", "label", "message"),
    [
        (False, None, "no header, so its columns are 'column 1' to 'column 50'"),
        (False, "50", "Did you mean 'column 50'"),
        (False, "5", "Did you mean 'column 5'"),
        (True, None, "and 10 more, ending with 'x49'"),
    ],
)
def test_the_last_column_of_a_wide_table_is_named(tmp_path, header, label, message):
    names = ",".join(f"x{n}" for n in range(50)) if header else ""
    rows = np.random.default_rng(0).random((5, 50))
    np.savetxt(tmp_path / "t.csv", rows, "%.2f", ",", header=names, comments="")
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path / "t.csv", label)
