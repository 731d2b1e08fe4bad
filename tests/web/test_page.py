"""The labelling page in a real Chromium."""

import pandas as pd
import pytest
from labelling_data import HOSTILE, TABLE, TRUTH, answer, draw_marks
from photos import write_photos

CLASSES = ["Adelie", "Gentoo", "Chinstrap"]
PHONE = {"viewport": {"width": 400, "height": 700}}


@pytest.fixture
def visit(open_page):
    return lambda link, **options: press(open_page(link, **options))


def press(page, *keys):
    page.wait_for_selector("body[aria-busy=false]")
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_selector("body[aria-busy=false]")
    return page


def enter(page, opening, text):
    press(page, opening).keyboard.insert_text(text)
    return press(page, "Enter")


def click(page, name):
    page.get_by_role("button", name=name).click()
    return press(page)


def names(session):
    return [entry.name for entry in session.status().classes]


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
    press(page, *["Tab"] * page.is_visible("text=Look at them"), "Enter")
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


def test_one_gesture_answers_one_row(served, visit):
    session, link, _ = served(classes=CLASSES)
    page = visit(link)
    page.hover("#classes button")
    for n in 1, 2:  # a slow double click, with the next row drawn in between
        page.mouse.down(click_count=n)
        page.mouse.up(click_count=n)
        press(page)
    press(page, "Space")
    page.locator("#classes button").nth(1).focus()
    press(page, "Space")
    for _ in range(3):
        page.keyboard.down("Enter")
        press(page)
    assert list(session.answers.values()) == ["Adelie", None, "Gentoo", "Gentoo"]


def test_on_a_scanned_page_each_key_means_itself(served, visit):
    draw_marks("oxoxox").save("page.png")
    session, link, _ = served("page.png", classes=["t", "ry"])
    page = press(visit(link), "Shift+T", "Enter", "1", "Enter", "t")
    enter(page, "Enter", "ry")
    assert list(session.answers.values()) == ["T", "1", "t", "ry"]


def test_a_typed_name_adds_no_class_unasked(served, visit):
    session, link, _ = served(classes=CLASSES)
    page = enter(visit(link), "Enter", "cHINSTRAP")
    assert page.inner_text("#message").endswith("as Chinstrap.")
    enter(enter(page, "Enter", "2"), "Enter", "+Adelie")
    for opening, text in ("Enter", "Gento"), ("+", "Gento"), ("+", "2"):
        assert enter(page, opening, text).inner_text("#verdict") == "Did you mean Gentoo?"
        press(page, "Enter")
    assert enter(page, "Enter", "King").inner_text("#verdict") == "Add a class?"
    press(page, "Escape", "Escape", "+")
    assert page.inner_text("#save-text") == f"Label row {row_on(page)}"
    page.keyboard.insert_text("Emperor")
    click(page, "Only add the class")
    assert list(session.answers.values()) == ["Chinstrap", "Gentoo", "Adelie", *["Gentoo"] * 3]
    assert names(session) == [*CLASSES, "Emperor"]


def test_classes_are_renamed_merged_and_removed_and_undo_says_so(served, visit):
    session, link, _ = served(classes=CLASSES)
    page = press(visit(link), "1", "2", "3", "=")
    page.fill("#new-name", "gentoo")
    assert "is a class already" in click(page, "Rename").inner_text("#editor-message")
    page.fill("#new-name", "King")
    press(page, "Enter", "=").select_option("#other", "Chinstrap")
    assert click(page, "Merge").inner_text("#message") == "Merged King (1 row) into Chinstrap."
    click(click(press(page, "="), "Remove the class"), "Remove Gentoo")
    assert page.locator("#answers .name").all_text_contents() == ["Chinstrap"] * 2
    assert press(page, "Backspace").inner_text("#message") == "Undid removing the class Gentoo."
    press(page, "3")
    assert list(session.answers.values()) == ["Chinstrap", "Gentoo", "Chinstrap", "Chinstrap"]


def test_a_phone_shows_messages_long_text_and_every_answer(served, visit):
    TABLE.assign(note="a long remark " * 300).to_csv("long.csv", index=False)
    session, link, _ = served("long.csv")
    for row in range(40):
        session.answer(row, TRUTH[row])
    page = visit(link, **PHONE)
    assert page.locator("#answers li").count() == 40
    assert page.locator("dd").last.bounding_box()["width"] > 300
    page.evaluate("for (const box of [window, content]) box.scrollTo(0, 500)")
    press(page, "1")
    assert page.evaluate("[scrollY, content.scrollTop, document.body.scrollWidth]") == [0, 0, 400]
    page.route("**/act?*", lambda route: route.abort())
    page.evaluate("scrollTo(0, 500)")
    box = press(page, "1").locator("#message", has_text="not running").bounding_box()
    assert (box["width"] > 300, box["y"] >= 0) == (True, True)


def test_the_last_page_says_when_nothing_was_predicted(served, visit):
    session, link, _ = served()
    answer(session, 1)
    page = press(visit(link), "Escape")
    assert "nothing predicted" in page.inner_text("#verdict")
    assert press(page, "Enter").inner_text("#ending") == "Nothing was predicted"


def test_a_photo_fills_its_card_on_a_phone_and_a_lost_file_stops_nothing(served, visit, tmp_path):
    folder = write_photos(tmp_path / "photos", 3, sort=False)
    session, link, _ = served(folder, classes=["building", "flower"])
    page = visit(link, **PHONE)
    box, card = (page.locator(part).bounding_box() for part in ("#content img", "#content"))
    assert (box["width"], box["height"]) == pytest.approx((card["width"], card["height"]), abs=1)
    assert page.evaluate("content.firstChild.naturalWidth") == 96
    for path in folder.iterdir():
        path.unlink()
    press(page, "1", "2")
    assert list(session.answers.values()) == ["building", "flower"]


def test_numbers_are_typed(served, visit):
    session, link, _ = served(numeric=True)
    page = visit(link)
    press(page, "2", ".", "5", "Enter", "Space", "x", "Enter")
    assert "plain number" in page.inner_text("#message")
    press(page, "Backspace", "-", "1", "Enter", "ArrowUp", "4", "Enter")
    assert list(session.answers.values()) == ["2.5", None, "4"]
    assert click(press(page, "Escape"), "Write the results").inner_text("#ending") == "All saved"
