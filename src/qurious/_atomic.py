"""Writing a file whole or not at all."""

import os
import shutil
from pathlib import Path
from secrets import token_hex

from qurious.errors import InputError


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Write `content` to `path`. A reader sees the old file or the new one, never a part.

    Missing folders are made. As with a plain write, links are followed, a new file's permissions
    come from the umask, and a file that was there keeps its own. Text is written as UTF-8.
    """
    if isinstance(content, str):  # a file's name in it may not be valid Unicode
        content = content.encode(errors="backslashreplace")
    try:
        target = Path(path).expanduser().resolve()
        if target.exists() and not target.is_file():
            raise InputError(f"path must name a file, but {str(path)!r} is a folder or a device.")
        target.parent.mkdir(parents=True, exist_ok=True)
        _replace(target, content)
    except OSError as error:
        raise InputError(f"{str(path)!r} could not be written: {error.strerror}.") from error


def _replace(target: Path, content: bytes) -> None:
    # Not tempfile, whose files only their owner can read.
    draft = target.with_name(f".qurious-{token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
