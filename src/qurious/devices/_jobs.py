"""A job's life: quoted, submitted, held in the journal, waited for, recorded and charged."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
from numpy.random import Generator

from qurious.devices._journal import JournalEntry
from qurious.devices._ledger import Bill, Ledger
from qurious.errors import DeviceError
from qurious.measurement import Cost, Estimates, Job, Outcomes

_FIRST_PAUSE_SECONDS = 1.0  # before a second try; it doubles, so as not to hammer a busy service


class ProviderError(DeviceError):
    """A service did not take a job, or did not give its outcomes. Another try may succeed."""


class Handle(Protocol):
    """A job that has been submitted."""

    @property
    def id(self) -> str | None:
        """The name by which another process could find the job, if it outlives this one."""
        return None

    def outcomes(self) -> Outcomes | Estimates:
        """Wait for the job to finish."""

    def has_failed(self) -> bool:
        """After a `ProviderError`: whether the job is dead, and not merely out of reach."""
        return False

    def cancel(self) -> None:
        """Stop the job if that is still possible."""
        return


@dataclass
class Finished(Handle):
    """The handle of a job that ran as it was submitted."""

    result: Outcomes | Estimates

    def outcomes(self) -> Outcomes | Estimates:
        return self.result


@dataclass(eq=False)
class JobRunner:
    """Takes one device's jobs through their life. The functions are that device's hooks."""

    ledger: Ledger
    rng: Generator
    quote: Callable[[Job], Cost]
    submit: Callable[[Job, Generator], Handle]
    attach: Callable[[Job, str], Handle | None]
    job_size: Callable[[int], int]
    retries: int
    _paid_for: dict[object, Estimates] = field(default_factory=dict)

    def run(self, job: Job, rng: Generator | None = None) -> Estimates:
        """Run a job, in pieces if it is too large. If one fails, a next try keeps the finished."""
        if len(job.settings) <= (size := self.job_size(job.shots)):
            return self._run_piece(job, rng)
        parts, finished, columns = [], dict[object, Estimates](), [*range(len(job.observables))]
        try:
            for start in range(0, len(job.settings), size):
                piece = job._replace(settings=job.settings[rows := slice(start, start + size)])
                key = start, job.circuit, job.observables, job.shots, piece.settings.tobytes()
                estimates = self._paid_for.pop(key, None) or self._run_piece(piece, rng)
                parts.append((rows, columns, estimates))
                finished[key] = replace(estimates, cost=Cost())
        except BaseException:
            self._paid_for.update(finished)
            raise
        return Estimates.assemble((len(job.settings), len(columns)), parts)

    def _run_piece(self, job: Job, rng: Generator | None) -> Estimates:
        with Bill(self.ledger, self.quote(job)) as bill:
            # One draw a job, so the caller's later numbers do not depend on how many a device uses.
            seed = int((rng or self.rng).integers(2**63))
            entry = JournalEntry(job, seed)
            if estimates := entry.recall():
                bill.resumed = True
            else:
                found = self._wait(job, np.random.default_rng(seed), bill.cost, entry)
                estimates = found if isinstance(found, Estimates) else found.estimates(job)
                estimates = entry.record(estimates)
            bill.cost = estimates.cost
        return estimates

    def _wait(
        self, job: Job, rng: Generator, quote: Cost, entry: JournalEntry
    ) -> Outcomes | Estimates:
        """A lost connection asks again for the same job. Only a job that failed is sent again."""
        handle = self.attach(job, handle_id) if (handle_id := entry.pending()) else None
        if handle is None:
            entry.begin(quote)
        for attempt in range(self.retries + 1):
            if attempt:
                time.sleep(_FIRST_PAUSE_SECONDS * 2 ** (attempt - 1))
            try:
                if handle is None:
                    handle = self.submit(job, rng)
                    entry.hold(handle.id)
                return handle.outcomes()
            except KeyboardInterrupt:
                if handle is not None:
                    self.ledger.charge(quote)
                    handle.cancel()
                raise
            except ProviderError as error:
                failure = error
            if handle is not None and (attempt == self.retries or handle.has_failed()):
                self.ledger.charge(quote)  # it may have been billed
                handle = None
                if attempt < self.retries:
                    self.ledger.check(quote)
        raise DeviceError(
            f"The job failed {self.retries + 1} times; last with: {failure}"
        ) from failure
