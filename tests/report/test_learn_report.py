import re
from collections import defaultdict
from html.parser import HTMLParser

import matplotlib as mpl
import numpy as np
import pytest

from qurious.devices import Cost
from qurious.errors import InputError
from qurious.report import Confusion, Curve, learn_report

ACTIVE = Curve("Active", [0.5, 0.9561], [Cost(2, 100), Cost(30, 12_345)])


class Page(HTMLParser):
    def __init__(self, **changes):
        super().__init__()
        self.tags, self.texts = [], []
        usual = {"title": "Wine", "summary": {}, "curves": [ACTIVE], "references": {}}
        usual |= {"balanced": defaultdict(lambda: 0.8), "interval": (0.9, 0.99)}
        usual["confusion"] = Confusion(["a", "b"], np.array([[3, 0], [0, 1]]))
        self.html = learn_report(**usual | changes)
        self.feed(self.html)
        self.text = "|".join(self.texts)
        self.plots = [attributes["alt"] for tag, attributes in self.tags if tag == "img"]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts += [text.strip()] if text.strip() else []


def test_the_table_gives_each_methods_last_round_and_the_references():
    random = Curve("Random", np.array([0.9]), [Cost(30, 7)])
    page = Page(curves=[ACTIVE, random], references={"Logistic": 0.97})
    assert "Active|95.6%|80.0%|30|12,345|Random|90.0%|80.0%|30|7|Logistic|97.0%|80.0%" in page.text
    assert "Always the commonest class|75.0%|50.0%" in page.text
    assert "95% interval: 90.0% to 99.0%" in page.text


@pytest.mark.parametrize(
    ("cost", "axes"),
    [
        (Cost(3), ["labels"]),
        (Cost(3, 9), ["labels", "circuits"]),
        (Cost(3, 9, 0, 0.2), ["labels", "circuits", "device seconds"]),
        (Cost(3, 9, 900), ["labels", "circuits", "shots"]),
    ],
)
def test_there_is_a_plot_for_each_cost_that_any_method_spent(cost, axes):
    page = Page(curves=[Curve("a", [1.0], [Cost(3)]), Curve("b", [1.0], [cost])])
    assert page.plots == [f"Held-out accuracy against {axis}" for axis in axes]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text", ['"><script>x</script>', r"_$\bad{$", "鸢尾花 زهرة", "{{ 1 }}&lt;"]
)
def test_users_text_stays_text(text):
    page = Page(
        title=text,
        summary={text: text},
        curves=[Curve(text, [0.5], [Cost(1)])],
        references={text: 0.5},
        notes=[text],
        warnings=[text],
        confusion=Confusion([text], np.array([[1]])),
        drawing=text,
    )
    assert page.texts.count(text) == 13
    assert "script" not in dict(page.tags)


def test_the_page_needs_nothing_else():
    page = Page()
    links = [value for _, tag in page.tags for key, value in tag.items() if key in ("src", "href")]
    assert [link[:11] for link in links] == ["data:image/"] * 2
    assert not re.search(r"https?:|url\(|@import", page.html)


def test_one_result_gives_one_page_and_leaves_matplotlib_alone():
    before = mpl.rcParams.copy()
    assert Page().html == Page().html
    assert dict.items(mpl.rcParams) == dict.items(before)


def test_confusion_rows_are_true_classes_even_when_one_is_absent():
    page = Page(confusion=Confusion([2, 4, 9], np.array([[5, 1, 0], [0, 0, 0], [3, 0, 7]])))
    assert "2|4|9|2|6|83.3%|62.5%|5|1|0|4|0|-|0.0%|0|0|0|9|10|70.0%|100.0%|3|0|7" in page.text


def test_many_classes_get_a_row_each_instead_of_a_grid():
    page = Page(confusion=Confusion([f"c{i}" for i in range(300)], np.ones((300, 300), int)))
    assert "c299|300|0.3%|0.3%" in page.text
    assert len(page.html) < 200_000


def test_mismatched_inputs_are_named():
    with pytest.raises(InputError, match="one cost for each accuracy"):
        Curve("a", [0.5, 0.6], [Cost()])
    with pytest.raises(InputError, match="at least one Curve"):
        Page(curves=[])
