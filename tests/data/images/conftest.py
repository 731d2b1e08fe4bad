from itertools import groupby

import pytest

from qurious.data.images import cut_characters


@pytest.fixture
def cut(tmp_path):
    def cut(image, name="page.png", widest=1.6, **options):
        image.save(tmp_path / name, **options)
        return cut_characters(tmp_path / name, widest)

    return cut


@pytest.fixture
def layout(cut):
    """A page's lines, with an x for each character."""

    def layout(image, **options):
        lines = groupby(cut(image, **options), key=lambda character: character.line)
        return ["".join(" " * c.after_space + "x" for c in line) for _, line in lines]

    return layout
