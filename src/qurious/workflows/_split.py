"""Set rows aside for scoring, before anything is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qurious.data import Dataset, Preprocessor
from qurious.errors import InputError, check_choice, check_number
from qurious.report import ACCURACY, R2, Confusion, Metric, Residuals
from qurious.workflows._quantum import pauli_table, quantum_rows
from qurious.workflows._repeats import equal_rows, joined, near_copies, repeat_by_chance

# Enough for an accuracy within about two points. Scoring more would only cost more.
_MOST_HELD_OUT = 2_000
# A numeric target is held out evenly from bands of its values, so both sides span its range.
_MOST_BANDS, _BAND_ROWS = 10, 20
# Fewer subjects than this cannot be shared out between the two sides in any useful way.
_LEAST_SUBJECTS = 5


@dataclass(frozen=True)
class Split:
    """A data set as numbers, in two parts: the pool to learn from, and the rows to score on.

    `split` makes one. Row numbers are positions in the data set.

    Attributes
    ----------
    X, y
        The features and the labels of all the rows.
    pool, held_out
        The rows of each part.
    unlabelled
        The rows of the pool that have no label. They cannot be asked about, but they still show how
        the features are spread.
    preprocessor
        What made the features. It was fitted to the pool alone.
    seed
        The seed of the split, and of every run on it.
    notes
        How rows that belong together were treated, as sentences.
    copies
        The mean, over the held-out rows, of the size of the group that each belongs to.
    numeric
        Whether `y` is a numeric target, and not classes.
    """

    X: Any
    y: NDArray[Any]
    pool: NDArray[np.intp]
    held_out: NDArray[np.intp]
    unlabelled: NDArray[np.intp]
    preprocessor: Any
    seed: int
    notes: tuple[str, ...] = ()
    copies: float = 1.0
    numeric: bool = False

    @classmethod
    def of(cls, dataset: Dataset, held_out: NDArray, seed: int, preprocessor: Any = None) -> Self:
        """Return a split with these rows held out. By default it fits its own `preprocessor`."""
        pool = np.delete(np.arange(len(dataset)), held_out)
        X: Any
        if dataset.quantum:
            X = quantum_rows(dataset)
        elif preprocessor is None or dataset.photos:  # which were described as they were read
            X, preprocessor = dataset.features(pool)
        else:
            X = preprocessor.transform([each.glyph for each in dataset.characters] or dataset.table)
        unlabelled = np.flatnonzero(~dataset.labelled)
        y = np.asarray(dataset.y)
        return cls(X, y, pool, held_out, unlabelled, preprocessor, seed, numeric=dataset.numeric)

    @cached_property
    def table(self) -> NDArray:
        """The rows as numbers. States give their local observables, which no device measured."""
        return self.X if isinstance(self.X, np.ndarray) else pauli_table(self.X, self.pool)

    @cached_property
    def scaled(self) -> NDArray:
        """Real features for a classical model, scaled from the pool as the quantum models' are."""
        from qurious.models import Scaler  # slow, and not needed to refuse a mistake
        from qurious.models.quantum import phase_free

        X = self.table
        return phase_free(X) if np.iscomplexobj(X) else Scaler.fit(X[self.pool])(X)

    @property
    def metric(self) -> Metric:
        """The names and formats of this task's two scores."""
        return R2 if self.numeric else ACCURACY

    def assess(self, predictions: NDArray) -> Confusion | Residuals:
        """Return predictions for the held-out rows, set against their labels."""
        return (Residuals if self.numeric else Confusion.of)(self.y[self.held_out], predictions)

    @property
    def classes(self) -> NDArray[Any]:
        """Every class, on either side, in order."""
        return np.sort(pd.unique(np.delete(self.y, self.unlabelled)))

    @property
    def labelled_pool(self) -> NDArray[np.intp]:
        """The rows that can be asked about."""
        return self.pool[~np.isin(self.pool, self.unlabelled)]

    @property
    def columns(self) -> list[str]:
        """The table's column that each feature came from. Images and arrays have none."""
        columns = self.preprocessor.columns if isinstance(self.preprocessor, Preprocessor) else ()
        return [column.name for column in columns for _ in column.feature_names]

    def weights_for(self, class_weight: Any) -> Any:
        """Return `class_weight` with a weight for every class, which it may name as text."""
        if self.numeric and class_weight is not None:
            raise InputError("class_weight is for classes, but the target is a number.")
        if not isinstance(class_weight, Mapping):
            if class_weight is not None:
                check_choice("class_weight, if it is not a table,", class_weight, ["balanced"])
            return class_weight
        by_name = {str(name): name for name in self.classes.tolist()}
        weights = dict.fromkeys(by_name.values(), 1.0)
        for name, weight in class_weight.items():
            check_choice("A class in class_weight", str(name), by_name)
            if not check_number(f"The weight of {name!r}", weight):
                raise InputError(f"The weight of {name!r} must be more than 0.")
            weights[by_name[str(name)]] = float(weight)
        return weights

    @property
    def all_notes(self) -> tuple[str, ...]:
        """What the preprocessing and the split did that a user should know."""
        return (*(self.preprocessor.notes if self.preprocessor else ()), *self.notes)


def split(dataset: Dataset, seed: int = 0, held_out: float = 0.3) -> Split:
    """Hold out rows for scoring, and turn the data set into numbers, as `learn` does.

    Parameters
    ----------
    dataset
        The rows and labels, from `qurious.data.load_dataset`.
    seed
        Fixes which rows are held out.
    held_out
        The share of each class to hold out, up to about 2,000 rows in all. The pool keeps at least
        one row of each class. A numeric target is held out evenly from across its range.

    Returns
    -------
    Split
        The features, and the rows of each part.

    Notes
    -----
    A held-out row that has a copy in the pool would test only the model's memory. So these stay on
    one side, and each class is held out as near to its share as whole groups allow:

    - rows with equal features, whatever their labels;
    - repeated measurements with noise, where at least 40% of the rows lie in small clusters that
      are five times closer within than to any other row (searched up to 20,000 different rows);
    - rows of one subject, where a column that is not a feature has a name such as `patient id`,
      `subject` or `sample no`.

    Equal rows are not kept together if the table has only columns of up to 32 values, and at least
    a quarter of their possible combinations, since new data will repeat these rows too.

    Examples
    --------
    >>> from qurious.data import load_dataset
    >>> from qurious.workflows import split
    >>> data = split(load_dataset("wine"), seed=0)
    >>> len(data.pool), len(data.held_out)
    (125, 53)
    """
    data = Split.of(dataset, held_out_rows(dataset, seed, held_out), seed)
    labelled = np.flatnonzero(dataset.labelled)
    equal = equal_rows(data.table, labelled)
    distinct = data.table[labelled[np.unique(equal, return_index=True)[1]]]
    # The states deep in one phase are all alike, and are no copies for that.
    near = np.arange(len(distinct)) if dataset.quantum else near_copies(distinct)
    groups, apart = np.arange(len(labelled)), None

    def draw(groups: NDArray[np.intp]) -> NDArray[np.intp]:
        of_rows = np.zeros(len(dataset), np.intp)
        of_rows[labelled] = groups
        return held_out_rows(dataset, seed, held_out, of_rows)

    notes = []
    if n_copies := len(labelled) - 1 - near.max():
        if not repeat_by_chance(distinct, data.columns) and len(rows := draw(near[equal])):
            groups, apart = near[equal], rows
            nearly = " or nearly equal" if near.max() + 1 < len(distinct) else ""
            notes.append(
                f"Rows that equal{nearly} an earlier row: {n_copies:,}. Each stays on the same "
                "side of the split as its copies."
            )
        else:
            notes.append(
                f"The table has only {len(distinct):,} different rows, so held-out rows repeat "
                f"rows of the pool. The {data.metric.main.words} holds for new rows that repeat "
                "them too."
            )
    for name, subjects in dataset.subjects(data.columns).items():
        both = joined(groups, pd.factorize(subjects[labelled])[0])
        if _LEAST_SUBJECTS <= both.max() + 1 <= groups.max() and len(rows := draw(both)):
            groups, apart = both, rows
            notes.append(f"Rows with the same {name!r} stay on the same side of the split.")
    if apart is None:
        return replace(data, notes=tuple(notes))

    is_held = np.isin(labelled, data.held_out)
    if np.isin(groups[is_held], groups[~is_held]).any():
        data = Split.of(dataset, apart, seed)
    sizes = np.bincount(groups[np.searchsorted(labelled, data.held_out)])
    return replace(data, notes=tuple(notes), copies=float(sizes @ sizes / sizes.sum()))


def held_out_rows(
    dataset: Dataset, seed: int, share: float, groups: NDArray[np.intp] | None = None
) -> NDArray[np.intp]:
    """Draw each class's quota of rows at random. Rows in one of `groups` are drawn together."""
    if not 0 < share < 1:
        raise InputError(f"held_out must lie between 0 and 1, but it was {share!r}.")
    if not 0 <= seed < 2**32:
        raise InputError(f"seed must be from 0 to {2**32 - 1:,}, but it was {seed!r}.")
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(dataset.labelled))
    y = np.asarray(dataset.y)[rows]
    codes, classes = pd.factorize(_bands(y) if dataset.numeric else y, sort=True)
    counts = np.bincount(codes)
    if counts.max(initial=0) < 2:
        raise InputError(
            f"The label column {dataset.label!r} must repeat some class, so that a row can be held "
            f"out for scoring, but its {len(classes):,} labels all differ. Label more rows, or "
            "choose another column."
        )
    share = min(share, _MOST_HELD_OUT / len(rows))
    quotas = np.minimum(np.rint(share * counts).astype(int), counts - 1)
    quotas[counts.argmax()] = max(quotas.max(), 1)
    if groups is None:
        return np.sort(np.concatenate([rows[codes == c][:n] for c, n in enumerate(quotas)]))
    return np.sort(rows[np.isin(groups[rows], _draw_groups(groups[rows], codes, quotas, seed))])


def _bands(values: NDArray) -> NDArray[np.intp]:
    """Each value's band. The bands hold equally many."""
    n_bands = np.clip(len(values) // _BAND_ROWS, 1, _MOST_BANDS)
    return np.argsort(np.argsort(values, kind="stable")) * n_bands // len(values)


def _draw_groups(groups: NDArray, codes: NDArray, quotas: NDArray, seed: int) -> list[int]:
    """For each class, rarest first, draw groups that bring the counts nearer the quotas."""
    sizes = np.bincount(groups)
    ends, by_group = np.cumsum(sizes), codes[np.argsort(groups)]
    counts, taken = np.bincount(codes), np.zeros_like(quotas)
    rng, drawn = np.random.default_rng(seed), dict[int, None]()

    def miss(amounts: NDArray) -> float:
        return float(np.sum((amounts - quotas) ** 2 / counts))

    for c in np.argsort(counts, kind="stable"):
        for group in rng.permutation(np.unique(groups[codes == c])):
            if taken[c] >= quotas[c]:
                break
            members = by_group[ends[group] - sizes[group] : ends[group]]
            after = taken + np.bincount(members, minlength=len(counts))
            # A class is scored if it can be, even where its groups are far larger than its quota.
            helps = miss(after) <= miss(taken) or (not taken[c] and 2 * after[c] <= counts[c])
            if helps and group not in drawn and (after < counts).all():
                taken, drawn[group] = after, None
    return list(drawn)
