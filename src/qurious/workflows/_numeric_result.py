"""What `learn` found, where the target is a number."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from qurious.devices import Cost
from qurious.report import Residuals, residual_charts
from qurious.workflows._result import LearnResult, listed

_GOOD_R2 = 0.9  # above it, even the worst rows are not far off


class NumericScore(NamedTuple):
    """A method's held-out R^2, what it spent, and the root of its mean squared error."""

    name: str
    r2: float
    cost: Cost
    rmse: float


class NumericResult(LearnResult):
    """The `LearnResult` of a run whose target is a number.

    Each of `scores` has the fields `name`, `r2`, `cost` and `rmse`.
    """

    _score_type = NumericScore

    @cached_property
    def residuals(self) -> Residuals:
        """The saved model's predictions for the held-out rows, against their values."""
        return Residuals(self.data.y[self.data.held_out], self.active.predictions)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """A 95% bootstrap interval on R^2, in which copies of a held-out row count as one."""
        return self.residuals.r2_interval(len(self.data.held_out) / self.data.copies)

    def _warnings(self) -> Iterator[str]:
        residuals = self.residuals
        if self.interval[0] <= 0:
            verdict = "no better" if residuals.r2 <= 0 else "not clearly better"
            yield f"The predictions are {verdict} than always giving the mean."
        if len(values := residuals.truth[residuals.dominant]) and residuals.r2 < _GOOD_R2:
            yield (
                f"Most of the squared error comes from {len(values):,} of the "
                f"{len(residuals.truth):,} held-out rows: {listed(values.tolist())}. "
                "If those values are slips, or codes for a gap, empty their cells."
            )

    def _details(self) -> dict[str, Any]:
        return {"mae": self.residuals.mae}

    def _figures(self) -> dict[str, Any]:
        return residual_charts(self.residuals, self.label)
