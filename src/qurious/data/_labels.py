"""A table's label column as classes."""

import numpy as np

from qurious.data._table import Table
from qurious.data._words import counted, is_gap, listed, quoted, words
from qurious.errors import InputError


def read_labels(table: Table, label: str) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """Each row's label, which rows have one, and notes. The others hold 0 or ""."""
    cells = table.text(label)
    text = words(cells)
    labelled = text != ""
    notes = []
    if merged := sorted(set(cells[labelled & (cells != text)])):
        notes.append(f"Labels that differ only in spaces or case are one class: {listed(merged)}.")
    y = text
    values = table.numbers(label, slice(None))
    unread = set(text[~np.isfinite(values)])
    numeric = np.isfinite(values).any() and all(map(is_gap, unread - {"none", "None"}))
    # Codes such as 007, and numbers too long for a float, must come back as they were written.
    coded = any(word[:1] == "0" and word[1:2].isdigit() for word in set(text))
    if numeric and unread.isdisjoint({"none", "None"}) and not coded:
        known = np.isfinite(values)
        if not (values[known] % 1).any() and np.abs(values[known]).max() < 2**53:
            labelled, y = known, np.where(known, values, 0).astype(np.int64)
        elif (values[known] % 1).any():
            # scikit-learn takes fractions for a regression target, so these stay text.
            labelled, y = known, np.where(known, values.astype(str), "").astype(object)
    if n_missing := int((~labelled).sum()):
        notes.append(f"There is no label in {counted(n_missing, 'row')}.")
    return y, labelled, tuple(notes)


def check_classes(table: Table, label: str, y: np.ndarray) -> None:
    """Refuse the labels `y` unless they can be learnt as classes."""
    classes = sorted(map(str, set(y.tolist())))
    where = f"The label column {quoted(label)} of {table.name}"
    if len(classes) < 2:
        has = f"only {quoted(classes[0])}" if classes else "no labels"
        raise InputError(f"{where} must have two classes or more, but it has {has}.")
    fractions = all("." in name and name.replace(".", "").lstrip("-").isdigit() for name in classes)
    crowded = 2 * len(classes) > len(y) and len(classes) > (5 if fractions else 10)
    if crowded or (fractions and len(classes) > 10):
        raise InputError(
            f"{where} must hold classes, but it looks continuous or like an identifier: "
            f"{len(classes):,} different values in {counted(len(y), 'row')}, such as "
            f"{listed(classes, 3)}. Choose another column, or group its values into classes."
        )
