"""The folder that a study writes."""

import os
import re
from collections.abc import Sequence
from io import StringIO
from pathlib import Path

from qurious.data import write_csv
from qurious.store import write_atomically
from qurious.workflows.studies._claim import Claim
from qurious.workflows.studies._result import StudyResult
from qurious.workflows.studies._task import Task

_TABLES = ("runs", "curves", "summary", "differences")


class StudyFolder:
    """Claims a folder for `tasks` on the data sets with these `titles`, and later fills it."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        tasks: Sequence[Task],
        titles: Sequence[str],
        force: bool,
    ) -> None:
        self.path, self._stems = Path(path).expanduser(), _stems(titles)
        figures = [p for s in self._stems.values() for p in self.path.glob(f"figures/{s}-*.*")]
        tables = [self.path / f"{name}.csv" for name in _TABLES]
        self.claim = Claim(self.path, tasks, [self.path / "report.html", *tables, *figures], force)

    def publish(self, result: StudyResult) -> None:
        """Write the tables, the page and the figures, and remove those of an earlier grid."""
        from qurious.report import figure_bytes  # Matplotlib is slow to import

        figures = {
            f"{self._stems[title]}-{subject.replace('_', '-')}.{form}": (figure, form)
            for (title, subject), figure in result.figures().items()
            for form in ("svg", "pdf")
        }
        for file in list(self.path.glob("figures/*")):
            if file.name in self.claim.index.get("figures", ()) and file.name not in figures:
                file.unlink(missing_ok=True)
        self.claim.publish(list(result.outcomes.values()), figures=list(figures))
        for name in _TABLES:
            write_csv(getattr(result, name), text := StringIO())
            self._write(f"{name}.csv", text.getvalue())
        self._write("report.html", result.to_html())
        for name, (figure, form) in figures.items():
            write_atomically(self.path / "figures" / name, figure_bytes(figure, form))

    def _write(self, name: str, text: str) -> None:
        write_atomically(self.path / name, text.encode(errors="backslashreplace"))


def _stems(titles: Sequence[str]) -> dict[str, str]:
    """A different, harmless file name for each title."""
    stems: dict[str, str] = {}
    for number, title in enumerate(titles, 1):
        stem = re.sub(r"\W+", "-", title.lower())[:50].strip("-") or "data"
        while stem in stems.values():
            stem += f"-{number}"
        stems[title] = stem
    return stems
