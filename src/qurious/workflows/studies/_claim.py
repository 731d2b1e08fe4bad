"""Keep one study's report and tables from being replaced by another's."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from qurious.errors import InputError
from qurious.store import ResultFolder, write_atomically
from qurious.workflows._output import REVISION, check_output
from qurious.workflows.studies._task import VERSION, Outcome, Task

_INDEX = "study"
_FIRST_RELEASE = "0.1.0.dev0"  # whose index named neither its version nor its runs


class Claim:
    """The right to write `files` in `folder` from the outcomes of `tasks`, settled before any work.

    An index beside the saved runs lists those that the present files were made from. The files may
    be replaced if `tasks` include all of those, as when seeds are added, or else by `force`.
    """

    def __init__(
        self, folder: Path, tasks: Sequence[Task], files: Iterable[Path], force: bool
    ) -> None:
        self.runs = ResultFolder(folder / "runs")
        self._index = self.runs.read(_INDEX) or {}
        if "runs" not in self._index:
            self._index["runs"] = list(filter(self._is_saved, self.runs.names())) or None
        self._current = [replace(t, version=f"{VERSION}, revision {REVISION}") for t in tasks]
        published = self._index.get("version", _FIRST_RELEASE)
        self._published = [replace(task, version=published) for task in tasks]
        ours = {task.name for task in self._current + self._published}
        others = set(self._index["runs"] or ()) - ours
        for file in files:
            if others and file.is_file() and not force:
                raise InputError(
                    f"{str(folder)!r} holds the results of another study: {len(others):,} of its "
                    "runs are not part of this one. Choose another folder with --out, or replace "
                    "its report and tables with --force."
                )
            check_output(file, force or self._index["runs"] is not None)
        self.runs.write(_INDEX, self._index)

    def tasks(self, on_note: Callable[[str], object]) -> list[Task]:
        """The tasks to run. Those of another version serve only if it finished them all."""
        if self._published[0].version == self._current[0].version:
            return self._current
        n_saved = sum(self._is_saved(task.name) for task in self._published)
        if n_saved == len(self._published):
            on_note(
                "Another version of qurious made these runs, and they are reported as they were. "
                "To make them with this one, choose another folder with --out."
            )
            return self._published
        if n_saved:
            on_note(
                f"Another version of qurious made {n_saved:,} of these runs. They cannot be paired "
                "with new ones, so they stay in the folder but are made again."
            )
        return self._current

    def forget(self) -> None:
        """Delete the tasks' saved outcomes, so that all of them are run."""
        for task in self._current + self._published:
            (self.runs.path / f"{task.name}.json").unlink(missing_ok=True)

    def publish(self, outcomes: Sequence[Outcome], files: Mapping[Path, bytes | str]) -> None:
        """Write `files`, which were made from `outcomes`, and remove an earlier grid's figures."""
        folder = self.runs.path.with_name("figures")
        for file in list(folder.glob("*")):
            if file.name in self._index.get("figures", ()) and file not in files:
                file.unlink(missing_ok=True)
        index = {
            "runs": [outcome.task.name for outcome in outcomes if outcome.error is None],
            "version": outcomes[0].task.version,
            "figures": [file.name for file in files if file.parent == folder],
        }
        self.runs.write(_INDEX, self._index | index)
        for file, content in files.items():
            write_atomically(file, content)

    def _is_saved(self, name: str) -> bool:
        return "value" in (self.runs.read(name) or {})
