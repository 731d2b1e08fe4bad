"""Find out before any work whether its results can be written."""

from pathlib import Path
from tempfile import TemporaryFile

from qurious.errors import InputError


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
