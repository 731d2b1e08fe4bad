"""How each task's scores are named and written, wherever they are shown."""

from collections.abc import Callable
from typing import NamedTuple


class Statistic(NamedTuple):
    """A score's `key` in tables and JSON, its `heading`, its name in a sentence, and its form."""

    key: str
    heading: str
    words: str
    shown: Callable[[float], str]


class Metric(NamedTuple):
    """How a task's scores are named and written. There are two: `ACCURACY` and `R2`.

    Attributes
    ----------
    main
        The statistic that curves and comparisons use, with its `key`, `heading`, `words` for a
        sentence, and the function `shown` that formats it.
    second
        The statistic that stands beside it.
    baseline
        The kind of regression that the classical baseline is: "logistic" or "ridge".
    trivial
        The name of the prediction that needs no model.
    """

    main: Statistic
    second: Statistic
    baseline: str
    trivial: str


def _quantity(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e12 else f"{value:#.4g}"


#: The `Metric` for classes: the accuracy and the balanced accuracy.
ACCURACY = Metric(
    Statistic("accuracy", "Accuracy", "accuracy", "{:.1%}".format),
    Statistic("balanced_accuracy", "Balanced", "balanced accuracy", "{:.1%}".format),
    "logistic",
    "always the commonest class",
)
#: The `Metric` for a numeric target: R^2 and the root of the mean squared error.
R2 = Metric(
    Statistic("r2", "R²", "R²", lambda value: f"{round(value, 3) + 0.0:.3f}"),
    Statistic("rmse", "RMSE", "RMSE", _quantity),
    "ridge",
    "always the mean",
)
