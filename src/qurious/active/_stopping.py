"""When more labels are not worth asking for, judged with no test set and no measurement.

The surrogate's predictions must have settled, and the answers must have borne them out. A strategy
asks about rows in doubt, which says little about the rest, so some questions are random ones.
"""

from functools import wraps

import numpy as np

from qurious.active._inputs import Rows
from qurious.active._opening import Strategy, cover, remote
from qurious.active._pool import Pool

# The default limit on labels: for each class, at least if one is rare, and at most.
_LABELS_PER_CLASS, _LABELS_IF_RARE, _MOST_LABELS = 100, 300, 500
_LEAST_PER_CLASS = 10  # labels before anything is judged
_LEAST_WINDOW = 10
_LEAST_GAIN = 0.007  # of balanced accuracy, over the latest third of the labels
_MOST_ERROR = 0.04  # the standard error at which the accuracy counts as known
_HIGH_ACCURACY = 0.85  # below it, random rows teach nearly as much as chosen ones
_CHECK_EVERY = 3
_LEAST_RANDOM = 5  # rows, unless each class has...
_PROVEN_PER_CLASS = 30  # ...this many labels
_ENOUGH_OF_A_CLASS, _ENOUGH_OF_A_RARE_CLASS = 6, 25
_HUNT = 50  # labels that the search for more of a class may go on without a find
_LEAST_SKILL, _CLEAR_SKILL = 3.0, 5.0  # log Bayes factors against guessing
_LEAST_LEAD = 0.12  # of accuracy, over always naming the commonest class
_LEAST_TO_GIVE_UP = 50


def default_limit(pool: Pool) -> int:
    """The most labels to ask for, if the user set no limit. One class alone is no model yet."""
    n_classes = len(set(pool.labels.values()))
    if n_classes < 2:
        return _MOST_LABELS if len(pool.labels) > _LEAST_PER_CLASS else 2 * _LABELS_PER_CLASS
    least = _LABELS_IF_RARE if _can_judge(pool) and pool.has_rare_class else 0
    return min(max(_LABELS_PER_CLASS * n_classes, least), _MOST_LABELS)


def advice(pool: Pool) -> str | None:
    """A sentence that says why more labels are not worth asking for, or None while they may be."""
    if not _can_judge(pool):
        return None
    n, surrogate = len(pool.labels), pool.surrogate
    if (
        surrogate.record.skill < _CLEAR_SKILL
        and surrogate.accuracy[0] < surrogate.class_shares.max() + _LEAST_LEAD
    ):
        # Near chance, predictions can settle long before a pattern is found.
        most = min(default_limit(pool), len(pool.order) - int(pool.skipped.sum()))
        # A hunt that finds a rare class has shown skill that its close forecasts cannot.
        in_vain = surrogate.record.skill < (0 if pool.has_rare_class else _LEAST_SKILL)
        if not in_vain or n < max(most, _LEAST_TO_GIVE_UP):
            return None
        return (
            f"Nothing could be learnt for sure: over {n:,} labels, the columns did not foretell "
            "the answers clearly better than guessing."
        )
    if not _is_proven(pool) or (gain := _latest_gain(pool)) > _LEAST_GAIN:
        return None
    return (
        f"More labels no longer help: the last {_window(pool):,} added about "
        f"{100 * gain:.1f} points of accuracy."
    )


def with_spot_checks(strategy: Strategy) -> Strategy:
    """Ask about random rows too, while the model's accuracy is low or not yet known."""

    @wraps(strategy)
    def checked(pool: Pool, n: int) -> Rows:
        if not _can_judge(pool):
            return strategy(pool, n)
        (accuracy, error), had = pool.surrogate.accuracy, len(pool.labels)
        n_thirds, n_halves = pool.turns(n, _CHECK_EVERY), pool.turns(n, every=2)
        if _lacks_second_class(pool) and n_halves:
            # Its few examples may be freaks, so the search must not stay near them.
            chosen = strategy(pool, n - n_halves) if n > n_halves else pool.order[:0]
            return pool.filled(chosen, n, cover(pool, n))
        if not _is_proven(pool) and _latest_gain(pool) <= _LEAST_GAIN:
            # Only the proof is lacking. Some of it is sought where another class could hide.
            return pool.filled(remote(pool, n_thirds), n)
        unskilled = pool.surrogate.record.skill < _CLEAR_SKILL and had > _LEAST_TO_GIVE_UP
        if error <= _MOST_ERROR and accuracy >= _HIGH_ACCURACY and not unskilled:
            return strategy(pool, n)
        n_chosen = n - (n_halves if accuracy < _HIGH_ACCURACY else n_thirds)
        return pool.filled(strategy(pool, n_chosen) if n_chosen else pool.order[:0], n)

    return checked


def _can_judge(pool: Pool) -> bool:
    n_classes = len(set(pool.labels.values()))
    return pool.can_judge and len(pool.labels) >= _LEAST_PER_CLASS * n_classes


def _is_proven(pool: Pool) -> bool:
    """Whether the accuracy is known, from answers that could have contradicted it."""
    first_open = pool.is_open[pool.order].argmax() if pool.is_open.any() else len(pool.order)
    n_random = int(np.count_nonzero(~pool.skipped[pool.order[:first_open]]))
    plenty = len(pool.labels) >= _PROVEN_PER_CLASS * len(pool.surrogate.logits)
    return (plenty or n_random >= _LEAST_RANDOM) and pool.surrogate.accuracy[1] <= _MOST_ERROR


def _lacks_second_class(pool: Pool) -> bool:
    """Whether all but the commonest class are still too scarce to learn."""
    return bool(np.sort(np.unique(pool.y, return_counts=True)[1])[-2] < _ENOUGH_OF_A_CLASS)


def _window(pool: Pool) -> int:
    return max(_LEAST_WINDOW, len(pool.labels) // 3)


def _latest_gain(pool: Pool) -> float:
    """What the latest labels added to the mean recall; infinite while a class is being hunted.

    That is how much likelier each row's class is than the one that it had without those labels.
    """
    y, window, surrogate = pool.y, _window(pool), pool.surrogate
    classes, counts = np.unique(y, return_counts=True)
    enough = np.where(pool.rare_classes, _ENOUGH_OF_A_RARE_CLASS, _ENOUGH_OF_A_CLASS)
    is_hunting = np.isin(classes[counts < enough], y[-_HUNT:]).any()
    if is_hunting or _lacks_second_class(pool) or len(np.unique(y[:-window])) < len(classes):
        return np.inf
    now = surrogate.history[-1]
    before = surrogate.history[-1 - window * len(surrogate.rows) // len(y)]
    sizes, moved = np.maximum(np.bincount(now, minlength=len(classes)), 1), now != before
    chances, each = surrogate.record.chances(surrogate.decisions[:, moved]), range(moved.sum())
    now, before = now[moved], before[moved]
    gains = (chances[now, each] - chances[before, each]) / np.minimum(sizes[now], sizes[before])
    return float(gains.sum() / len(classes))
