"""A small pool for the tests of labelling, with text that must stay text."""

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from sklearn.datasets import make_blobs

HOSTILE = "<img src=x onerror=alert(1)>[/b]\x1b[2J"
X, _CODES = make_blobs(120, centers=[[0, 0], [6, 0], [0, 6]], random_state=0)
TRUTH = np.array(["ant", "bee", "cat"])[_CODES].tolist()
TABLE = pd.DataFrame({"a": X[:, 0].round(4), "b": X[:, 1].round(4)})


def answer(session, n, truth=TRUTH):
    """Answer `n` questions truthfully, and return their rows."""
    rows = []
    for _ in range(n):
        rows.append(session.question(patience=None).row)
        session.answer(rows[-1], truth[rows[-1]])
    return rows


def draw_marks(marks, size=0):
    """A line of rings ("o") and crosses ("x")."""
    page = Image.new("L", (60 * len(marks) + 20, 80), 255)
    pen = ImageDraw.Draw(page)
    for place, mark in enumerate(marks):
        left, top, right, bottom = box = (60 * place + 20, 20, 60 * place + 52 + size, 60)
        if mark == "o":
            pen.ellipse(box, outline=0, width=4)
        else:
            pen.line([(left, top), (right, bottom)], 0, 4)
            pen.line([(left, bottom), (right, top)], 0, 4)
    return page
