import re
from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn import metrics

from qurious.workflows import learn


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return learn("iris", max_labels=4, out=tmp_path_factory.mktemp("run"))


def text_of(html):
    return BeautifulSoup(html, "html.parser").get_text("|", strip=True)


def test_the_page_gives_scikit_learns_scores(result):
    page, truth = (
        text_of(result.report_path.read_text("utf-8")),
        result.data.y[result.data.held_out],
    )
    every = result.active.predictions, result.random.predictions, *result.logistic
    for score, predictions in zip(result.scores.values(), every, strict=True):
        accuracy = metrics.accuracy_score(truth, predictions)
        balanced = metrics.balanced_accuracy_score(truth, predictions)
        costs = f"|4|{score.cost.circuits:,}" if score.cost.circuits else ""
        assert f"{score.name}|{accuracy:.1%}|{balanced:.1%}{costs}" in page
    assert "Always the commonest class|33.3%|33.3%" in page
    assert "95% interval: {:.1%} to {:.1%}".format(*result.accuracy_interval) in page
    for name, counts in zip(
        result.data.classes, metrics.confusion_matrix(truth, every[0]), strict=True
    ):
        assert re.search(rf"{name}\|15\|[^|]+\|[^|]+\|" + r"\|".join(map(str, counts)), page)


@pytest.mark.parametrize(
    ("options", "axes"),
    [
        ({}, ["labels", "circuits"]),
        ({"shots": 8}, ["labels", "circuits", "shots", "jobs"]),
        (
            {"model": "vqc", "device": "photonic"},
            ["labels", "circuits", "shots", "device seconds", "jobs"],
        ),
    ],
)
def test_there_is_a_plot_for_each_cost_that_was_spent(tmp_path, options, axes):
    html = learn("pattern-1", max_labels=3, out=tmp_path, **options).report_path.read_text("utf-8")
    plots = BeautifulSoup(html, "html.parser").select("img")
    drawn = [] if options else ["The classes over cos_x and sin_x"]  # only where it takes no shots
    assert [plot["alt"] for plot in plots] == drawn + [
        f"Held-out accuracy against {a}" for a in axes
    ]
    assert all(plot["src"].startswith("data:image/") for plot in plots)
    assert not re.search(r"https?:|href|url\(|@import", html)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text", ['"><script>x</script>', r"_$\bad{$", "鸢尾花 زهرة", "{{ 1 }}&lt;"]
)
def test_users_text_stays_text(result, text):
    y = np.where(result.data.y == "setosa", text, result.data.y)
    odd = replace(result, name=text, device=text, notes=(text,), data=replace(result.data, y=y))
    page = BeautifulSoup(odd.to_html(), "html.parser")
    assert not page.select("script")
    for place in "title", "h1", ".facts", ".matrix thead", ".matrix tbody", "li":
        assert text in page.select_one(place).text
    assert repr(text) in page.select_one(".warning").text


def test_one_result_gives_one_page(result):
    assert result.to_html() == result.report_path.read_text("utf-8")


def points_on(html, description):
    """Each series of a plot's marks, read off its ticks as a person would."""
    address = BeautifulSoup(html, "html.parser").find("img", alt=description)["src"]
    image = ElementTree.fromstring(b64decode(address.split(",")[1]))
    scales, factors = {}, {"%": "e-2", "k": "e3", "M": "e6", ",": ""}
    for side, anchor, offset in ("x", None, 0), ("y", "end", 3.5):
        ticks = [t for t in image.findall("{*}text")[:-2] if t.get("text-anchor") == anchor]
        values = [float(tick.text.translate(str.maketrans(factors))) for tick in ticks]
        scales[side] = np.polyfit([float(tick.get(side)) - offset for tick in ticks], values, 1)
    return [
        [np.polyval(scales[side], [float(mark.get(f"c{side}")) for mark in marks]) for side in "xy"]
        for marks in image.findall(".//{*}g")
    ]


def test_the_curves_show_each_rounds_accuracy(result):
    curves = points_on(result.to_html(), "Held-out accuracy against labels")
    for (x, y), run in zip(curves, (result.active, result.random), strict=True):
        assert x == pytest.approx([cost.labels for cost in run.costs], abs=0.01)
        assert y == pytest.approx(run.accuracies, abs=0.002)


@pytest.mark.parametrize(("middle", "spread"), [(0, 1e-7), (-3e6, 1e6), (101_325, 2)])
def test_a_numeric_targets_rows_are_plotted_at_any_scale(tmp_path, middle, spread):
    x = np.random.default_rng(0).normal(size=40)
    name = "<b>&\x1b"
    pd.DataFrame({"x": x, name: middle + spread * x}).to_csv(tmp_path / "t.csv", index=False)
    found = learn(tmp_path / "t.csv", name, max_labels=4, out=tmp_path)
    [(truth, predicted)] = points_on(found.to_html(), "Predictions against true values")
    assert truth == pytest.approx(found.residuals.truth, abs=spread / 100, rel=0)
    assert predicted == pytest.approx(found.residuals.predictions, abs=spread / 100, rel=0)


def test_the_total_cost_counts_both_runs_labels(result):
    assert result.to_dict()["total_cost"]["labels"] == 8


@pytest.mark.filterwarnings("error")
def test_many_classes_get_a_row_each_instead_of_a_grid(tmp_path):
    table = pd.DataFrame(
        {"size": np.arange(200) ** 1.1, "kind": [f"c{i // 4}" for i in range(200)]}
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    found = learn(tmp_path / "t.csv", "kind", max_labels=22, out=tmp_path)
    page = BeautifulSoup(found.report_path.read_text("utf-8"), "html.parser")
    assert [len(row.select("td")) for row in page.select(".matrix tbody tr")] == [3] * 50
