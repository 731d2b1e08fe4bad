"""What a device with a queue is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from numpy.random import Generator

from qurious.errors import DeviceError
from qurious.measurement import Cost, Estimates, Job, Outcomes


class Submission(NamedTuple):
    """What a device with a queue is given: jobs that wait together, and so count as one job.

    Attributes
    ----------
    jobs
        The jobs, which all have the same shots.
    quote
        What they are expected to cost.
    tag
        A unique name, by which the service can be asked whether the submission arrived.
    max_seconds
        The device time after which the service should stop it. It is infinite if nothing limits it.
    facts
        The `facts` of its earlier `Handle`, if it has had one.
    """

    jobs: Sequence[Job]
    quote: Cost
    tag: str
    max_seconds: float
    facts: Any = None


class Handle(Protocol):
    """A submission that a service has taken. Subclass it, and write `id` and `wait`."""

    @property
    def id(self) -> str | None:
        """The name by which another process could find it, if it outlives this one."""
        return None

    @property
    def facts(self) -> Any:
        """Plain data that reading its outcomes needs, and that a later process could not know."""
        return None

    @property
    def how_to_cancel(self) -> str:
        """The words that finish "To cancel it, ..."."""
        return "use the provider's own tools"

    def wait(self) -> tuple[Sequence[Outcomes | Estimates], Cost]:
        """Wait, and return the outcomes of each of its jobs, and the cost of them all."""


@dataclass
class Finished(Handle):
    """The handle of a submission that ran as it was sent."""

    outcomes: Sequence[Outcomes | Estimates]
    cost: Cost

    def wait(self) -> tuple[Sequence[Outcomes | Estimates], Cost]:
        return self.outcomes, self.cost


class Service(NamedTuple):
    """A device's hooks, which `Device` describes. Only `paid` submissions outlive the process."""

    quote: Callable[[Sequence[Job]], Cost]
    submit: Callable[[Submission, Generator], Handle]
    attach: Callable[[Submission, str | None], Handle | None]
    job_size: Callable[[int], int]
    retries: int
    paid: bool


class ProviderError(DeviceError):
    """A service could not be reached. A job that it was sent may still be running.

    The job is asked for again, and is sent again only if it never arrived.
    """

    may_pass = True


class JobFailedError(DeviceError):
    """A job will never give its outcomes.

    Parameters
    ----------
    message
        The provider's reason.
    cost
        What the job cost all the same. That is nothing if it was refused.
    may_pass
        Whether the fault was the service's own, so that the job is worth sending again.
    """

    def __init__(self, message: str, cost: Cost = Cost(), *, may_pass: bool = False) -> None:  # noqa: B008
        super().__init__(message)
        self.cost, self.may_pass = cost, may_pass
