"""One feature column: how it was written in training, and its cells as numbers."""

from dataclasses import dataclass

import numpy as np

from qurious.data._identifiers import MAX_CATEGORIES
from qurious.data._table import Table
from qurious.data._words import TRUTH, quoted, spelling_key, tidy

_BOOLEANS = TRUTH | {"1": 1.0, "0": 0.0}
_WANTED = {"number": "a finite number", "date": "a date", "boolean": "yes or no"}
# A value is far from a range when it lies this many of its widths outside: about 20 standard
# deviations from the mean of a normal sample, which leaves room for long tails.
_FAR_WIDTHS = 3
# A positive range may be wide and yet stop well short of zero, as 300 to 3,000 g does.
_FAR_RATIO = 30
_UNSEEN = -1


@dataclass(frozen=True)
class Column:
    """How one column of a table becomes features.

    Attributes
    ----------
    name
        The column's name.
    kind
        "number", "date" (in days since 1970), "boolean" or "category".
    fill, n_filled
        The median, which stands in for a missing cell, and how often it did so in training.
    categories
        The 32 commonest categories, each of which has a feature of 0 or 1; any other cell gives all
        zeros. Two categories share one feature, which is 0.5 for any other cell.
    unit, symbol, decimal, day_first
        The notation. `symbol` is "%", a currency's sign or "".
    span
        The least and the greatest value in training, apart from far outliers such as -9999.
    missing_share
        The share of the training cells that were missing.

    Notes
    -----
    Model files of the first format have None for `symbol`, `span` and `missing_share`.
    """

    name: str
    kind: str
    fill: float = 0.0
    n_filled: int = 0
    categories: tuple[str, ...] = ()
    unit: str = ""
    day_first: bool | None = None
    symbol: str | None = None
    decimal: str = ""
    span: tuple[float, float] | None = None
    missing_share: float | None = None

    @property
    def feature_names(self) -> tuple[str, ...]:
        """One name, or one for each category. Two categories need only one feature."""
        if self.kind != "category":
            return (self.name,)
        shown = self.categories[1:] if len(self.categories) == 2 else self.categories
        return tuple(f"{self.name}={category}" for category in shown)

    def read(self, table: Table, name: str, notes: list[str]) -> np.ndarray:
        """Return the values in the column that `table` calls `name`, with NaN for a missing one.

        A category's value is its position in `categories`, or -1 if it is not there.
        """
        text = table.texts[name]
        if self.kind == "category":
            exact = {tidy(word): at for at, word in enumerate(self.categories)}
            alike = {spelling_key(word): at for word, at in exact.items()}
            found = text.apply(lambda c: exact.get(tidy(c), alike.get(spelling_key(c), _UNSEEN)))
            return np.where((found == _UNSEEN) & text.gaps, np.nan, found)
        if self.kind == "number":
            values = self._in_learnt_scale(table, name, self._numbers(table, name, notes), notes)
        elif self.kind == "date":
            values = table.days(name, self.day_first)
        else:
            values = text.apply(lambda cell: _BOOLEANS.get(spelling_key(cell), np.nan))
        if (unread := ~np.isfinite(values)).any() and (words := unread & ~text.gaps).any():
            wanted = _WANTED[self.kind] + (f" in {self.unit}" if self.unit else "")
            raise table.error(
                name,
                words.argmax(),
                f"is not {wanted}, as this column's cells must be. "
                "Correct it, or empty the cell to mark it as missing.",
            )
        return values

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Return the features of `values`, one row for each."""
        if self.kind != "category":
            return np.where(np.isnan(values), self.fill, values)[:, None]
        # The last row is for a missing or unseen category, which favours none of the others.
        n = len(self.categories)
        rows = np.array([[0.0], [1.0], [0.5]]) if n == 2 else np.eye(n + 1, n)
        return rows.take(np.nan_to_num(values, nan=_UNSEEN).astype(int), axis=0)

    def is_unfamiliar(self, values: np.ndarray) -> np.ndarray:
        """Return which `values` are an unseen category, or are far from those of training.

        A value is far if it lies over three widths outside `span`, or is over thirty times nearer
        to zero than `span` is.
        """
        if self.span is not None:
            return _is_far(values, *self.span)
        # Where the rarer categories were pooled in training, another one is nothing new.
        return (values == _UNSEEN) & (0 < len(self.categories) < MAX_CATEGORIES)

    def _numbers(self, table: Table, name: str, notes: list[str]) -> np.ndarray:
        """Where the file does not show what 1.100 means, the training data does."""
        text, mark = table.texts[name], table.likely_mark(name)
        if self.span and not (table.decimal or (mark and table.marks)) and len(text.marks) == 2:
            better = self._better_fit(*(text.numbers(each, self.unit) for each in ".,"))
            if (fits := self.decimal if better is None else ".,"[better]) not in ("", mark):
                notes.append(f"In {quoted(name)}, the decimal mark {fits!r} fits the model.")
                return text.numbers(fits, self.unit)
        return table.numbers(name, self.unit)

    def _in_learnt_scale(
        self, table: Table, name: str, values: np.ndarray, notes: list[str]
    ) -> np.ndarray:
        """Refuse another currency. Beside 90%, take 90 or 0.9, whichever fits the training data."""
        signs = table.texts[name].symbols
        if self.symbol is None or (signs == self.symbol).all():
            return values
        differs = (signs != self.symbol) & np.isfinite(values) & (values != 0)
        if self.symbol and (foreign := differs & (signs != "")).any():
            problem = f"is not in {self.symbol}, as this column's values must be. Convert it."
            raise table.error(name, foreign.argmax(), problem)
        if not (differs := differs & ((signs == "%") | (self.symbol == "%"))).any():
            return values
        readings = values, np.where(differs, values / 100 if self.symbol else values * 100, values)
        row = int(differs.argmax())
        if (better := self._better_fit(*(reading[differs] for reading in readings))) is None:
            problem = "could be a fraction or a percentage. Write the whole column in one way."
            raise table.error(name, row, problem)
        cell, meant = quoted(table.texts[name].cell(row)), readings[better][row]
        notes.append(f"Read {cell} in {quoted(name)} as {meant:g}, and so on, to fit the model.")
        return readings[better]

    def _better_fit(self, *readings: np.ndarray) -> int | None:
        """Which of two `readings`, 0 or 1, has more values near the span, or else inside it."""
        if self.span is None:
            return None
        low, high = self.span
        fits = [(-_is_far(v, low, high).sum(), (v.clip(low, high) == v).sum()) for v in readings]
        return None if fits[0] == fits[1] else int(fits[1] > fits[0])


def _is_far(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Which of `values` lie far outside `low` to `high`. A constant has taught a model nothing."""
    margin = _FAR_WIDTHS * (high - low) or np.inf
    inward, nearest = (values, low) if low > 0 else (-values, -high)
    too_small = (inward > 0) & (inward < nearest / _FAR_RATIO) & (low < high)
    return (values < low - margin) | (values > high + margin) | too_small


def usual_span(ordered: np.ndarray) -> tuple[float, float]:
    """The range of `ordered` values, without any that lie far from the rest, as -9999 may."""
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    # A code for a gap counts once, however often it is used.
    n_trimmed = 1 + len(distinct) // 100 if len(distinct) > 4 else 0
    near = distinct[~_is_far(distinct, distinct[n_trimmed], distinct[-1 - n_trimmed])]
    return float(near[0]), float(near[-1])
