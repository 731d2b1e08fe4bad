"""Find out before any work whether its results can be written."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from qurious.errors import InputError
from qurious.store import RunFile

RUN_FILE, MODEL_FILE, REPORT_FILE = "run.sqlite", "model.qurious", "report.html"
RESULT = "runs"  # the name under which the run file keeps a finished result

# Raise this when a seed no longer gives the split, questions and model that it gave in the last
# release. Saved runs of another revision are reported as they were, but not mixed with new ones.
REVISION = 1


def check_output(path: Path, force: bool) -> None:
    """Raise `InputError` if `path` cannot be written, or if it exists and `force` is false."""
    try:
        if path.is_dir():
            raise InputError(f"{str(path)!r} must be a file, but it is a folder. Move it away.")
        if path.exists() and not force:
            raise InputError(
                f"{str(path)!r} already exists. Choose another folder with --out, "
                "or replace it with --force."
            )
        TemporaryFile(dir=next(p for p in path.absolute().parents if p.exists())).close()
    except OSError as error:
        raise InputError(
            f"{str(path)!r} cannot be written: {error.strerror}. Choose another folder with --out."
        ) from error


def output_paths(folder: str | os.PathLike[str], names: Iterable[str], force: bool) -> list[Path]:
    """The paths of the files with these `names` in `folder`, once each has been checked."""
    paths = [Path(folder).expanduser() / name for name in names]
    for path in paths:
        check_output(path, force)
    return paths


@contextmanager
def open_run(folder: Path, *, resume: bool, force: bool) -> Iterator[RunFile]:
    """Hold the folder's run file, once sure that nothing will be replaced unasked."""
    check_output(folder / RUN_FILE, force=True)
    with RunFile(folder / RUN_FILE) as file:
        command = file.fact("command")
        if command not in (None, "learn"):
            raise InputError(
                f"{str(folder)!r} holds the answers given to `qurious {command}`. "
                "Choose another folder with --out."
            )
        if file.has_work and not (resume or force):
            raise InputError(
                f"{str(folder)!r} already holds a run. Continue it with --resume, choose another "
                "folder with --out, or replace it with --force."
            )
        output_paths(folder, [MODEL_FILE, REPORT_FILE], force or (resume and bool(command)))
        yield file


def is_whole(path: Path) -> bool:
    """Whether a model file or a report is there, and neither cut short nor damaged."""
    from qurious.store import load

    try:
        if path.name == MODEL_FILE:
            return load(path) is not None
        page = path.read_bytes().decode()
    except (InputError, OSError, UnicodeDecodeError):
        return False
    # A page that begins otherwise is the user's own, and stays.
    is_ours = "<!DOCTYPE html>".startswith(page[:15])
    return "\0" not in page and ("</html>" in page or not is_ours)
