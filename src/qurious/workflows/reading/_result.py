"""What was read, as text and as data."""

from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from qurious.data.images import Character
from qurious.devices import Cost

UNKNOWN = "?"


@dataclass(frozen=True)
class Page:
    """What was read on one page.

    Attributes
    ----------
    path, number
        The image file, and the page's number in it, from 1.
    characters
        Each `Character`, in reading order.
    labels
        Each one's class, or None for an unknown mark.
    confidences
        The model's confidence in each answer.
    are_words
        Whether every class has a name of several letters. The text then sets them apart.
    """

    path: Path
    number: int
    characters: tuple[Character, ...]
    labels: tuple[str | None, ...]
    confidences: tuple[float, ...]
    are_words: bool = False

    @property
    def lines(self) -> list[str]:
        """The text of each line, with "?" for each unknown mark."""
        texts = (
            " " * (self.are_words or character.after_space) + (label or UNKNOWN)
            for character, label in zip(self.characters, self.labels, strict=True)
        )
        pairs = zip(self.characters, texts, strict=True)
        return [
            "".join(text for _, text in line).removeprefix(" ")
            for _, line in groupby(pairs, key=lambda pair: pair[0].line)
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return the page as plain data, for JSON."""
        found = zip(self.characters, self.labels, self.confidences, strict=True)
        return {
            "path": str(self.path),
            "page": self.number,
            "lines": self.lines,
            "characters": [
                {"label": label, "confidence": confidence, "line": c.line, "box": list(c.box)}
                for c, label, confidence in found
            ],
        }


@dataclass(frozen=True)
class Reading:
    """What `read_images` found.

    Attributes
    ----------
    pages
        Each `Page` that has writing.
    errors
        A message for each file that could not be read.
    device, cost
        What ran the circuits, and what they cost.
    model
        The name of the model, or the path of its file.
    """

    pages: tuple[Page, ...]
    errors: tuple[str, ...]
    device: str
    cost: Cost
    model: str

    @property
    def text(self) -> str:
        """Every line of every page, in order."""
        return "\n".join(line for page in self.pages for line in page.lines)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data, for JSON."""
        return {
            "text": self.text,
            "pages": [page.to_dict() for page in self.pages],
            "errors": list(self.errors),
            "model": self.model,
            "device": self.device,
            "cost": asdict(self.cost),
        }
