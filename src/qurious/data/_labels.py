"""A table's label column as classes."""

import re

import numpy as np

from qurious.data._notation import read_numbers
from qurious.data._table import Table
from qurious.data._words import counted, is_gap, listed, quoted, tidy
from qurious.errors import InputError

# Codes such as 007, and numbers too long for a float, must come back as they were written.
_PLAIN_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(0|[1-9]\d{0,14})([.,]\d+([eE][-+]?\d\d?)?)?")


def read_labels(
    table: Table, label: str, as_written: bool
) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """Each row's label, which rows have one, and notes. `as_written` keeps a and A apart."""
    text = table.texts[label]
    codes, words = text.words(match_case=as_written)
    y, labelled = words[codes], (words != "")[codes]
    notes = []
    places, cells = text.coded
    spelt = np.empty(len(cells), dtype=object)
    spelt[places] = y
    classes = {word for word in words if not is_gap(word) or word.casefold() == "none"}
    if classes and all(map(_PLAIN_NUMBER.fullmatch, classes)):
        values = read_numbers(table, label)
        labelled = ~np.isnan(values)
        if (values[labelled] % 1).any() or np.abs(values[labelled]).max() > 2**53:
            # scikit-learn takes fractions for a regression target, so these stay text.
            y = np.where(labelled, values.astype(str), "").astype(object)
        else:
            y = np.where(labelled, values, 0).astype(np.int64)
    elif merged := [c for c, word in zip(cells, spelt, strict=True) if word not in ("", tidy(c))]:
        notes.append(
            f"Read as other spellings of a class: {listed(sorted(merged))}. "
            f"If case matters, add --categorical {quoted(label)}."
        )
    if n_missing := int((~labelled).sum()):
        gaps = _gaps(cells[places[~labelled]])
        notes.append(f"There is no label in {counted(n_missing, 'row')}.{gaps}")
    if "origin" in table.added_columns and (predicted := table.text("origin") == "predicted").any():
        # A score against a model's own predictions would say nothing about the truth.
        labelled = labelled & ~predicted
        notes.append(
            f"The labels that a model predicted, in {counted(predicted.sum(), 'row')}, are not "
            "used. Change 'origin' to 'given' in the rows that you have checked."
        )
    return y, labelled, tuple(notes)


def check_classes(table: Table, label: str, y: np.ndarray) -> None:
    """Refuse the labels `y` unless they can be learnt as classes."""
    classes = sorted(set(y.tolist()))
    names = [str(name) for name in classes]
    where = f"The label column {quoted(label)} of {table.name}"
    if len(classes) < 2:
        has = f"only {quoted(names[0])}" if classes else "no labels"
        codes, words = table.texts[label].words()
        gaps = _gaps(table.text(label)[words[codes] == ""])
        raise InputError(f"{where} must have two classes or more, but it has {has}.{gaps}")
    # Few values can be classes whatever they are. Many must repeat, and not look like a scale.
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
