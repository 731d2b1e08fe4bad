"""Add columns of our own to a user's table."""

from collections.abc import Mapping
from typing import Any

import pandas as pd


def with_columns(frame: pd.DataFrame, added: Mapping[str, Any]) -> pd.DataFrame:
    """`frame`, then `added`. A column whose name is needed becomes `input NAME`."""
    for name in added:
        free = name
        while free in frame.columns:
            free = f"input {free}"
        frame = frame.rename(columns={name: free})
    return frame.assign(**added)
