"""Kill real processes. They are forked from this one, so they need no time to start."""

import os
import signal
import time
import traceback


def kill_after(work, n_lines, seconds):
    """Run `work(report)` in a child, and kill -9 it `seconds` after its `n_lines`-th report.

    Returns all that it reported, and whether it died before it had finished.
    """
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            work(lambda line: os.write(writing, f"{line}\n".encode()))
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        lines = [pipe.readline() for _ in range(n_lines)]
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL), "the child failed by itself"
        return "".join([*lines, pipe.read()]).splitlines(), code != 0
