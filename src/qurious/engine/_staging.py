"""Order operations into stages, each on few enough qubits to run in cache."""

from collections import deque
from collections.abc import Iterator

from qurious.engine._lowering import Operation

_LOOK_AHEAD = 512  # operations searched for each stage, which keeps compiling linear in the gates


def stages(operations: list[Operation], size: int) -> Iterator[tuple[set[int], list[Operation]]]:
    """Yield (qubits, operations) with at most `size` qubits each.

    A stage opens qubits one gate at a time and does all that it can before opening more. So qubits
    join late, and a shallow circuit does most of its work on a small state.
    """
    waiting = deque(operations)
    while True:
        opened: set[int] = set()
        taken = _take(waiting, opened)
        while (more := _next_qubits(waiting, opened, size)) is not None:
            opened |= more
            taken += _take(waiting, opened)
        yield opened, taken
        if not waiting:
            return


def _scan(waiting: deque[Operation]) -> Iterator[Operation]:
    return (operation for operation, _ in zip(waiting, range(_LOOK_AHEAD), strict=False))


class _Barrier:
    """The operations passed over so far, which a later one may overtake only if they commute."""

    def __init__(self) -> None:
        self.touched: set[int] = set()
        self.moved: set[int] = set()

    def blocks(self, operation: Operation) -> bool:
        return bool(self.moved & operation.touched or self.touched & operation.moved)

    def add(self, operation: Operation) -> None:
        self.touched |= operation.touched
        self.moved |= operation.moved


def _take(waiting: deque[Operation], opened: set[int]) -> list[Operation]:
    """Remove and return the operations that can run now on the open qubits."""
    taken, passed, barrier = [], list[Operation](), _Barrier()
    while waiting and len(passed) < _LOOK_AHEAD and not (passed and opened <= barrier.moved):
        operation = waiting.popleft()
        if operation.touched <= opened and not barrier.blocks(operation):
            taken.append(operation)
        else:
            passed.append(operation)
            barrier.add(operation)
    waiting.extendleft(reversed(passed))
    return taken


def _next_qubits(waiting: deque[Operation], opened: set[int], size: int) -> set[int] | None:
    """The qubits of the first ready operation that fits, preferably one beside an open qubit."""
    barrier, fallback = _Barrier(), None
    for operation in _scan(waiting):
        fits = len(opened | operation.touched) <= size and not operation.touched <= opened
        if fits and not barrier.blocks(operation):
            if operation.touched & opened or not opened:
                return operation.touched
            fallback = fallback or operation.touched
        # A lone one-qubit gate runs as soon as its qubit opens, so it holds nothing up.
        if len(operation.touched) > 1:
            barrier.add(operation)
    return fallback
