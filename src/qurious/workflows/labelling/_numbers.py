"""Answers for a numeric target. The history keeps them as text, as it keeps classes."""

import re

import numpy as np

from qurious.data import Dataset
from qurious.errors import InputError

_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]{1,2})?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_MOST_CHARACTERS = 40  # with an exponent of two digits, the square of any such number is finite


def read_number(text: str) -> str:
    """The plain spelling of a typed number. Its decimal mark may be a point or a comma."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if _THOUSANDS.fullmatch(text):
        raise InputError(
            f"{text!r} can be read in two ways. Write {text.replace(',', '')} or "
            f"{text.replace(',', '.')}."
        )
    if len(text) > _MOST_CHARACTERS or not _NUMBER.fullmatch(text):
        raise InputError(f"The answer must be a plain number, but it was {text[:60]!r}.")
    return spelt(float(text.replace(",", ".")))


def spelt(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def given_numbers(data: Dataset) -> dict[int, str]:
    """The values that a table has already, by row. Answers have no unit, so these must not."""
    rows = np.flatnonzero(data.labelled).tolist()
    if not rows:
        return {}
    if data.table is None or data.label is None:
        raise InputError(f"The labels of {data.name} are classes, so leave --numeric out.")
    values = data.table.numbers(data.label)
    for row in rows:
        if np.isnan(values[row]):
            problem = "must be a plain number, as the answers will be. Take out any unit."
            raise data.table.error(data.label, row, problem)
    return {row: spelt(values[row]) for row in rows}
