import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from qurious.data import Column, Preprocessor, Table, read_table
from qurious.errors import InputError

TRAIN = "x,colour,n,kind\n1.5,red,10,a\n2.5,blue,30,b\n4.5,green,10,a\n9.5,red,50,b\n"


@pytest.fixture
def fitted(save):
    return Preprocessor.fit(read_table(save(TRAIN)), "kind")


@pytest.fixture
def encode(save):
    """The features of one column, beside a column that keeps rows from being empty."""

    def run(cells, name="v", delimiter=";", rows=None, keep=(), **options):
        lines = [f"{name}{delimiter}k", *(f"{cell}{delimiter}1" for cell in cells)]
        table = read_table(save("\n".join(lines)), **options)
        return Preprocessor.fit(table, None, rows, keep=keep).transform(table)[:, :-1]

    return run


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "2", "9", "", "NA", "n/a", "?", "-", "null", "NaN", "#DIV/0!"], [1, 2, 9] + [2] * 8),
        (["1.234", "12,5", "1.000.000"], [1234, 12.5, 1e6]),
        (["1,234", "12.5", "12,34,567"], [1234, 12.5, 1234567]),
        (["1,234", "2,500"], [1.234, 2.5]),
        (["5,1", "1.234", "2.5", "3.5"], [5.1, 1.234, 2.5, 3.5]),
        (["0.125", "1.234"], [0.125, 1.234]),
        (["50%", "12,5 %"], [0.5, 0.125]),
        (["TRUE", "false", "Yes", "no", "1", ""], [1, 0, 1, 0, 1, 1]),
        (["Y", "N", "N"], [1, 0, 0]),
        (["yes", "none", "none", "Yes"], [1, 0, 0, 1]),
        (["yes", "NA", "NA", "yes"], [1, 0, 0, 1]),
        (["950 sq ft", "1200 sq ft"], [950, 1200]),
        (["3 kilometres", "7 Kilometres"], [3, 7]),
        (["18:00", "30:00"], [0.75, 1.25]),
        (["02Jan1970", "Saturday, 3 January 1970"], [1, 2]),
        (["1.234e3", "394"], [1234, 394]),
        (["1577 Kg", "394 kg", "5KG", "2"], [1577, 394, 5, 2]),
        (["$5", "7", "0"], [5, 7, 0]),
        (["50%", "0"], [0.5, 0]),
        (["M", "F", "F", ""], [1, 0, 0, 0.5]),
        (["x", "", "x", ""], [1, 0, 1, 0]),
        (["1970-01-02", "1970-01-03T12:00:00Z", "3 Feb 1970", "Feb 4, 1970"], [1, 2.5, 33, 34]),
        (["02/01/1970", "13/01/1970"], [1, 12]),
        (["02/01/70", "01/13/70 6:00 PM"], [31, 12.75]),
        (["02.01.1970", "03.02.1970"], [1, 33]),
        (["1970-01-02", "1970-01-03", "25572.5"], [1, 2, 3.5]),
        (["06:00", "18:00:00"], [0.25, 0.75]),
        (["1.5 ± 0.25", "2.5+/-1"], [1.5, 2.5]),
        (["1.5D+01", "2.5 x 10^-1", "3,5\N{MULTIPLICATION SIGN}10^2"], [15, 0.25, 350]),
        (["9.5 m/s2", "1.5 m/s2"], [9.5, 1.5]),
    ],
)
def test_values(encode, cells, expected):
    np.testing.assert_array_equal(encode(cells, keep=["v"])[:, 0], expected)


@pytest.mark.parametrize(
    ("cells", "delimiter", "option", "expected"),
    [
        (["950", "1.234"], ";", {"decimal": ","}, [950, 1234]),
        (["950", "1.234"], ",", {"decimal": ","}, [950, 1234]),
        (["950", "1,234"], ";", {"decimal": "."}, [950, 1234]),
        (["950", "1,234"], "\t", {"decimal": ","}, [950, 1.234]),
        (["950", '"1,234"'], ",", {"decimal": "."}, [950, 1234]),
        (["01/01/1970", "01/02/1970"], ",", {"day_first": True}, [0, 31]),
    ],
)
def test_an_ambiguous_column_needs_its_option(encode, cells, delimiter, option, expected):
    with pytest.raises(InputError, match=rf"row 3, column 'v'.*{next(iter(option))}"):
        encode(cells, delimiter=delimiter, keep=["v"])
    assert encode(cells, delimiter=delimiter, keep=["v"], **option)[:, 0].tolist() == expected


def test_another_column_settles_the_decimal_mark(save):
    table = read_table(save("a;b\n1.234;0,5\n950;1,5\n"))
    assert Preprocessor.fit(table, None).transform(table)[:, 0].tolist() == [1234, 950]


@pytest.mark.skipif(pd.__version__ < "3", reason="earlier dates end in the year 2262")
def test_the_last_date(encode):
    assert encode(["9999-12-31", "1970-01-01"], keep=["v"])[:, 0].tolist() == [2932896, 0]


def test_an_impossible_date_is_reported(encode):
    with pytest.raises(InputError, match="row 3, column 'v': '2024-02-31' is not a date"):
        encode(["2024-02-01", "2024-02-31"], keep=["v"])


@pytest.mark.parametrize(
    ("cells", "width"),
    [(["2", "3", "4", "5more"] * 3, 4), (["AA", "Aa", "aa"] * 2, 3), (["EU", "NA", "SA"] * 2, 3)],
)
def test_categories_that_look_like_something_else(encode, cells, width):
    features = encode(cells)
    assert features.shape[1] == width
    assert (features.sum(axis=1) == 1).all()


def test_only_the_commonest_categories_are_features(encode):
    features = encode([f"c{k}" for k in range(50)] * 3 + ["c49"])
    assert features.shape[1] == 32
    assert features[-1].sum() == 1


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("numbers", [range(1, 61), [*range(101, 131), *range(201, 231)]])
def test_a_numbering_is_dropped_whichever_rows_are_fitted(encode, numbers, shuffled):
    rng = np.random.default_rng(0)
    cells = rng.permutation(numbers) if shuffled else numbers
    assert encode(cells, rows=rng.permutation(60)[:45]).shape[1] == 0
    assert encode(cells, keep=["v"])[:, 0].tolist() == list(cells)


@pytest.mark.parametrize("name", ["age", "humidity", "acid", "lines"])
@pytest.mark.parametrize("top", [5, 60, 200, 5000, 10**6])
def test_a_real_integer_feature_is_kept_even_when_sorted(encode, name, top):
    cells = np.sort(np.random.default_rng(top).integers(0, top, 60))
    assert encode(cells, name)[:, 0].tolist() == cells.tolist()


@pytest.mark.parametrize(("name", "step"), [("v", 5), ("angle", 1), ("delay (ps)", 1)])
def test_a_sweep_is_kept(encode, name, step):
    assert encode(range(0, 60 * step, step), name).shape[1] == 1


def test_fitting_sees_neither_other_rows_nor_labels(save, fitted):
    changed = TRAIN.replace(",a\n", ",z\n") + "1000,mauve,,c\n"
    assert Preprocessor.fit(read_table(save(changed)), "kind", [3, 0, 2, 1]) == fitted
    assert Preprocessor.fit(read_table(save(changed)), "kind", np.arange(5) < 4) == fitted


def test_it_is_plain_data(fitted):
    assert json.loads(json.dumps(asdict(fitted), allow_nan=False))["columns"][0]["fill"] == 3.5
    assert fitted.feature_names == ("x", "colour=blue", "colour=green", "colour=red", "n")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("N;extra;Colour;x\n20;1.234;RED;7,5\n", [7.5, 0, 0, 1, 20]),
        ("x,colour,n\n,mauve,20\n", [3.5, 0, 0, 0, 20]),
        ("x,colour,n,kind\n7.5,,,\n", [7.5, 0, 0, 0, 20]),
        ("7.5,blue,20\n", [7.5, 1, 0, 0, 20]),
        ("7.5,blue,20,a\n", [7.5, 1, 0, 0, 20]),
    ],
)
def test_one_row_to_predict(save, fitted, content, expected):
    assert fitted.transform(read_table(save(content))).tolist() == [expected]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,color\n1,red\n", "lacks 2 columns that the model needs: 'colour', 'n'"),
        ("1,2\n", "no header and 2 columns, but the model needs 3"),
        ("x,colour,n\n1,red,many\n", "row 2, column 'n': 'many'"),
    ],
)
def test_a_file_that_cannot_be_predicted(save, fitted, content, message):
    with pytest.raises(InputError, match=message):
        fitted.transform(read_table(save(content)))


def test_a_lone_date_follows_training_only_in_the_same_notation(save):
    def predict(training):
        fitted = Preprocessor.fit(read_table(save(f"d\n{training}\n")), None, keep=["d"])
        return fitted.transform(read_table(save("d\n01/02/1970\n"))).item()

    assert (predict("13/01/1970"), predict("01/13/1970")) == (31, 1)
    with pytest.raises(InputError, match="day or the month"):
        predict("13.01.1970")


def test_ignoring_columns(save):
    table = read_table(save(TRAIN))
    assert Preprocessor.fit(table, "kind", ignore=["colour"]).feature_names == ("x", "n")
    with pytest.raises(InputError, match="no column to learn from"):
        Preprocessor.fit(table, "kind", ignore=["x", "colour", "n"])


@pytest.mark.parametrize("odd", ["<0.{}", "{}.5 mm", "USD {}.50", "({}.5+1.0j)", "{}+", "ca. {}"])
def test_measurements_in_mixed_forms_are_not_dropped_as_text(encode, odd):
    cells = [odd.format(at) for at in range(8)] + [f"{at}.25 cm" for at in range(8)]
    with pytest.raises(InputError, match=r"row 2, column 'v'.*one unit.*ignore"):
        encode(cells)


@pytest.mark.parametrize("form", ["{}A", "1.{}.2", "10.1000/{}", "v1.{}"])
def test_codes_are_not_taken_for_measurements(encode, form):
    assert encode([form.format(at) for at in range(15)] + ["7B"]).shape == (16, 0)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["$5", "¥700", "$7"], "row 3, column 'v': '¥700' is not in \\$"),
        (["45%", "45", "7%"], "row 3, column 'v': '45' could be a fraction or a percentage"),
        ([f"{at} g" for at in range(900, 920)] + ["2 kg"], "row 22.*2 kg.*number in g"),
        ([f"{at}{'mM'[at % 2]}W" for at in range(20)], "one unit"),
        (["1 kg", "2 kg", "500 g", "3 kg", "750 g", "250 g"] * 9, "one unit.*--categorical"),
        (["<1", "2", "3", "4", "5", "6", "7"] * 9, "'<1' is not a plain"),
        (["<1800"] * 30 + [str(1800 + 7 * at) for at in range(20)], "'<1800' is not a plain"),
        (["2100", "1900", ">5000", "2500", "<1800", "<1800", "3000", "2750"], "row 4.*'>5000'"),
    ],
)
def test_a_column_in_mixed_notations_stops_the_read(encode, cells, message):
    with pytest.raises(InputError, match=message):
        encode(cells)


def test_thousands_are_suspected_even_beside_decimal_points(save):
    table = read_table(save("a,b\n1.577,0.5\n394,2.25\n"))
    with pytest.raises(InputError, match=r"'1\.577' could hold a decimal mark or a thousands"):
        Preprocessor.fit(table, None)


def test_a_few_doses_are_categories(encode):
    assert encode(["10 mg", "500 mg", "1 g"] * 5).sum(axis=0).tolist() == [5, 5, 5]


def test_numbers_can_be_categories(save):
    table = read_table(save("motif,x\n2,1\n10,5\n7,2\n2.0,1\n"))
    fitted = Preprocessor.fit(table, None, categorical=["motif"])
    assert fitted.feature_names == ("motif=10", "motif=2", "motif=7", "x")
    new = fitted.transform(read_table(save("motif,x\n7.0,1\n2,1\n3,1\n")))
    assert new[:, :3].tolist() == [[0, 0, 1], [0, 1, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        ("9% 31% 94%", "10 90", [0.1, 0.9]),
        ("9% 31% 94%", "0.1 0.9", [0.1, 0.9]),
        ("9% 31% 94%", "10% 90", [0.1, 0.9]),
        ("9 31 94", "10% 90%", [10, 90]),
        ("0.09 0.31 0.94", "10% 90%", [0.1, 0.9]),
        ("394,5 1.577 2.866", "2.800 1.100", [2800, 1100]),
        ("394 1577 2866", "2.800 1.100", [2800, 1100]),
        ("394 1577 2866", "2,800 950", [2800, 950]),
        ("0,5 1.577 2.866", "1.100", [1100]),
        ("0,5 1,577 2,866", "2.800 1.100", [2.8, 1.1]),
        ("$5 $9 $70", "6 $8", [6, 8]),
        ("5kg 9kg 70kg", "6 8Kg", [6, 8]),
    ],
)
def test_new_rows_are_read_as_the_training_data_was(save, training, new, expected):
    def table(cells):
        return read_table(save("v\tk\n" + "".join(f"{cell}\t1\n" for cell in cells.split())))

    fitted = Preprocessor.fit(table(training), None)
    np.testing.assert_allclose(fitted.transform(table(new))[:, 0], expected)


@pytest.mark.parametrize(("training", "new"), [("$5", "€5"), ("5 kg", "5 g"), ("$5", "5%")])
def test_new_rows_in_another_unit_are_refused(save, training, new):
    fitted = Preprocessor.fit(read_table(save(f"v,k\n{training},1\n")), None)
    with pytest.raises(InputError, match=f"row 2, column 'v': '{new}' is not"):
        fitted.transform(read_table(save(f"v,k\n{new},1\n")))


def test_a_column_of_the_first_model_format_reads_as_it_did(save):
    columns = Column("v", "number"), Column("c", "category", categories=("'a'", "Y", "y"))
    table = read_table(save("v,c\n90,y\n90%,Y\n$5,a\n"))
    expected = [[90, 0, 0, 1], [0.9, 0, 1, 0], [5, 1, 0, 0]]
    assert Preprocessor(None, columns).transform(table).tolist() == expected


@pytest.mark.parametrize("sign", [1, -1])
def test_values_a_thousand_times_too_small_are_unfamiliar(sign):
    column = Column("v", "number", span=tuple(sorted([sign * 300, sign * 3000])))
    assert column.is_unfamiliar(sign * np.array([1.5, 200, 0])).tolist() == [True, False, False]


@pytest.mark.parametrize("gap", ["", "NA", "#DIV/0!"])
@pytest.mark.parametrize("at", [0, 1, 3])
def test_plain_numbers_are_read_to_the_last_digit_around_any_gap(encode, gap, at):
    values = np.random.default_rng(at).lognormal(0, 20, 3).tolist()
    found = encode([*values[:at], gap, *values[at:]])[:, 0].tolist()
    assert found == [*values[:at], np.median(values), *values[at:]]


def test_a_data_frame_is_transformed_by_name_or_else_by_position():
    training = {"mass": [1.5, 2.5, 9], "n": [7, 2, 4], "site": ["a", "b", "b"]}
    preprocessor = Preprocessor.fit(Table.of("t", training), None)
    frame = pd.DataFrame({"mass": [1.125, None], "n": [None, 3], "site": ["b", "a"]})
    expected = [[1.125, 4, 1], [2.5, 3, 0]]
    for rows in frame.iloc[:, ::-1], frame.convert_dtypes(), frame.set_axis(range(3), axis=1):
        assert preprocessor.transform(rows).tolist() == expected
    with pytest.raises(InputError, match="a name of its own"):
        preprocessor.transform(frame[["mass", "mass"]])
