"""The page in a real Chromium, by keyboard alone."""

import shutil

import pandas as pd
import pytest
from labelling_data import HOSTILE, TABLE, TRUTH, draw_marks
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.fixture
def visit(browser):
    pages, faults = [], []

    def visit(link, **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(link.split("?")[0]) or faults.append(r.url))
        page.goto(link)
        return press(page)

    yield visit
    for page in pages:
        page.close()
    assert faults == []


def press(page, *keys):
    page.wait_for_selector("body[aria-busy=false]")
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_selector("body[aria-busy=false]")
    return page


def row_on(page):
    return int(page.inner_text("#title").removeprefix("Row "))


def test_a_whole_sitting(served, visit):
    session, link, server = served(classes=["ant", "bee", "cat"])
    page, keys, expected = visit(link), {"ant": "1", "bee": "2", "cat": "3"}, {}
    assert page.text_content("dd") == str(TABLE.a[row_on(page)])
    for _ in range(8):
        expected[row_on(page)] = TRUTH[row_on(page)]
        press(page, keys[TRUTH[row_on(page)]])
    expected[row_on(page)] = None
    waiting = row_on(press(page, "Space"))
    assert row_on(press(page, "1", "Backspace")) == waiting

    press(page, "ArrowUp", "ArrowUp", "ArrowUp", "ArrowDown", "+")
    page.keyboard.insert_text(HOSTILE[:-4])
    expected[list(expected)[-2]] = HOSTILE[:-4]
    assert row_on(press(page, "Enter")) == waiting
    assert session.answers == expected
    assert page.inner_text("#answered") == "8"
    assert (page.inner_text("#name"), page.locator("img").count()) == ("<b>.csv", 0)
    assert page.locator("dd").last.text_content() == HOSTILE
    assert page.locator("#classes .name").last.text_content() == HOSTILE[:-4]

    press(page, "Escape")
    press(page, *["Tab"] * page.is_visible("#look"), "Enter")
    assert "labelled.csv" in page.inner_text("#outcome")
    server.join(20)
    assert not server.is_alive()
    assert list(pd.read_csv("<b>-labels/labelled.csv").origin).count("answered") == 8


def test_a_doubt_is_shown_and_put_right(served, visit):
    slip = int(TABLE.a.argmax())
    TABLE.assign(label=["ant" if r == slip else TRUTH[r] for r in range(120)]).to_csv("full.csv")
    session, link, _ = served("full.csv")
    page = press(visit(link), "Escape", "Enter")
    assert (row_on(page), "suggests bee" in page.inner_text("#remark")) == (slip, True)
    press(page, "2")
    assert session.answers == {slip: "bee"}


def test_images_in_the_dark_and_a_held_key_answers_once(served, visit):
    draw_marks("oxox").save("page.png")
    session, link, _ = served("page.png", classes=["o", "x"])
    page = visit(link, color_scheme="dark")
    assert page.locator("#content img").evaluate_all("all => all.map(i => i.naturalWidth > 0)") == [
        True,
        True,
    ]
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(232, 234, 242)"
    for _ in range(3):
        page.keyboard.down("x")
        press(page)
    assert list(session.answers.values()) == ["x"]
