"""A progress bar on standard error for each stage of a job."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def progress_bars(unit: str) -> Iterator[Callable[[str, int, int], None]]:
    """Yield `update(stage, done, total)`. A log file gets the bars once, as they ended."""
    from rich.console import Console  # slow, and not needed for --help
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    # A notebook's shell passes for a terminal, but would print every frame below the last.
    is_terminal = False if "JPY_PARENT_PID" in os.environ else None
    plain: dict[str, Any] = {"markup": False, "emoji": False, "highlight": False, "soft_wrap": True}
    progress = Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TextColumn("{task.completed:,}/{task.total:,} " + unit),
        TimeElapsedColumn(),
        console=Console(stderr=True, force_terminal=is_terminal, **plain),
        redirect_stdout=False,
    )
    tasks: dict[str, TaskID] = {}

    def update(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            progress.start()
            for earlier in tasks.values():
                progress.stop_task(earlier)
            tasks[stage] = progress.add_task(stage, total=total)
        progress.update(tasks[stage], completed=done, total=total)

    try:
        yield update
    finally:
        if tasks:
            progress.stop()
