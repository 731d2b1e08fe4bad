"""A table's label column as classes."""

import re

import numpy as np

from qurious.data._table import Table
from qurious.data._words import counted, is_gap, listed, quoted
from qurious.errors import InputError

# Codes such as 007, and numbers too long for a float, must come back as they were written.
_PLAIN_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(0|[1-9]\d{0,14})([.,]\d+([eE][-+]?\d\d?)?)?")


def read_labels(table: Table, label: str) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """Each row's label, which rows have one, and notes. The other rows hold 0 or ""."""
    text = table.texts[label]
    codes, words = text.words(slice(None))
    y, labelled = words[codes], (words != "")[codes]
    notes = []
    places, cells = text.coded
    spelt = np.empty(len(cells), dtype=int)
    spelt[places] = codes
    if merged := [
        cell for cell, word in zip(cells, words[spelt], strict=True) if word not in ("", cell)
    ]:
        notes.append(f"Read as other spellings of a class: {listed(sorted(merged))}.")
    classes = {word for word in words if not is_gap(word) or word.casefold() == "none"}
    if classes and all(map(_PLAIN_NUMBER.fullmatch, classes)):
        values = table.numbers(label, slice(None))
        labelled = ~np.isnan(values)
        if (values[labelled] % 1).any() or np.abs(values[labelled]).max() > 2**53:
            # scikit-learn takes fractions for a regression target, so these stay text.
            y = np.where(labelled, values.astype(str), "").astype(object)
        else:
            y = np.where(labelled, values, 0).astype(np.int64)
    if n_missing := int((~labelled).sum()):
        notes.append(
            f"There is no label in {counted(n_missing, 'row')}.{_gaps(text.at(~labelled))}"
        )
    return y, labelled, tuple(notes)


def check_classes(table: Table, label: str, y: np.ndarray) -> None:
    """Refuse the labels `y` unless they can be learnt as classes."""
    classes = sorted(set(y.tolist()))
    names = [str(name) for name in classes]
    where = f"The label column {quoted(label)} of {table.name}"
    if len(classes) < 2:
        has = f"only {quoted(names[0])}" if classes else "no labels"
        codes, words = table.texts[label].words(slice(None))
        gaps = _gaps(table.text(label)[words[codes] == ""])
        raise InputError(f"{where} must have two classes or more, but it has {has}.{gaps}")
    crowded = 2 * len(classes) > len(y)
    if y.dtype != object:  # many classes are numbered from 0 or 1, and ages or prices are not
        numbered = classes[0] in (0, 1) and classes[-1] - classes[0] < len(classes)
        most = 10 if crowded else len(y) if numbered else 30
    elif all(map(_PLAIN_NUMBER.fullmatch, names)):
        most = 5 if crowded else 10
    else:
        most = 10 if crowded else len(y)
    if len(classes) > most:
        raise InputError(
            f"{where} must hold classes, but it looks continuous or like an identifier: "
            f"{len(classes):,} different values in {counted(len(y), 'row')}, such as "
            f"{listed(names, 3)}. Choose another column, or group its values into classes."
        )


def _gaps(cells: np.ndarray) -> str:
    """Name the words that were taken for no label, since one of them may be meant as a class."""
    spellings = sorted(set(cells) - {""})
    return f" Read as missing: {listed(spellings)}." if spellings else ""
