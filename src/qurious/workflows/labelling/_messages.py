"""Say what a change did, in the same words on the page and in the terminal."""

from typing import NamedTuple

from qurious.workflows.labelling._history import Event, History


class Message(NamedTuple):
    """What to say when a change is made, and when it is taken back."""

    done: str = ""
    undone: str = ""


def describe(event: Event, before: History) -> Message:
    """The message for `event`, given the history without it. It is empty if it cannot be undone."""
    match event:
        case {"do": "answer", "answers": answers}:
            [(code, label)] = answers.items()
            return _answer(before.rows.get(code), label, before)
        case {"do": "class", "classes": [name]}:
            return Message(f"Added the class {name}.", f"Undid adding the class {name}.")
        case {"do": "replace", "old": old, "new": new}:
            return _replacement(old, new, before)
    return Message()


def _answer(row: int | None, label: str | None, before: History) -> Message:
    where = "a row that is no longer in the data" if row is None else f"row {row}"
    earlier = None if row is None else before.labels.get(row)
    done = f"Skipped {where}" if label is None else f"Saved {where} as {label}"
    undone = f"Undid skipping {where}" if label is None else f"Undid saving {where} as {label}"
    if label is not None and not before.numeric and label not in before.classes:
        done += ", a new class"
    if earlier in (None, label):
        return Message(f"{done}.", f"{undone}.")
    return Message(f"{done}. It was {earlier}.", f"{undone}. It is {earlier} again.")


def _replacement(old: str, new: str | None, before: History) -> Message:
    n_rows = list(before.labels.values()).count(old)
    rows = f"{n_rows:,} row{'s' * (n_rows != 1)}"
    if new is None:
        unlabelled = f", which leaves {rows} without a label" if n_rows else ""
        return Message(f"Removed the class {old}{unlabelled}.", f"Undid removing the class {old}.")
    if new in before.classes:
        return Message(f"Merged {old} ({rows}) into {new}.", f"Undid merging {old} into {new}.")
    return Message(f"Renamed {old} to {new}.", f"Undid renaming {old} to {new}.")
