import numpy as np
import pytest
from pages import FAULTS, handwritten, mnist, numbers_of, printed, tilted
from PIL import Image, ImageOps

from qurious.data.images import read_character

ROWS = numbers_of(range(10), (3, 8))


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(("size", "gap"), [(28, 0), (56, 20)])
def test_faults_leave_the_layout_alone(layout, fault, size, gap):
    assert layout(FAULTS[fault](handwritten(ROWS, size, gap)[0])) == ["x" * 8] * 3


def test_boxes_are_those_of_the_pasted_digits(cut):
    found = cut(handwritten(ROWS, 28, 4)[0])
    for character, (line, place) in zip(found, np.ndindex(3, 8), strict=True):
        box = Image.fromarray(mnist()[0][ROWS[line, place]] > 128).getbbox()
        corner = [28 + 32 * place, 28 + 39 * line] * 2
        np.testing.assert_allclose(character.box, np.add(box, corner), atol=1)


@pytest.mark.parametrize("font", ["DejaVuSans.ttf", "STIXGeneral.ttf", "DejaVuSansMono.ttf"])
@pytest.mark.parametrize(
    "text", ["0123 11 456789", "mini jäh?\nÜber alle!", "12 = 345", "i", "6\n9\n6"]
)
def test_dots_stay_on_their_letters_and_spaces_are_kept(layout, font, text):
    expected = ["".join(c if c == " " else "x" for c in line) for line in text.split("\n")]
    assert layout(printed(text, 48, font, tracking=2)) == expected


def test_the_dot_is_part_of_the_glyph(cut):
    [dotted], [dotless] = cut(printed("i")), cut(printed("\N{LATIN SMALL LETTER DOTLESS I}"))
    assert dotted.box[1] < dotless.box[1] - 5


@pytest.mark.parametrize("tracking", [0, 15, 80])
def test_evenly_spaced_characters_get_no_spaces(layout, tracking):
    assert layout(printed("6119018", tracking=tracking)) == ["x" * 7]


@pytest.mark.parametrize("scratch", [np.s_[82:85], np.s_[:, 83::60]])
def test_broken_strokes_stay_one_character(layout, scratch):
    grey = np.array(handwritten(ROWS[:1], 56)[0])
    grey[scratch] = 255
    assert layout(Image.fromarray(grey)) == ["x" * 8]


def test_touching_characters_are_cut_if_the_alphabet_has_none_so_wide(layout):
    page = printed("69 966 9", font="DejaVuSans-Bold.ttf", tracking=-5)
    assert [line.count("x") for line in layout(page, widest=1.05)] == [6]
    assert [line.count("x") for line in layout(page, widest=3)] == [3]


@pytest.mark.parametrize("degrees", [0, 3])
def test_writing_that_crosses_ruled_lines_is_kept(layout, degrees):
    grey = np.array(handwritten(ROWS, 56)[0])
    grey[102::78] = grey[103::78] = grey[:, 30:32] = 60
    assert layout(tilted(Image.fromarray(grey), degrees)) == ["x" * 8] * 3


def test_small_writing_under_a_heading_is_kept(layout):
    page = ImageOps.expand(printed("123", 120), (0, 0, 0, 60), 255)
    page.paste(printed("4567890", 30), (0, page.height - 80))
    assert layout(page) == ["xxx", "x" * 7]


def test_a_picture_reads_back_as_its_character(cut, tmp_path):
    for character in cut(handwritten(ROWS[:1])[0]):
        character.picture.save(tmp_path / "one.png")
        assert read_character(tmp_path / "one.png").glyph.shape == character.glyph.shape


@pytest.mark.parametrize("letter", "aes")
def test_a_bold_letter_is_no_blot(tmp_path, letter):
    page = ImageOps.expand(printed(letter, 40, "DejaVuSans-Bold.ttf"), 30, 255)
    page.save(tmp_path / "one.png")
    box = page.point(lambda level: level < 160).getbbox()
    np.testing.assert_allclose(read_character(tmp_path / "one.png").box, box, atol=1)
