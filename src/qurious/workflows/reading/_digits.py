"""The default reader: the ten-digit model that the package ships, and what a line adds to it."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.data.images import Character, cut_pages, slant
from qurious.devices import Device
from qurious.models._simulation import simulating
from qurious.workflows._predict import load_predictor

MODEL_FILE = Path(__file__).with_name("digits.qurious")
N_QUBITS = 5  # the width of the model's registers
# Its classes are each digit in print, each digit by hand, and three more. A printed o or l has
# the shape of some people's 0 or 1, so only its neighbours can tell.
BY_HAND, OTHER, RING, STROKE = " by hand", "other", "ring", "stroke"
_LOOKALIKES = {RING: "0", STROKE: "1"}
_MAY_BE_LETTER = 0.03  # the chance of a lookalike at which a 0 or a 1 is left to its neighbours
_IS_LETTER = 0.7  # the chance at which it is a letter, if no digit stands beside it
_OTHER_BY_HAND = 0.2  # the factor on the odds that a mark is no digit, on a handwritten line
_SLASH_SLANT = 0.15  # a slash leans this much more than its line, in width over height

Labels = list[str | None]


class _Mark(NamedTuple):
    """What the model makes of a character by itself."""

    character: Character
    digit: str | None
    is_printed: bool
    lookalike: float


class DigitReader:
    """A quantum kernel classifier of printed and handwritten digits, and of marks that are not."""

    name = "digits"
    classes = tuple("0123456789")
    widest = 1.05  # no digit is much wider than it is tall, in any hand

    def __init__(self, device: Device, seed: int) -> None:
        (self._model, self._features), self.device = load_predictor(MODEL_FILE, device, {})
        self._model.seed_ = seed

    def cut(self, path: Path) -> Iterator[list[Character]]:
        """Each page's characters. The model helps to cut touching digits apart."""
        return cut_pages(path, self.widest, stops=True, judge=self._legibility)

    def simulate(self, glyphs: Sequence[NDArray], digits: Sequence[str]) -> NDArray:
        """The probability of each of `digits` for each glyph, at no cost on the device."""
        with simulating() as simulator:
            model = copy(self._model).set_params(device=simulator)
            proba = model.predict_proba(self._features.transform(glyphs))
        names = np.char.replace(np.char.replace(model.classes_, BY_HAND, ""), RING, "0")
        return proba @ (names[:, None] == digits)

    def _legibility(self, glyphs: Sequence[NDArray]) -> NDArray:
        return self.simulate(glyphs, self.classes).max(axis=1)

    def classify(self, characters: Sequence[Character]) -> tuple[Labels, NDArray]:
        """Each character's digit, or None, and the probability of that answer."""
        classes = self._model.classes_
        # A comma costs no circuits: its size has told already that it is no digit.
        proba = np.tile(1.0 * (classes == OTHER), (len(characters), 1))
        if large := [k for k, character in enumerate(characters) if not character.is_small]:
            X = self._features.transform([characters[k].glyph for k in large])
            proba[large] = self._model.predict_proba(X)
        # Hands stray from the training set far more than faces do, so they get more latitude.
        by_hand = proba @ np.char.endswith(classes, BY_HAND) - proba @ np.isin(
            classes, self.classes
        )
        numbers = [character.line for character in characters]
        is_by_hand = np.bincount(numbers, by_hand)[numbers] > 0
        proba[np.ix_(is_by_hand, classes == OTHER)] *= _OTHER_BY_HAND
        proba /= proba.sum(axis=1, keepdims=True)

        answers = np.array([_LOOKALIKES.get(name, name.removesuffix(BY_HAND)) for name in classes])
        totals = proba @ (answers[:, None] == answers)
        digits = [None if name == OTHER else str(name) for name in answers[totals.argmax(axis=1)]]
        is_printed = proba @ np.isin(classes, self.classes) > 0.5
        lookalike = proba @ np.isin(classes, list(_LOOKALIKES))
        marks = map(_Mark, characters, digits, is_printed, lookalike)
        lines = (list(line) for _, line in groupby(marks, lambda mark: mark.character.line))
        labels = [label for line in lines for label in _in_context(line)]
        return labels, totals.max(axis=1)


def _in_context(line: list[_Mark]) -> Labels:
    """The line's digits, less those that are a word's o or l, or a date's slash."""
    kinds = "".join(" " * mark.character.after_space + _kind(mark) for mark in line)
    # Lookalikes are letters if they touch a letter and no digit. So is a clear one that is alone.
    letters = r"(?<=a)[oO]+(?![oO0])|(?<![oO0])[oO]+(?=a)|(?<![^ ])O(?![^ ])"
    kinds = re.sub(letters, lambda run: "a" * len(run[0]), kinds)
    slashes = _slashes(line)
    return [
        None if kind == "a" or k in slashes else mark.digit
        for k, (mark, kind) in enumerate(zip(line, kinds.replace(" ", ""), strict=True))
    ]


def _kind(mark: _Mark) -> str:
    """A code for each kind: punctuation, a letter, a digit, or a faint or clear lookalike."""
    if mark.digit is None:
        return "." if mark.character.is_small else "a"
    if mark.lookalike < _MAY_BE_LETTER or mark.digit not in _LOOKALIKES.values():
        return "0"
    return "O" if mark.lookalike > _IS_LETTER else "o"


def _slashes(line: list[_Mark]) -> set[int]:
    """The places of the 1s that lean far more than the print around them, as only a hand's may."""
    others = [mark for mark in line if mark.digit not in (None, "1")]
    printed = [mark.character.glyph for mark in others if mark.is_printed]
    ones = [k for k, mark in enumerate(line) if mark.digit == "1" and not mark.is_printed]
    if not ones or 2 * len(printed) <= len(others):
        return set()
    usual = np.median([*map(slant, printed)])
    return {k for k in ones if abs(slant(line[k].character.glyph) - usual) > _SLASH_SLANT}
