"""Every way of saving one table gives the numbers that it was made from."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qurious.data import load_dataset, read_table
from qurious.errors import InputError, TooLargeError

HEADER = ["length", "mass", "site", "species"]
LENGTHS = [5.1, -4.9, 4.75, 6.0, 5.5, 7.25, 6.4, 0.5, 5.9, 6.1]
MASSES = [1200.5, 950.0, 13400.25, 2100.0, 880.5, 1000000.5, 4300.0, 770.0, 5100.75, 64.0]
SITES = ["Zürich", "Oslo", "São Paulo", "Oslo", "Zürich"] * 2
SPECIES = ["setosa"] * 5 + ["virginica"] * 5
ROWS = list(zip(LENGTHS, MASSES, SITES, SPECIES, strict=True))
X = np.column_stack(
    [LENGTHS, MASSES, *(np.array(SITES) == site for site in ("Oslo", "São Paulo", "Zürich"))]
)


def text(delimiter=",", number=str, header=HEADER, row=lambda at, cells: cells, **dialect):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, **{"lineterminator": "\n"} | dialect)
    writer.writerows([header] if header else [])
    for at, (a, b, *rest) in enumerate(ROWS):
        writer.writerow(row(at, [number(a), number(b), *rest]))
    return out.getvalue()


def grouped(group, mark):
    return lambda value: f"{value:,.2f}".translate({ord(","): group, ord("."): mark})


def inserted(at, line):
    lines = CLEAN.splitlines(keepends=True)
    return "".join([*lines[:at], line, *lines[at:]])


def numbered(name, make):
    return text(header=[name, *HEADER], row=lambda at, cells: [make(at), *cells])


def quoted_lines(content):
    return "".join('"' + line.replace('"', '""') + '"\r\n' for line in content.splitlines())


CLEAN = text()
SAVED = {
    "clean": CLEAN,
    "tabs": text("\t"),
    "bars": text("|"),
    "spaces": text(" "),
    "semicolons": text(";"),
    "decimal commas": text(";", grouped("", ",")),
    "quoted decimal commas": text(",", grouped("", ",")),
    "decimal commas and tabs": text("\t", grouped("", ",")),
    "thousands": text(",", grouped(",", ".")),
    "german thousands": text(";", grouped(".", ",")),
    "french thousands": text(";", grouped("\u202f", ",")),
    "swiss thousands": text(";", grouped("'", ".")),
    "money": text(number=lambda v: f"${v:,.2f}" if v > 0 else f"(${-v:,.2f})"),
    "trailing minus": text(number=lambda v: f"{v}" if v > 0 else f"{-v}-"),
    "typeset minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "exponents": text(";", lambda v: f"{v:.9E}".replace(".", ",")),
    "units in cells": text(number=lambda v: f"{v} mg"),
    "declared delimiter": "sep=;\n" + text(";"),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "single quotes": text(quoting=csv.QUOTE_ALL, quotechar="'"),
    "single quotes round text": text(";", float, quoting=csv.QUOTE_NONNUMERIC, quotechar="'"),
    "single quotes in double ones": text(
        row=lambda _, cells: [f"'{c}'" for c in cells], quoting=csv.QUOTE_ALL
    ),
    "lines in quotes": quoted_lines(CLEAN),
    "quoted cells in lines in quotes": quoted_lines(text(",", grouped(",", "."))),
    "semicolons in lines in quotes": quoted_lines(text(";", grouped("", ","))),
    "crlf": text(lineterminator="\r\n"),
    "cr": text(lineterminator="\r"),
    "doubled cr": text(lineterminator="\r\r\n"),
    "no last newline": CLEAN.rstrip(),
    **{code: CLEAN.encode(code) for code in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 1),
    "title": "Run 7\n" + CLEAN,
    "padded title": "Run 7,,,\n,,,\n" + CLEAN,
    "title with commas": "Irises, by site, in spring\n" + CLEAN,
    "title with commas over semicolons": "Irises, by site\n" + text(";", grouped("", ",")),
    "settings": "Date,2024-01-02,,\nGain,7,,\nOperator,A,B,\n\n" + CLEAN,
    "more titles than rows": "".join(f"Setting {k},{k}\n" for k in range(40)) + CLEAN,
    "group header": "Size,,Origin,\n" + CLEAN,
    "units": inserted(1, "cm,mg,,\n"),
    "no units": inserted(1, "-,-,,\n"),
    "bracketed units": inserted(1, "[cm],[mg],[-],[-]\n"),
    "comments": "# a, b, c, d\n#made today\n" + inserted(4, "# new day, new scale\n"),
    "header as a comment": "# " + CLEAN,
    "header with a hash": "#" + CLEAN,
    "footer": CLEAN + "\nExported by the balance\n",
    "padded footer": CLEAN + ",,,\nSource: our lab,,,\n",
    "totals": CLEAN + "Total,1028000,,\nMean,102800,,\n",
    "repeated header": inserted(6, ",".join(HEADER) + "\n"),
    "empty rows": "\n\n" + inserted(3, "\n,,,\n  \n") + ",,,\n",
    "empty columns": text(header=["", *HEADER, ""], row=lambda _, cells: ["", *cells, ""]),
    "named empty column": text(header=[*HEADER, "notes"], row=lambda _, cells: [*cells, ""]),
    "unwritten empty column": text(header=[*HEADER, "notes"]),
    "one remark": text(header=[*HEADER, ""], row=lambda at, c: [*c, "check" * (at == 2)]),
    "trailing delimiters": text(row=lambda at, cells: cells + [""] * (at % 3)),
    "stray spaces": CLEAN.replace(",", " ,\u00a0").replace("São ", "São  "),
    "label spellings": CLEAN.replace("setosa", " setosa  ", 1).replace("virginica", "Virginica", 1),
    "text identifier": numbered("tag", lambda at: f"S{at}"),
    "hash identifier": numbered("#", lambda at: f"#{at}"),
    "running number": numbered("flower", lambda at: at + 101),
    "countdown": numbered("flower", lambda at: 50 - at),
    "named identifier": numbered("Sample ID", lambda at: 1000 + 7 * at * at),
    "pandas index": numbered("", lambda at: 3 * at),
    "pandas index saved twice": numbered("Unnamed: 0", lambda at: at % 5),
    "r row names": text(row=lambda at, cells: [at + 1, *cells]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_form_gives_the_clean_result(save, form):
    data = load_dataset(save(SAVED[form]), "species")
    features, fitted = data.features()
    np.testing.assert_allclose(features, X, rtol=1e-12)
    assert data.y.tolist() == SPECIES
    assert fitted.feature_names[:3] == ("length", "mass", "site=Oslo")


@pytest.mark.parametrize("form", [form for form in SAVED if form != "units in cells"])
def test_a_model_of_the_clean_file_reads_every_form(save, form):
    fitted = load_dataset(save(CLEAN), "species").features()[1]
    np.testing.assert_allclose(fitted.transform(read_table(save(SAVED[form]))), X, rtol=1e-12)


@pytest.mark.parametrize("content", [text(header=None), text(";", grouped("", ","), header=None)])
def test_no_header(save, content):
    data = load_dataset(save(content), "column 4")
    np.testing.assert_array_equal(data.features()[0], X)
    assert any("no header" in note for note in data.notes)


@pytest.mark.parametrize(
    ("content", "columns", "n_rows"),
    [
        ("length\n1.5\n2.5\n", ("length",), 2),
        ("length\n1,5\n2,5\n3,5\n", ("length",), 3),
        ("length\n1,5\n", ("length",), 1),
        ("home town\nSan Jose\nLa Paz\n", ("home town",), 2),
        ('note\n"red, big"\n"blue, small"\n', ("note",), 2),
        ('"mass"\n"1,5"\n"2,5"\n', ("mass",), 2),
        ("x,y\n'90s,1\nrock 'n' roll,2\n'80s,3\n", ("x", "y"), 3),
        ("a,b\nred,big\n", ("a", "b"), 1),
        ("a,b,c\n,,3\n", ("a", "b", "c"), 1),
        ("1.5,2.5\n", ("column 1", "column 2"), 1),
        ("1.5,,,\n" + "1,5,2,4\n" * 8, tuple(f"column {k}" for k in range(1, 5)), 9),
        ("red,big\nblue,small\n" * 4, ("column 1", "column 2"), 8),
        ("Survey,\ncolour,size\n" + "red,big\nblue,small\n" * 3, ("colour", "size"), 6),
        ("Run,7\nx,kind\n1.5,a\n2.5,b\n3.5,a\n", ("x", "kind"), 3),
        ("400,410.5,kind\n" + "0.3,0.1,a\n0.2,0.5,b\n" * 3, ("400", "410.5", "kind"), 6),
        ("400,410,kind\n" + "0.3,0.1,0\n0.2,0.5,1\n" * 3, ("400", "410", "kind"), 6),
        ("0,1,2\n0.3,0.1,1\n0.2,0.5,0\n", ("0", "1", "2"), 2),
        ("x,x,x (2),y\n1,2,3,4\n", ("x", "x (3)", "x (2)", "y"), 1),
        ("# of rooms,price\n3,100\n", ("# of rooms", "price"), 1),
        ("id,x,y\nS1,1,2\nS2,3,5\nS3,,\n", ("id", "x", "y"), 3),
        ("x,y,kind\n1,2,a\n3,4,b\n5,7,a\n5,6\n", ("x", "y", "kind"), 4),
        ("a;b\nred;big\nred;small\nblue;\n", ("a", "b"), 3),
        ("x,tags\n1,a;b\n2,c;d\n3,a;d\n", ("x", "tags"), 3),
        ("  x    y\n 1.5  2.5\n10.5  3.5\n", ("x", "y"), 2),
        ("grade,x\ngood,1\npoor,5\ngood,2\naverage,3\n", ("grade", "x"), 4),
    ],
)
def test_shapes(save, content, columns, n_rows):
    table = read_table(save(content))
    assert (table.columns, len(table)) == (columns, n_rows)


def test_lines_and_notes_describe_the_file(save):
    table = read_table(save('Run 7;;\n\nx;y;note\n1,5;2;"two\nlines"\n\n2,5;3;ok\n'))
    assert table.lines.tolist() == [4, 7]
    assert table.notes == (
        "Cells are separated by semicolons.",
        "Skipped 1 title line at row 1.",
        "Numbers have decimal commas.",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (inserted(3, "oops,3,Oslo,setosa\n"), "row 4, column 'length': 'oops' is not a finite"),
        (inserted(1, "oops,3,Oslo,setosa\n"), "row 2, column 'length': 'oops'"),
        (CLEAN + "oops,3,Oslo,setosa\n", "row 12, column 'length': 'oops'"),
        (inserted(3, "3,1_000,Oslo,setosa\n"), "row 4, column 'mass': '1_000'"),
        (inserted(3, "3,-inf,Oslo,setosa\n"), "row 4, column 'mass': '-inf'"),
        (inserted(3, "3,1e999,Oslo,setosa\n"), "row 4, column 'mass': '1e999'"),
        (inserted(3, "3,\x1b[2J,Oslo,setosa\n"), r"'\\x1b\[2J'"),
        (inserted(3, "5,1,3,Oslo,setosa\n"), "row 4: it has 5 cells, but the table has 4"),
        (inserted(3, "3,Oslo,setosa\n"), "row 4: it has 3 cells, but the table has 4"),
        (inserted(3, '3,4,Oslo,"setosa\n'), "row 4: a quotation mark is not closed"),
        (CLEAN.replace("setosa", '"setosa', 2), "row 2: a quotation mark is not closed"),
        (inserted(3, "3,4,Os\0lo,setosa\n"), "row 4: it holds a NUL character"),
        ("", "no rows of data"),
        ("\n,,\n", "no rows of data"),
        ("x,species\n", "a header but no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x81", "neither a spreadsheet nor text"),
    ],
)
def test_a_broken_file_is_named_with_its_place(save, content, message):
    with pytest.raises(InputError, match=message):
        load_dataset(save(content), "species").features()


def test_options_overrule_inference(save):
    path = save("1:Łódź\n2:Kraków\n".encode("cp1250"))
    table = read_table(path, encoding="cp1250", delimiter=":", header=False)
    assert table.cells["column 2"].tolist() == ["Łódź", "Kraków"]
    assert read_table(save("x,y\n1,'a'\n"), quote='"').text("y").tolist() == ["'a'"]
    assert read_table(save("7,3\n1,2\n"), header=True).columns == ("7", "3")


@pytest.mark.parametrize("option", [{"decimal": ";"}, {"delimiter": ",,"}, {"encoding": "nope"}])
def test_a_bad_option_is_named(save, option):
    with pytest.raises(InputError, match=next(iter(option))):
        read_table(save(CLEAN), **option)


def test_a_folder_is_no_table(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path)


def test_limits(save):
    with pytest.raises(TooLargeError, match="the limit is 60,000,000"):
        read_table(save("1,2\n" * 2_000 + "," * 40_000))
    with (path := save("")).open("wb") as file:
        file.truncate(500_000_001)
    with pytest.raises(TooLargeError, match="over 500 MB"):
        read_table(path)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from(["Zürich", "é", "€", "µm", "°C", "Straße", "Ål", "a"]), min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_short_files_are_decoded_rightly(tmp_path_factory, names, encoding):
    path = tmp_path_factory.getbasetemp() / "encoded.csv"
    path.write_text("x,name\n" + "".join(f"1,{name}\n" for name in names), encoding=encoding)
    assert read_table(path).cells["name"].tolist() == names


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from([*',,,;\n\n\n"# ', "1", "2.5", "a", "y", "NA", "1/2/24"])))
def test_any_text_gives_features_or_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "jumble.csv"
    path.write_text("".join(pieces))
    try:
        data = load_dataset(path, "y", require_labels=False)
        features = data.features()[0]
    except InputError:
        return
    assert np.isfinite(features).all()
    assert len(features) == len(data.y)


@pytest.mark.parametrize(
    "text",
    [
        "| x | y | kind |\n|---|--:|:-----|\n| 1 | 5 | a |\n| 2 | 7 | b |\n| 3 | 9 | a |\n",
        "x,y,kind\n1,5,a\n2,7,b\n3,9,a\n\n2,7,Mean\n",
    ],
)
def test_a_rule_or_a_total_in_the_label_column_is_no_class(save, text):
    assert read_table(save(text)).text("kind").tolist() == ["a", "b", "a"]
