"""The peers' virtual environments, one for each pinned file in `requirements/`."""

import subprocess
import sys
from functools import cache
from pathlib import Path

REQUIREMENTS = Path(__file__).parent / "requirements"
_ENVIRONMENTS = Path(__file__).parent / ".envs"


@cache
def interpreter(environment: str | None) -> Path | None:
    """The environment's Python, installed afresh if its pins have changed. None if that fails."""
    if environment is None:
        return Path(sys.executable)
    pins, folder = REQUIREMENTS / f"{environment}.txt", _ENVIRONMENTS / environment
    python, stamp = folder / "bin" / "python", folder / "installed.txt"
    if not (stamp.exists() and stamp.read_text() == pins.read_text()):
        print(f"Installing {environment}", file=sys.stderr)
        for command in (
            [sys.executable, "-m", "venv", "--clear", folder],
            [python, "-m", "pip", "install", "--quiet", "--compile", "--requirement", pins],
        ):
            if subprocess.run(command, stdout=sys.stderr).returncode:
                return None
        stamp.write_text(pins.read_text())
    return python
