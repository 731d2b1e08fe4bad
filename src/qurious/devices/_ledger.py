"""What was spent, and what may be."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, fields
from math import inf
from numbers import Real
from threading import Lock
from typing import Any, NamedTuple, Self

from qurious.errors import BudgetExceededError, InputError
from qurious.measurement import Cost


@dataclass(frozen=True)
class Budget:
    """Hard limits on what may be spent. A limit that is left out does not apply.

    Give a budget to a device, a model, an `ActiveLearner` or a `Ledger`. A request that would pass
    a limit raises `BudgetExceededError` before it runs. Models plan their work to fit, and if
    training still runs out, they keep the best that they have found.

    Parameters
    ----------
    labels
        The most labels that an active learner may ask for.
    circuits
        The most circuits. Each set of angles in each basis counts as one.
    shots
        The most shots. Exact simulation spends none, so this does not restrain it.
    device_seconds
        The most device time, by the device's `timing` or its provider's bill.
    jobs
        The most jobs. Under this limit, models spend shots to save jobs, as they do on a device
        with a queue. Alone, it does not bound a bill.

    Examples
    --------
    >>> from qurious import Budget, Circuit, Simulator
    >>> device = Simulator(shots=1000, budget=Budget(shots=500))
    >>> device.expectation(Circuit(1), "Z")
    Traceback (most recent call last):
    qurious.errors.BudgetExceededError: The budget allows 500 shots, and the next step would ...
    """

    labels: int | None = None
    circuits: int | None = None
    shots: int | None = None
    device_seconds: float | None = None
    jobs: int | None = None

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if limit is not None and not (isinstance(limit, Real) and float(limit) >= 0):
                raise InputError(f"Budget {name} must be 0 or more, or None, but it was {limit!r}.")

    def check(self, cost: Cost) -> None:
        """Raise `BudgetExceededError` if `cost` is past a limit."""
        for field in fields(self):
            limit, needed = getattr(self, field.name), getattr(cost, field.name)
            if limit is not None and needed > limit:
                raise BudgetExceededError(
                    f"The budget allows {limit:,} {field.name.replace('_', ' ')}, "
                    f"and the next step would bring the total to {round(needed, 3):,}."
                )


class _Block(NamedTuple):
    """The ledgers that an open `with` block charges, and the block around it."""

    payers: tuple[Ledger, ...]
    outer: Any


_open: ContextVar[_Block] = ContextVar("open_ledgers", default=_Block((), None))  # noqa: B039
_lock = Lock()


class Ledger:
    """A running total of costs, with an optional budget, for a block of code.

    A ledger is charged for all that is spent inside its `with` block, on any device. It may be
    entered again later. Blocks nest, and the outer ledgers are charged too.

    Parameters
    ----------
    budget
        Hard limits on the total.
    apart
        Keep the block out of the ledgers around it, as for scoring a held-out set. Each device's
        own total and budget still count it.

    Attributes
    ----------
    resumed_circuits
        How many of the circuits in `cost` a journal answered, so that they were not run again.
    other_costs
        Totals of what a `Cost` does not hold, by name: mitigation's "reference_shots", a photonic
        bench's "travel_deg", and the "simulated_circuits" with which a model was tuned or trained.

    Examples
    --------
    >>> from qurious import Circuit, Ledger, Simulator
    >>> with Ledger() as ledger:
    ...     _ = Simulator(shots=100).measure(Circuit(1).h(0), ["X", "Z"])
    >>> ledger.cost.circuits, ledger.cost.shots
    (2, 200)
    """

    _held = Cost()

    def __init__(self, budget: Budget | None = None, *, apart: bool = False) -> None:
        if not isinstance(budget, Budget | None):
            raise InputError(f"budget must be a Budget or None, but it was {budget!r}.")
        self.budget = budget
        self.apart = apart
        self.cost = Cost()
        self.resumed_circuits = 0
        self.other_costs: dict[str, float] = {}

    # The total is kept as plain numbers, since making a `Cost` takes as long as a small circuit.
    @property
    def cost(self) -> Cost:
        """All that has been charged so far, as a `Cost`."""
        return Cost(self._labels, self._circuits, self._shots, self._seconds, self._jobs)

    @cost.setter
    def cost(self, cost: Cost) -> None:
        self._labels, self._circuits = cost.labels, cost.circuits
        self._shots, self._seconds, self._jobs = cost.shots, cost.device_seconds, cost.jobs

    def __enter__(self) -> Self:
        _open.set(_Block((self,) if self.apart else self._payers(), _open.get()))
        return self

    def __exit__(self, *_: object) -> None:
        _open.set(_open.get().outer)

    @property
    def is_limited(self) -> bool:
        """Whether this ledger or an open one has a budget."""
        return any(ledger.budget is not None for ledger in self._payers())

    def check(self, cost: Cost) -> None:
        """Raise `BudgetExceededError` unless this ledger and every open one can afford `cost`."""
        _check(self._payers(), cost)

    def charge(self, cost: Cost, *, resumed: bool = False) -> Callable[[], None]:
        """Add what was really spent to this ledger and to every open one.

        `resumed` says that a journal gave the answer. Returns a function that undoes the charge.
        """
        _charge(payers := self._payers(), cost, resumed)
        return lambda: _charge(payers, cost * -1, resumed)

    def hold(self, cost: Cost) -> Callable[[], None]:
        """Let plans go on as if `cost` had not been charged, until the function returned is called.

        A call that is made again then plans the job that it has paid for. `check` still counts it.
        """

        def add(amount: Cost) -> None:
            for ledger in payers:
                ledger._held += amount

        payers = self._payers()
        add(cost)
        return lambda: add(cost * -1)

    def charge_other(self, name: str, amount: float) -> None:
        """Add to `other_costs`, here and in every open ledger."""
        with _lock:
            for ledger in self._payers():
                ledger.other_costs[name] = ledger.other_costs.get(name, 0.0) + amount

    def times_affordable(self, cost: Cost) -> float:
        """How many times the tightest budget could still pay `cost`; infinity if none limits it."""
        return min(
            (
                (limit - getattr(ledger.cost, name) + getattr(ledger._held, name)) / needed
                for ledger in self._payers()
                for name in ("circuits", "shots", "device_seconds", "jobs")
                if (limit := getattr(ledger.budget, name, None)) is not None
                and (needed := getattr(cost, name))
            ),
            default=inf,
        )

    def _payers(self) -> tuple[Ledger, ...]:
        others = _open.get().payers
        return others if self in others else (self, *others)


class Bill:
    """How a device pays for work that it does at once: `with Bill(ledger, quote) as bill:`.

    The work starts only if every budget can afford `quote`. If it finishes, the ledgers are charged
    `bill.cost`, which is the quote unless the work corrects it. `resumed` says that a journal gave
    the answer.
    """

    __slots__ = ("_payers", "cost", "resumed")

    def __init__(self, ledger: Ledger, quote: Cost) -> None:
        self._payers, self.cost, self.resumed = ledger._payers(), quote, False
        _check(self._payers, quote)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if error is None:
            _charge(self._payers, self.cost, self.resumed)


def _check(payers: tuple[Ledger, ...], cost: Cost) -> None:
    for ledger in payers:
        if ledger.budget is not None:
            ledger.budget.check(ledger.cost + cost)


def _charge(payers: tuple[Ledger, ...], cost: Cost, resumed: bool) -> None:
    with _lock:
        for ledger in payers:
            ledger._labels += cost.labels
            ledger._circuits += cost.circuits
            ledger._shots += cost.shots
            ledger._seconds += cost.device_seconds
            ledger._jobs += cost.jobs
            if resumed:
                ledger.resumed_circuits += cost.circuits
