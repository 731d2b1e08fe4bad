"""The last two stages, features and classification, and the choice of what does them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit
from qurious.data.images import Character, GlyphFeatures, InkRatios, cut_pages, printed_glyphs
from qurious.devices import Device
from qurious.errors import InputError
from qurious.models.hhl import PAPER_GAMMA, TRAINING_DIGITS, four_qubit_circuit, kernel_circuit
from qurious.workflows._catalogue import make_device
from qurious.workflows._predict import load_predictor
from qurious.workflows.reading._digits import N_QUBITS, DigitReader, Labels

# The ten-digit model's chance of a 6 or a 9, below which a mark is neither. It is low, so that
# an odd hand still reaches the paper's machine.
_MAY_BE_EITHER = 0.03


class Reader(Protocol):
    """What cuts pages into the characters of its alphabet, and names them on `device`."""

    name: str
    device: Device
    classes: tuple[str, ...]

    def cut(self, path: Path) -> Iterator[list[Character]]:
        """The characters of each page of an image file."""

    def classify(self, characters: Sequence[Character]) -> tuple[Labels, NDArray]:
        """The class of each character of a page, or None for an unknown mark, and a confidence."""


def choose_reader(
    model: str | os.PathLike[str] | None,
    device: str | Device | None,
    options: Mapping[str, Any],
    seed: int,
) -> Reader:
    """The reader that `model` names, or else the best that the device is wide enough for."""
    if model not in (None, DigitReader.name, PaperReader.name):
        return ModelReader(model, device, options)
    hardware = make_device(device or "simulator", **options)
    is_narrow = (hardware.max_qubits or N_QUBITS) < N_QUBITS
    if model == PaperReader.name or (model is None and is_narrow):
        return PaperReader(hardware, seed)
    return DigitReader(hardware, seed)


class PaperReader:
    """The four-qubit support vector machine, trained on one printed 6 and one printed 9.

    Its two ratios cannot tell other marks from these digits, so the ten-digit model is simulated
    to set them aside. The device decides between 6 and 9 for the rest.
    """

    name = "paper"
    classes: tuple[str, ...] = ("6", "9")

    def __init__(self, device: Device, seed: int) -> None:
        self.device = device
        self._rng = np.random.default_rng(seed)
        self._ratios = InkRatios.fit(printed_glyphs())
        self._screen = DigitReader(device, seed)

    def cut(self, path: Path) -> Iterator[list[Character]]:
        return self._screen.cut(path)

    @cached_property
    def _circuit(self) -> Circuit:
        """Made when first needed, since that takes a job, which a journal may have to answer."""
        training = self._ratios.transform(printed_glyphs())
        # K / tr K is the state of the first qubit, and it is real.
        measured = self.device.measure(kernel_circuit(training), ["XI", "ZI"], rng=self._rng)
        x, z = measured.values[0]
        kernel = np.array([[1 + z, x], [x, 1 - z]]) / 2
        return four_qubit_circuit(kernel + np.eye(2) / PAPER_GAMMA, training)

    def classify(self, characters: Sequence[Character]) -> tuple[Labels, NDArray]:
        """Each character's digit, and the size of the coherence whose sign gave it."""
        chances = self._screen.simulate([c.glyph for c in characters], self.classes).sum(axis=1)
        wanted = (chances > _MAY_BE_EITHER) & [not character.is_small for character in characters]
        values = np.zeros(len(characters))
        if wanted.any():
            first, second = self._ratios.transform(c.glyph for c in compress(characters, wanted)).T
            angles = np.arctan2(second, first)[:, None]
            values[wanted] = self.device.expectation(self._circuit, "X000", angles, rng=self._rng)
        return _where(wanted, np.where(values > 0, *TRAINING_DIGITS)), abs(values)


class ModelReader:
    """A model that was trained on images, with the features that it was trained on."""

    def __init__(
        self, path: str | os.PathLike[str], device: str | Device | None, options: Mapping[str, Any]
    ) -> None:
        (self._model, self._features), self.device = load_predictor(path, device, options)
        if not isinstance(self._features, GlyphFeatures):
            raise InputError(
                f"model must have been trained on images, but {str(path)!r} was not. "
                "Train one with `qurious learn FOLDER`."
            )
        self.name, self.classes = str(path), tuple(map(str, self._model.classes_))
        self._finds_unknown = self._features.exemplars is not None

    def cut(self, path: Path) -> Iterator[list[Character]]:
        """Full stops are kept only if they can be called unknown."""
        return cut_pages(path, self._features.widest, stops=self._finds_unknown)

    def classify(self, characters: Sequence[Character]) -> tuple[Labels, NDArray]:
        """Each character's class and its probability, which is 0 for an unknown mark."""
        X = self._features.transform([character.glyph for character in characters])
        proba = self._model.predict_proba(X)
        names = np.array(self.classes)[proba.argmax(axis=1)]
        known = np.ones(len(X), bool)
        if self._finds_unknown:
            # The features are blind to size, and a comma has the shape of a 9 or a 1.
            is_letter = [len(name) == 1 and name.isalnum() for name in names]
            is_too_small = np.logical_and(is_letter, [c.is_small for c in characters])
            known = self._features.is_familiar(X) & ~is_too_small
        return _where(known, names), known * proba.max(axis=1)


def _where(known: NDArray[np.bool_], names: NDArray) -> Labels:
    return [str(name) if is_known else None for is_known, name in zip(known, names, strict=True)]
