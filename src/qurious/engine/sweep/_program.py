"""Compile a schedule to the arrays that the sweep's kernels interpret."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from qurious.engine._rotations import Rotation, Turns
from qurious.engine._threads import in_parallel, n_threads
from qurious.engine.lanes import WIDTH
from qurious.engine.sweep._kernels import JOIN, LEAVE, PAIR, SWAP, TURN
from qurious.engine.sweep._schedule import Schedule

# Measured nanoseconds, in eight lanes, to read a rotation's angle and to start an operation.
_PER_ROTATION, _PER_OPERATION = 25.0, 10.0
_CACHE_BYTES, _BEYOND_CACHE = 1 << 20, 2.0  # a larger vector takes that many times as long
_TILE_BITS = 10  # and one wire more: 256 KiB in eight lanes, well within a level-2 cache
_NANOSECONDS_PER_CHUNK = 200_000  # repays waking a thread


class Program:
    """The operations of a sweep whose vector has `bits` bits of index for each wire.

    `ops` has the kernels' rows. `leaving` is the wire of each LEAVE, and `steps` the rotations in
    the order in which the operations number them. `closing[wire]` comes just before it leaves.
    The lanes hold `n_runs` runs.
    """

    def __init__(
        self, schedule: Schedule, bits: int, closing: Mapping[int, list[Rotation]] | None = None
    ) -> None:
        self.ops: list[tuple[int, ...]] = []
        self.steps: list[Rotation] = []
        self.leaving: list[int] = []
        self.size, self.n_runs = 1, WIDTH
        self._bits, self._live = bits, 0
        self._shifts: dict[int, int] = {}
        self._runs = defaultdict[int, list[Rotation]](list)
        self._closing = closing or {}
        remaining = Counter(wire for step in schedule.steps for wire in step.wires)
        for wire in (wire for wire in schedule.order if wire not in remaining):
            self._leave(wire)
        for step in schedule.steps:
            if len(step.wires) == 1:
                self._runs[step.wires[0]].append(step)
            else:
                self._pair(step)
            for wire in step.wires:
                remaining[wire] -= 1
                if not remaining[wire]:
                    self._leave(wire)

    def put_in_lanes(self) -> None:
        """Fill the lanes with one run's density matrix, and not with eight runs.

        Two wires take the lanes and the lowest bit, where no operation can reach them. When one
        is needed, both change places with the two that will wait the longest.
        """
        shifts = range(0, self.size.bit_length() - 1, 2)
        uses = {shift: deque[int]() for shift in shifts}
        for k, (*_, a, b, _, _) in enumerate(self.ops):
            for shift in {a, b}:
                uses[shift].append(k)

        def next_use(shift: int) -> int:
            return uses[shift][0] if uses[shift] else len(self.ops)

        places = {shift: 2 * k + 1 for k, shift in enumerate(sorted(shifts, key=next_use)[:-2])}
        hidden, ops = [shift for shift in shifts if shift not in places], list[tuple[int, ...]]()

        def placed(bits: int) -> int:
            return sum(3 << place for shift, place in places.items() if bits >> shift & 1)

        for kind, _, free, a, b, *steps in self.ops:
            if a in hidden or b in hidden:
                waiting = sorted(places, key=next_use)[-2:]
                freed = [places.pop(shift) for shift in waiting]
                ops.append((SWAP, 0, placed(free | 1 << a | 1 << b), *freed, 0, 0))
                places |= zip(hidden, freed, strict=True)
                hidden = waiting
            ops.append((kind, 0, placed(free) | 1, places[a], places[b], *steps))
            for shift in {a, b}:
                uses[shift].popleft()
        self.ops, self.size, self.n_runs = ops, self.size // WIDTH, 1

    def nanoseconds(self, per_entry: float, entry_bytes: int, passes: NDArray | int = 1) -> float:
        """For eight lanes, if each operation runs `passes` times at `per_entry` an entry."""
        sizes = [
            (op[2].bit_count() + self._bits * (1 + (op[0] in (PAIR, SWAP)))) for op in self.ops
        ]
        entries = 2.0 ** np.minimum(sizes, 500)  # more would overflow
        slower = np.where(WIDTH * entry_bytes * entries > _CACHE_BYTES, _BEYOND_CACHE, 1)
        each = _PER_OPERATION + per_entry * entries * slower
        return float((each * passes).sum()) + _PER_ROTATION * len(self.steps)

    @cached_property
    def axes(self) -> NDArray:
        """Each rotation's axes; a lone one stands twice."""
        pairs = [(step.axes[0], step.axes[-1]) for step in self.steps]
        return np.array(pairs, np.int64).reshape(-1, 2)

    @cached_property
    def turns(self) -> Turns:
        return Turns(self.steps)

    def _pair(self, step: Rotation) -> None:
        for wire, axis in zip(step.wires, step.axes, strict=True):
            if wire not in self._shifts or any(s.axes[0] != axis for s in self._runs[wire]):
                self._flush(wire)
        self._add(PAIR, step.wires, [step])

    def _leave(self, wire: int) -> None:
        self._runs[wire] += self._closing.get(wire, [])
        self._flush(wire)
        self._add(LEAVE, (wire,), [])
        self._live = self.ops[-1][2]
        del self._shifts[wire]
        self.leaving.append(wire)

    def _flush(self, wire: int) -> None:
        """A wire's run of rotations is one operation, and the first also makes it join."""
        run = self._runs.pop(wire, [])
        if wire not in self._shifts:
            shift = self._shifts[wire] = next(
                s for s in count(0, self._bits) if not self._live >> s & 1
            )
            self._live |= ((1 << self._bits) - 1) << shift
            self.size = max(self.size, 1 << (shift + self._bits))
            self._add(JOIN, (wire,), run)
        elif run:
            self._add(TURN, (wire,), run)

    def _add(self, kind: int, wires: tuple[int, ...], steps: list[Rotation]) -> None:
        a, b, digit = self._shifts[wires[0]], self._shifts[wires[-1]], (1 << self._bits) - 1
        free, first = self._live & ~(digit << a | digit << b), len(self.steps)
        self.steps += steps
        self.ops.append((kind, 0, free, a, b, first, len(self.steps)))


def staged(ops: list[tuple[int, ...]], bits: int) -> tuple[NDArray, NDArray]:
    """The kernels' `stages` and `ops`. A wire leaves in a stage of its own, with a single tile."""
    stages, digit = list[list[int]](), (1 << bits) - 1
    room = _TILE_BITS + bits  # with two bits a wire, an entry is real and takes half the bytes
    touched = idle = 0
    for k, (kind, _, free, a, b, *_) in enumerate(ops):
        own = -1 if kind == LEAVE else digit << a | digit << b | (kind == SWAP)
        if not stages or (touched | own) < 0 or (touched | own).bit_count() > room:
            stages.append([k, k, 0])
            touched, idle = 0, -1
        touched, idle = touched | own, idle & free
        outer = idle & ~touched
        for _ in range(room - touched.bit_count() if outer else 0):
            outer &= outer - 1  # the lowest bits fill the tile up, so that it is read in long runs
        stages[-1][1:] = k + 1, outer
    return np.array(stages, np.int64), np.array(ops, np.int64)


def in_chunks(
    run: Callable[[int, int, NDArray], None],
    n_runs: int,
    at_once: int,
    nanoseconds: float,
    workspace_size: int,
    room: int,
) -> None:
    """Call `run(begin, end, workspace)` on as many threads as pay, and as there is `room` for.

    The kernel does `at_once` runs in so many `nanoseconds`.
    """
    size = at_once * max(1, int(_NANOSECONDS_PER_CHUNK / nanoseconds))
    starts = range(0, n_runs, size)

    def work(queue: Iterator[int]) -> None:
        workspace = np.empty(workspace_size)
        for begin in queue:
            run(begin, min(begin + size, n_runs), workspace)

    in_parallel(work, starts, min(len(starts), n_threads(), room))
