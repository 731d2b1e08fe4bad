"""How well characters are read, for docs/benchmarks/images.md. It needs Debian and Tesseract."""

from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont
from sklearn.datasets import load_digits

from benchmarks._pages import add_publish, publish
from benchmarks.suites.pages import with_qurious, with_tesseract
from benchmarks.suites.pages.material import accuracy, edits, pasted, saved, typeset
from qurious import KernelClassifier, save
from qurious.data import load_dataset
from qurious.workflows import learn
from tools.digits import fonts
from tools.digits.examples import in_a_fine_pen, mnist

NOT_DIGITS = "ABCDEFGHJKLMNPQRSTUVWXYZ", "abcdefghijkmnpqrstuvwxyz", "#$%&()*+-<=>?@[],."


def score(name, pages, truths, peer=True, **options):
    with saved(pages) as folder:
        found, n = with_qurious.read(folder, **options), sum(map(len, truths))
        row = {"Pages": name, "Characters": n, "Right": f"{accuracy(found, truths):.1%}"}
        row["Unknown"] = f"{''.join(found).count('?') / n:.1%}"
        if peer:
            row["Tesseract, right"] = f"{accuracy(with_tesseract.read(folder), truths):.1%}"
    return row


def handwriting(X, y, rng):
    """Pages of a hundred digits, and their texts."""
    grids = rng.permutation(len(y))[: len(y) // 100 * 100].reshape(-1, 5, 20)
    return [pasted(X[grid]) for grid in grids], ["".join(map(str, y[g].ravel())) for g in grids]


def print_in(faces, size, rng):
    texts = [["".join(rng.permutation([*"0123456789"])) for _ in range(2)] for _ in faces]
    pages = [typeset(lines, face, size) for lines, face in zip(texts, faces, strict=True)]
    return pages, [*map("".join, texts)]


def touching(X, y, rng, n_pairs=100):
    """A page of pairs of digits, each pushed together until their ink meets, and its text."""
    chosen, pairs = rng.choice(len(y), (n_pairs, 2)), []
    for left, right in X[chosen]:
        left = np.pad(left, [(0, 0), (0, right.shape[1])])
        tries = (np.pad(right, [(0, 0), (k, len(right) - k)]) for k in range(len(right), 0, -1))
        pairs.append(np.maximum(left, next(t for t in tries if np.minimum(left, t).max() > 128)))
    page = pasted(np.reshape(pairs, (-1, 5, *pairs[0].shape)))
    return [page], ["".join(map(str, y[chosen].ravel()))]


def tiles(faces):
    """Each digit of each face on a square, as MNIST's are, and their labels."""
    squares = [Image.new("L", (40, 40)) for _ in range(10 * len(faces))]
    for k, square in enumerate(squares):
        font = ImageFont.truetype(faces[k // 10], 36)
        ImageDraw.Draw(square).text((20, 20), str(k % 10), 255, font, "mm")
    return np.array(squares), np.arange(len(squares)) % 10


def default_model(rng):
    families = [fonts.debian(package) for package in fonts.UNSEEN.split()]
    faces, firsts = [face for family in families for face in family], [f[0] for f in families]
    X, y, seen = mnist()
    X, y = X[~seen], y[~seen]
    large = (Image.fromarray(pixels).resize((96, 96), Image.Resampling.BICUBIC) for pixels in X)
    fine = np.array([in_a_fine_pen(picture, rng).resize((56, 56)) for picture in large])
    optical = load_digits()
    small = (Image.fromarray(np.uint8(15.9 * pixels)) for pixels in optical.images)
    enlarged = np.array([picture.resize((20, 24), Image.Resampling.BICUBIC) for picture in small])
    by_hand = handwriting(X, y, rng)
    rows = [
        *(score(f"{len(faces)} faces at {px} px", *print_in(faces, px, rng)) for px in (32, 16)),
        score("Printed pairs that touch", *touching(*tiles(firsts), rng)),
        score("MNIST", *by_hand),
        score("MNIST, with at most 1,024 shots a circuit", *by_hand, peer=False, shots=1024),
        score("MNIST, thinned to a fine pen", *handwriting(fine, y, rng)),
        score("MNIST, in pairs that touch", *touching(X, y, rng)),
        score("Optical digits, from 8 by 8 pixels", *handwriting(enlarged, optical.target, rng)),
    ]

    lines = [" ".join(f"5{character}7" for character in line) for line in NOT_DIGITS]
    with saved(typeset(lines, face, 32) for face in firsts) as folder:
        found, n_marks = with_qurious.read(folder), len("".join(NOT_DIGITS))
    wrong = sum(edits(text.replace("?", ""), "57" * n_marks) for text in found)
    note = (
        "Of letters and signs that are printed between two digits, "
        f"{wrong / n_marks / len(found):.1%} add, change or lose a digit."
    )
    publish("images", "digits", pd.DataFrame(rows), note)


def other_models(folder, rng):
    X, y, seen = mnist()
    taught = np.flatnonzero(seen)[::4]
    for number in taught:
        (folder / f"mnist/{y[number]}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(X[number]).save(folder / f"mnist/{y[number]}/{number}.png")
    data = load_dataset(folder / "mnist")

    def fitted(digits):
        rows = np.flatnonzero(np.isin(data.y.astype(int), digits))
        features, extractor = data.features(rows)
        model = KernelClassifier(random_state=0).fit(features[rows], data.y[rows])
        save(model, path := folder / f"{len(digits)}.qurious", preprocessor=extractor)
        return path

    def row(name, model, digits):
        own = np.isin(y, digits)
        cells = score(name, *handwriting(X[own & ~seen], y[own & ~seen], rng), False, model=model)
        if not own.all():
            others = score(
                "", *handwriting(X[~own & ~seen], y[~own & ~seen], rng), False, model=model
            )
            cells["Other digits called unknown"] = others["Unknown"]
        return {"Model": cells.pop("Pages"), **cells}

    chosen = learn(folder / "mnist", model="kernel", max_labels=100, out=folder / "run")
    rows = [
        row("The paper's reader of 6 and 9", "paper", [6, 9]),
        row(f"Ten digits, from {len(taught):,} labels", fitted(range(10)), range(10)),
        row("Ten digits, from `learn --max-labels 100`", chosen.model_path, range(10)),
        row(f"The digits 0 to 4, from {len(taught) // 2} labels", fitted(range(5)), range(5)),
    ]
    scores = "; ".join(f"{name}, {share:.1%}" for name, share, *_ in chosen.scores.values())
    publish("images", "alphabets", pd.DataFrame(rows), f"That run's held-out files: {scores}.")


if __name__ == "__main__":
    add_publish(parser := ArgumentParser(description=__doc__))
    parser.parse_args()
    default_model(np.random.default_rng(0))
    with TemporaryDirectory() as name:
        other_models(Path(name), np.random.default_rng(0))
