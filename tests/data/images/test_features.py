import numpy as np
import pytest
from pages import handwritten, mnist, numbers_of, printed, tilted
from PIL import Image, ImageFilter, ImageOps
from scipy.spatial.distance import cdist

from qurious.data.images import (
    GlyphFeatures,
    InkRatios,
    ink_ratios,
    paper_vectors,
    printed_glyph,
    printed_glyphs,
    read_character,
)
from qurious.errors import InputError

ROWS = numbers_of(range(10), (3, 10), seed=1)


def features(characters):
    return GlyphFeatures().transform([character.glyph for character in characters])


@pytest.fixture(scope="module")
def from_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits")
    for number in ROWS.flat:
        Image.fromarray(mnist()[0][number]).save(folder / f"{number}.png")
    return features([read_character(folder / f"{number}.png") for number in ROWS.flat])


def test_a_page_gives_the_features_of_the_separate_files(cut, from_files):
    np.testing.assert_allclose(features(cut(handwritten(ROWS)[0])), from_files, atol=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        ImageOps.invert,
        lambda page: page.reduce(5),
        lambda page: page.filter(ImageFilter.MaxFilter(3)),
        lambda page: page.filter(ImageFilter.MinFilter(5)),
        lambda page: tilted(page, 10),
    ],
    ids=["inverted", "small", "fine pen", "broad pen", "tilted"],
)
def test_a_digit_stays_nearest_to_its_own_file(cut, from_files, change):
    distances = cdist(features(cut(change(handwritten(ROWS, 112)[0]))), from_files)
    assert distances.argmin(axis=1).tolist() == list(range(30))


def test_an_upright_bar_has_edges_that_face_left_and_right(cut):
    by_direction = (features(cut(printed("l"))) ** 2).reshape(8, -1).sum(axis=1)
    assert by_direction[0] == pytest.approx(by_direction[4], abs=0.02)
    assert by_direction[[0, 4]].sum() > 0.6


def test_the_widest_character_is_learnt():
    narrow, wide = (GlyphFeatures.fit([*map(printed_glyph, text)]) for text in ("0123", "AW-"))
    height, width = printed_glyph("W").shape
    assert narrow.widest < width / height < wide.widest < 2


def test_ink_ratios_crop_first_and_share_the_middle():
    glyph = np.array([[1, 1, 1], [1, 0, 0]])
    np.testing.assert_allclose(ink_ratios([np.pad(glyph, [(0, 5), (3, 0)])]), [[2.5 / 1.5, 3]])


def test_the_printed_glyphs_give_the_papers_vectors():
    expected = [[0.987, 0.159], [0.354, 0.935]]
    np.testing.assert_allclose(paper_vectors(printed_glyphs()), expected, atol=5e-4)


def test_bad_glyphs_are_refused():
    with pytest.raises(InputError, match="blank"):
        ink_ratios([np.zeros((5, 5))])
    with pytest.raises(InputError, match="2-D"):
        ink_ratios([np.ones(784)])
    with pytest.raises(InputError, match="differ"):
        InkRatios.fit([printed_glyph("6")] * 2)
