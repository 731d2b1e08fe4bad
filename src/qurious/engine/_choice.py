"""Take the cheapest of the methods' offers."""

from collections.abc import Callable, Mapping
from importlib import import_module
from math import inf
from typing import Any, NamedTuple

from qurious.engine._options import BondError, Options
from qurious.errors import TooLargeError

#: Roughly how long one unit of a simulation's `work` takes.
NANOSECONDS_PER_WORK = 2.5
_LEAST_MPS_WORK = 24_000  # for each qubit; there is no need to plan one against less


class Simulation(NamedTuple):
    """An offer to do a task, by calling `run`, for so much `work`.

    One that `may_refuse` finds out only as it runs whether a state is too entangled for it. One
    that then has another to fall back on gives that one's work as `fallback`.
    """

    work: float
    run: Callable[..., Any]
    may_refuse: bool = False
    fallback: float = 0.0

    @property
    def seconds(self) -> float:
        """Roughly the longest that it takes, or infinity if it may refuse."""
        return (
            inf if self.may_refuse else 1e-9 * NANOSECONDS_PER_WORK * max(self.work, self.fallback)
        )


Methods = Mapping[str, Callable[..., Simulation | None]]


def cheapest(
    methods: Methods,
    arguments: tuple[Any, ...],
    options: Options,
    low_enough: float = -inf,
) -> Simulation:
    """Ask each method that is allowed, until a sure one's work is `low_enough`.

    The first of `arguments` is the circuit.
    A method answers None to a task that does not suit it, and `TooLargeError` to one that it
    cannot hold.
    """
    offers, refusals = list[Simulation](), []
    for name in filter(options.allows, methods):
        least = _LEAST_MPS_WORK * arguments[0].n_qubits if name.startswith("mps") else 0
        if any(offer.work < least and not offer.may_refuse for offer in offers):
            continue
        try:
            offer = methods[name](*arguments)
        except TooLargeError as refusal:
            refusals.append(refusal)
            continue
        if offer:
            offers.append(offer)
            if offer.work < low_enough and not offer.may_refuse:
                break
    if not offers:
        raise refusals[0] if refusals else _unsuited(options)
    return best(offers, refusals)


def best(offers: list[Simulation], refusals: list[TooLargeError]) -> Simulation:
    """Return the cheapest offer. If that refuses as it runs, the next runs in its place.

    If all refuse, the error has the reasons of the first of `refusals` and the last of `offers`.
    """
    queue = sorted(offers, key=lambda offer: offer.work)
    if not queue[0].may_refuse:
        return queue[0]
    refused: dict[Simulation, str] = {}

    def run(*arguments: object) -> Any:
        for offer in (offer for offer in queue if offer not in refused):
            try:
                return offer.run(*arguments)
            except TooLargeError as refusal:
                refused[offer] = str(refusal)
        reasons = [str(reason).partition(". ")[0] + "." for reason in refusals[:1]]
        reasons.append(refused[offers[-1]])
        refused.clear()  # other rows may be less entangled
        raise BondError(" ".join(reasons))

    sure = [max(offer.work, offer.fallback) for offer in queue if not offer.may_refuse]
    return Simulation(queue[0].work, run, not sure, sure[0] if sure else 0.0)


def sweeps() -> Any:
    """The package `sweep`. Narrow circuits never need it, and so do not wait for its import."""
    return import_module("qurious.engine.sweep")


def _unsuited(options: Options) -> TooLargeError:
    return TooLargeError(
        f"The method {options.method!r} cannot do this for this circuit. Leave method out, so "
        "that one is chosen."
    )
