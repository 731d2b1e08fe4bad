"""A paper's claim beside what its reproduction found."""

from typing import Any, NamedTuple


class Check(NamedTuple):
    """One of the paper's figures and ours, as text, and whether ours bears it out."""

    subject: str
    paper: str
    ours: str
    holds: bool


class Verdict(NamedTuple):
    """The paper's `claim` in a sentence, the `checks` of it, and `remarks` on how to read them."""

    claim: str
    checks: list[Check]
    remarks: list[str]

    @property
    def headline(self) -> str:
        """One sentence that says how many of the checks hold."""
        n_held, n = sum(check.holds for check in self.checks), len(self.checks)
        word = "Reproduced" if n_held == n else "Partly reproduced" if n_held else "Not reproduced"
        return f"{word} on the twin: {n_held} of {n} checks hold."

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict as plain data, for JSON."""
        checks = [check._asdict() for check in self.checks]
        return {"headline": self.headline, **self._asdict(), "checks": checks}
