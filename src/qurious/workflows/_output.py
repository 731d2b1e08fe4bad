"""Find out before any work whether its results can be written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from qurious.errors import InputError
from qurious.store import RunFile

RUN_FILE, MODEL_FILE, REPORT_FILE = "run.sqlite", "model.qurious", "report.html"


def check_output(path: Path, force: bool) -> None:
    """Refuse `path` if it cannot be written, or if it exists and is not to be replaced."""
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
        if has_work(file) and not (resume or force):
            raise InputError(
                f"{str(folder)!r} already holds a run. Continue it with --resume, choose another "
                "folder with --out, or replace it with --force."
            )
        for name in MODEL_FILE, REPORT_FILE:
            check_output(folder / name, force or (resume and bool(command)))
        yield file


def has_work(file: RunFile) -> bool:
    """False of a run whose first job was refused, which must not stand in a corrected one's way."""
    return bool(file.n_recorded or file.fact("reported"))
