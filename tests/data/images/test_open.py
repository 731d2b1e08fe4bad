"""One page, saved in every way, gives the same characters."""

import numpy as np
import pytest
from pages import printed, shaded, specked
from PIL import Image, ImageOps

from qurious.data.images import GlyphFeatures, cut_characters, cut_pages
from qurious.errors import InputError, TooLargeError

PAGE = printed("2470\n85")


def bare_ink(colour):
    image = Image.new("RGBA", PAGE.size, colour)
    image.putalpha(ImageOps.invert(PAGE))
    return image


def sheet_on_nothing():
    image = PAGE.convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 30, PAGE.height))
    return image


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return PAGE.transpose(Image.Transpose.ROTATE_90), {"exif": exif}


FORMS = {
    "colour.jpg": (ImageOps.colorize(PAGE, "navy", "wheat"), {}),
    "cmyk.jpg": (PAGE.convert("CMYK"), {}),
    "turned.jpg": turned(),
    "turned.png": turned(),
    "turned.tif": turned(),
    "yellow.png": (ImageOps.colorize(PAGE, "yellow", "white"), {}),
    "equally-bright.png": (ImageOps.colorize(PAGE, (255, 0, 0), (0, 130, 0)), {}),
    "black-ink.png": (bare_ink("black"), {}),
    "white-ink.png": (bare_ink("white"), {}),
    "grey-alpha.png": (bare_ink("black").convert("LA"), {}),
    "sheet.png": (sheet_on_nothing(), {}),
    "palette.png": (PAGE.convert("RGB").quantize(16), {}),
    "keyed.gif": (PAGE.convert("P"), {"transparency": 255}),
    "16-bit.png": (Image.fromarray(np.asarray(PAGE, np.uint16) * 200 + 5000), {}),
    "12-bit.tif": (Image.fromarray(np.asarray(PAGE, np.uint16) * 16), {}),
    "float.tif": (Image.fromarray(np.asarray(PAGE, np.float32) / 255), {}),
    "fax.tif": (PAGE.convert("1", dither=Image.Dither.NONE), {"compression": "group4"}),
    "page.bmp": (PAGE, {}),
    "page.webp": (PAGE, {}),
    "misnamed.jpg": (PAGE, {"format": "PNG"}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_characters(cut, name):
    image, options = FORMS[name]
    clean, found = cut(PAGE), cut(image, name, **options)
    assert [c.line for c in found] == [1, 1, 1, 1, 2, 2]
    np.testing.assert_allclose([c.box for c in found], [c.box for c in clean], atol=1)
    first, second = (GlyphFeatures().transform([c.glyph for c in cs]) for cs in (clean, found))
    assert np.linalg.norm(first - second, axis=1).max() < 0.15


def test_a_tiff_has_pages_and_an_animation_does_not(tmp_path):
    more = [Image.new("L", (50, 50), 255), printed("123").convert("RGB")]
    PAGE.save(tmp_path / "a.tif", save_all=True, append_images=more)
    assert [len(page) for page in cut_pages(tmp_path / "a.tif")] == [6, 0, 3]
    assert {c.page for c in cut_characters(tmp_path / "a.tif")} == {1, 3}
    PAGE.save(tmp_path / "a.gif", save_all=True, append_images=[ImageOps.mirror(PAGE)])
    assert [len(page) for page in cut_pages(tmp_path / "a.gif")] == [6]


WHITE = Image.new("L", (400, 300), 255)


@pytest.mark.parametrize(
    "image",
    [
        WHITE,
        Image.new("RGBA", (40, 40)),
        Image.new("I;16", (1, 1)),
        shaded(WHITE),
        specked(WHITE, side=4),
        Image.fromarray(np.random.default_rng(0).normal(200, 9, (300, 400)).astype(np.uint8)),
    ],
)
def test_a_blank_image_says_so(cut, image):
    with pytest.raises(InputError, match=r"page\.png' is blank"):
        cut(image)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
def test_a_damaged_file_says_so(tmp_path, suffix):
    path = tmp_path / f"page.{suffix}"
    with pytest.raises(InputError, match="No such file"):
        cut_characters(path)
    PAGE.save(path)
    whole = path.read_bytes()
    cases = {whole[: len(whole) // 2]: "cut short", b"": "is empty", b"hello": "not an image"}
    for content, message in cases.items():
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            cut_characters(path)


def test_the_limits(cut):
    with pytest.raises(TooLargeError, match="80 million pixels"):
        cut(Image.new("1", (10_000, 8_001)))
    dashes = np.tile(np.pad(np.ones((1, 2), bool), [(0, 3), (0, 3)]), (560, 560))
    with pytest.raises(TooLargeError, match="separate marks"):
        cut(Image.fromarray(dashes))
