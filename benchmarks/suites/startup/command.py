"""Runs one of this environment's programs to its end."""

import subprocess
import sys
from pathlib import Path


def prepare(command):
    line = [Path(sys.executable).with_name(command[0]), *command[1:]]
    return lambda: {"status": subprocess.run(line, check=True).returncode}
