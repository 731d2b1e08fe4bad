"""The model that the package ships, from page images to text."""

import numpy as np
import pytest
from pages import (
    FAULTS,
    from_aside,
    gridded,
    handwritten,
    mnist,
    on_a_desk,
    photographed,
    printed,
    segmented,
    underlined,
)
from PIL import Image, ImageDraw, ImageOps

from qurious.devices import Emulator
from qurious.errors import QuriousError
from qurious.workflows.reading import read_images

PI = "3141592653\n5897932384\n6264338327\n9502884197"
GRID = ["5301", "6195", "9872", "4 1 "]


@pytest.fixture
def read(tmp_path):
    """All the images in one call, which loads the model once."""

    def read(*images, **options):
        for number, image in enumerate(images):
            image.save(tmp_path / f"{number}.png")
        paths = [tmp_path / f"{number}.png" for number in range(len(images))]
        return ["\n".join(page.lines) for page in read_images(paths, **options).pages]

    return read


def in_aileron(text, size):
    """Pillow's own face, which the model has not seen."""
    page = Image.new("L", (14 * size, 7 * size), 255)
    ImageDraw.Draw(page).text((size, size), text, font_size=size, spacing=size // 3)
    return page


def test_an_unseen_face_is_read(read):
    assert read(*(in_aileron(PI, size) for size in (16, 28, 60))) == [PI] * 3


@pytest.mark.parametrize("stretch", [0.7, 1.6])
def test_condensed_pairs_are_cut_and_extended_digits_are_not(read, stretch):
    page = printed("3 5 8 96 0 4 2", 48, tracking=-6 * (stretch < 1))
    page = page.resize((round(stretch * page.width), page.height))
    assert read(page)[0].replace(" ", "") == "35896042"


def test_97_percent_of_unseen_handwriting_is_read(read):
    unseen = [np.flatnonzero(mnist()[1] == digit)[:100] for digit in range(10)]
    page, truth = handwritten(
        np.random.default_rng(0).permutation(np.ravel(unseen)).reshape(100, 10)
    )
    pairs = zip(read(page)[0].replace(" ", "").split(), truth, strict=True)
    assert sum(sum(map(str.__eq__, found, line)) for found, line in pairs) >= 970


def test_faults_do_not_hide_punctuation_or_add_any(read):
    page = printed("3.14 6,999\n-5897")
    assert set(read(*(fault(page) for fault in FAULTS.values()))) == {"3?14 6?999\n?5897"}


@pytest.mark.parametrize("font", ["DejaVuSans.ttf", "STIXGeneral.ttf", "DejaVuSansMono-Bold.ttf"])
def test_what_is_no_digit_is_unknown(read, font):
    texts = {
        "-69": "?69",
        "6,999": "6?999",
        ".5 12:30": "?5 12?30",
        "12/03/2027": "12?03?2027",
        "(42) +7 $5": "?42? ?7 ?5",
        "Total 105": "????? 105",
        "A4 x8": "?4 ?8",
    }
    assert read(*(printed(text, font=font) for text in texts)) == list(texts.values())


@pytest.mark.parametrize("drop", [0, 0.1, 0.25])
def test_underlines_are_rubbed_out_whether_they_touch_or_not(read, drop):
    texts = ["6996", "69 1407 25"]
    pages = [underlined(text, 48, drop, 3) for text in texts]
    assert read(*pages, *map(photographed, pages)) == texts * 2


def test_the_underline_of_one_digit_is_no_part_of_it(read):
    assert read(underlined("6"), underlined("9 6")) == ["6", "96"]


@pytest.mark.parametrize(
    "options",
    [{}, {"pen": 1, "border": 1}, {"border": 7}, {"gap": 12}, {"cell": 120, "size": 0.3}],
    ids=str,
)
def test_a_photographed_grid_gives_only_its_digits(read, options):
    page = gridded(GRID, **options)
    found = read(page, photographed(from_aside(page)), on_a_desk(from_aside(page)))
    assert {text.replace(" ", "") for text in found} == {"5301\n6195\n9872\n41"}


@pytest.mark.parametrize(
    "options", [{}, {"gap": 0}, {"gap": 4}, {"pen": 4}, {"pen": 12}, {"lean": 0.15}], ids=str
)
def test_seven_segment_digits_stay_whole(read, options):
    texts = ["0123456789", "11", "170\n-42"]
    pages = [segmented(text, **options) for text in texts]
    lit = ImageOps.invert(photographed(pages[0]))
    assert read(*pages, lit) == ["0123456789", "11", "170\n?42", "0123456789"]


def test_dot_matrix_digits_stay_whole(read):
    rows = "..#.. .###. #####", ".##.. #...# ....#", "..#.. #...# ...#.", "..#.. #...# ..#.."
    rows += "..#.. #...# .#...", "..#.. #...# .#...", ".###. .###. .#..."
    page = Image.new("L", (260, 140), 255)
    for y, x in np.argwhere(np.array([*map(list, rows)]) == "#"):
        ImageDraw.Draw(page).ellipse((40 + 10 * x, 35 + 10 * y, 47 + 10 * x, 42 + 10 * y), 0)
    assert read(page) == ["107"]


def test_a_small_device_gets_the_papers_reader_and_only_its_digits(tmp_path):
    printed("3169 -96").save(path := tmp_path / "page.png")
    reading = read_images(path, device=Emulator(n_qubits=4))
    assert (reading.model, reading.text, reading.cost.circuits) == ("paper", "??69 ?96", 2 + 4)
    assert read_images(path, device=Emulator(n_qubits=5)).text == "3169 ?96"
    with pytest.raises(QuriousError, match="qubits"):
        read_images(path, "digits", device="nmr")


def test_the_circuits_decide_and_the_seed_fixes_their_shots(tmp_path):
    printed("3141592").save(path := tmp_path / "page.png")
    first, again, other = (read_images(path, shots=1000, seed=seed) for seed in (1, 1, 2))
    assert first.text == "3141592"
    assert first.pages[0].confidences == again.pages[0].confidences != other.pages[0].confidences
    assert read_images(path, shots=1).text != first.text


def test_a_lone_letter_is_no_digit(read):
    texts = {"250 l": "250 ?", "12 O 345": "12 ? 345", "I 10 200": "? 10 200", "O": "?", "0": "0"}
    assert read(*(printed(text, 48, "STIXGeneral.ttf") for text in texts)) == list(texts.values())


@pytest.mark.parametrize("font", ["DejaVuSans.ttf", "STIXGeneral.ttf"])
def test_short_numbers_stay_apart(read, font):
    text = "100 0 11 1\n4 7 2 58\n1101181"
    assert read(printed(text, 48, font)) == [text]


def test_touching_digits_are_cut_where_they_read_best(read):
    pairs = "98 03 96 85 60 42 28 35"
    page = printed(pairs, 48, "DejaVuSans-Bold.ttf", tracking=-7)
    assert read(page)[0].replace(" ", "") == pairs.replace(" ", "")


def test_wide_letters_are_not_cut_into_digits(read):
    assert set(read(printed("HMNUWKBD"))[0]) == {"?"}


@pytest.mark.parametrize("font", ["DejaVuSans.ttf", "DejaVuSerif.ttf", "DejaVuSans-Bold.ttf"])
def test_a_percent_sign_is_not_cut_into_96(read, font):
    assert read(printed("50% 27% 48", 32, font)) == ["50? 27? 48"]
