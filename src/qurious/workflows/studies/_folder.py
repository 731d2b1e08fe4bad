"""The files that a study writes."""

import re
from collections.abc import Iterator, Sequence
from io import StringIO
from pathlib import Path

from qurious.data import write_csv
from qurious.workflows._output import REPORT_FILE
from qurious.workflows.studies._result import StudyResult
from qurious.workflows.studies._sources import Source

_TABLES = ("runs", "curves", "summary", "differences")


def paths_in(folder: Path, sources: Sequence[Source]) -> list[Path]:
    """Every file in `folder` that a study of `sources` could replace."""
    figures = [p for stem in _stems(sources).values() for p in folder.glob(f"figures/{stem}-*.*")]
    return [folder / REPORT_FILE, *(folder / f"{name}.csv" for name in _TABLES), *figures]


def files_of(result: StudyResult, folder: Path) -> Iterator[tuple[Path, bytes | str]]:
    """The path and the contents of each table, of the page and of each figure."""
    from qurious.report import figure_bytes  # Matplotlib is slow to import

    for name in _TABLES:
        write_csv(getattr(result, name), text := StringIO())
        yield folder / f"{name}.csv", text.getvalue()
    yield folder / REPORT_FILE, result.to_html()
    stems = _stems(result.sources)
    for (title, subject), figure in result.figures().items():
        for form in "svg", "pdf":
            name = f"{stems[title]}-{subject.replace('_', '-')}.{form}"
            yield folder / "figures" / name, figure_bytes(figure, form)


def _stems(sources: Sequence[Source]) -> dict[str, str]:
    """A different, harmless file name for each title."""
    stems: dict[str, str] = {}
    for number, source in enumerate(sources, 1):
        stem = re.sub(r"\W+", "-", source.title.lower())[:50].strip("-") or "data"
        while stem in stems.values():
            stem += f"-{number}"
        stems[source.title] = stem
    return stems
