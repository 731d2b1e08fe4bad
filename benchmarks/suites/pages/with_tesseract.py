"""Tesseract (Debian's tesseract-ocr), told to expect one block of digits, in one process."""

import os
import subprocess
from functools import partial
from pathlib import Path

from benchmarks.suites.pages.material import timed_job

_COMMAND = "tesseract stdin stdout --psm 6 -c tessedit_char_whitelist=0123456789"


def read(folder):
    """The characters of each page, without spaces."""
    files = "".join(f"{path}\n" for path in sorted(Path(folder).iterdir()))
    serial = os.environ | {"OMP_THREAD_LIMIT": "1"}  # it does not heed OMP_NUM_THREADS
    text = subprocess.check_output(
        _COMMAND.split(), input=files, text=True, env=serial, stderr=subprocess.DEVNULL
    )
    return ["".join(page.split()) for page in text.split("\f")]


prepare = partial(timed_job, read)
