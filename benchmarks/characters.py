"""The default model's figures in docs/ocr.md: `python -m benchmarks.suites.pages.default`.

It was trained on none of these faces or digits. The faces come from Debian's packages.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from sklearn.datasets import load_digits

from benchmarks.suites.pages import digits
from qurious.workflows.reading import read_images
from tools.digits import fonts
from tools.digits.examples import in_a_fine_pen, mnist

NOT_DIGITS = "ABCDEFGHJKLMNPQRSTUVWXYZ", "abcdefghijkmnpqrstuvwxyz", "#$%&()*+-<=>?@[],."


def typeset(lines, face, size):
    font = ImageFont.truetype(face, size)
    width = round(max(map(font.getlength, lines)))
    page = Image.new("L", (width + 2 * size, round(1.5 * size * (len(lines) + 1))), 255)
    for number, line in enumerate(lines):
        ImageDraw.Draw(page).text((size, size * (0.7 + 1.5 * number)), line, 0, font)
    return page


def edits(found, truth):
    """Levenshtein's distance: how many characters are wrong, missing or added."""
    row = np.arange(len(truth) + 1)
    for character in found:
        row = np.minimum(row + 1, np.append(np.inf, row[:-1] + (np.array([*truth]) != character)))
        row = np.minimum.accumulate(row - np.arange(len(row))) + np.arange(len(row))
    return row[-1]


def read(pages, **options):
    """The characters of each page, without spaces."""
    with TemporaryDirectory() as folder:
        for number, page in enumerate(pages):
            page.save(Path(folder, f"{number}.png"), compress_level=1)
        reading = read_images(folder, **options)
    assert not reading.errors
    return ["".join(page.lines).replace(" ", "") for page in reading.pages]


def score(name, pages, truths, **options):
    found, n = read(pages, **options), sum(map(len, truths))
    errors, unknown = [*map(edits, found, truths)], "".join(found).count("?")
    print(f"{name}: {1 - sum(errors) / n:.2%} of {n:,}, with {unknown / n:.2%} unknown", flush=True)


def handwriting(name, X, y, size, rng, **options):
    grids = rng.permutation(len(y))[: len(y) // 100 * 100].reshape(-1, 5, 20)
    truths = ["".join(map(str, y[grid].ravel())) for grid in grids]
    score(name, (digits.page(X[grid], size) for grid in grids), truths, **options)


def print_in(name, families, size, rng):
    faces = [face for family in families for face in family]
    texts = [["".join(rng.permutation([*"0123456789"])) for _ in range(2)] for _ in faces]
    pages = (typeset(lines, face, size) for lines, face in zip(texts, faces, strict=True))
    score(f"{len(faces)} {name} faces at {size} px", pages, [*map("".join, texts)])


def main(rng):
    for name, packages in ("development", fonts.DEVELOPMENT), ("unseen", fonts.UNSEEN):
        families = [fonts.debian(package) for package in packages.split()]
        for size in 16, 32:
            print_in(name, families, size, rng)

    lines = [" ".join(f"5{character}7" for character in line) for line in NOT_DIGITS]
    found = read(typeset(lines, family[0], 32) for family in families)
    n_marks = len("".join(NOT_DIGITS))
    wrong = sum(edits(text.replace("?", ""), "57" * n_marks) for text in found)
    print(f"Letters and signs that spoil the digits: {wrong / n_marks / len(found):.2%}")

    X, y, seen = mnist()
    X, y = X[~seen], y[~seen]
    handwriting("MNIST", X, y, 28, rng)
    handwriting("MNIST, twice the size", X, y, 56, rng)
    handwriting("MNIST, at most 1,024 shots a circuit", X, y, 28, rng, shots=1024)
    large = (Image.fromarray(pixels).resize((96, 96), Image.Resampling.BICUBIC) for pixels in X)
    fine = np.array([in_a_fine_pen(picture, rng).resize((56, 56)) for picture in large])
    handwriting("MNIST, thinned to a fine pen", np.pad(fine, [(0, 0), (4, 4), (0, 0)]), y, 28, rng)

    optical = load_digits()
    small = (Image.fromarray(np.uint8(15.9 * pixels)) for pixels in optical.images)
    X = np.array([picture.resize((20, 24), Image.Resampling.BICUBIC) for picture in small])
    handwriting("Other writers, from 8 by 8 pixels", X, optical.target, 28, rng)


if __name__ == "__main__":
    main(np.random.default_rng(0))
