"""The folder that a study writes."""

import os
import re
from collections.abc import Sequence
from io import StringIO
from pathlib import Path

from qurious.data import write_csv
from qurious.store import ResultFolder, write_atomically
from qurious.workflows._output import check_output
from qurious.workflows.studies._result import StudyResult

_TABLES = ("runs", "curves", "summary", "differences")
_INDEX = "study"


class StudyFolder:
    """Claims a folder before any work. What a study wrote there is the next one's to replace."""

    def __init__(self, path: str | os.PathLike[str], titles: Sequence[str], force: bool) -> None:
        self.path = Path(path).expanduser()
        self.runs = ResultFolder(self.path / "runs")
        self._stems = _stems(titles)
        index = self.runs.read(_INDEX)
        figures = [p for s in self._stems.values() for p in self.path.glob(f"figures/{s}-*.*")]
        tables = [self.path / f"{name}.csv" for name in _TABLES]
        for file in (self.path / "report.html", *tables, *figures):
            check_output(file, force or index is not None)
        if index is None:
            self.runs.write(_INDEX, {"figures": []})

    def publish(self, result: StudyResult) -> None:
        """Write the tables, the page and the figures, and remove those of an earlier grid."""
        for name in _TABLES:
            write_csv(getattr(result, name), text := StringIO())
            self._write(f"{name}.csv", text.getvalue())
        self._write("report.html", result.to_html())

        from qurious.report import figure_bytes  # Matplotlib is slow to import

        names = []
        for (title, subject), figure in result.figures().items():
            for form in ("svg", "pdf"):
                names.append(f"{self._stems[title]}-{subject.replace('_', '-')}.{form}")
                write_atomically(self.path / "figures" / names[-1], figure_bytes(figure, form))
        earlier = (self.runs.read(_INDEX) or {}).get("figures", [])
        for file in list(self.path.glob("figures/*")):
            if file.name in earlier and file.name not in names:
                file.unlink(missing_ok=True)
        self.runs.write(_INDEX, {"figures": names})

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
