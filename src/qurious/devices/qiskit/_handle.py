"""A job that a Qiskit sampler has taken."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from qurious.devices._jobs import ProviderError
from qurious.errors import DeviceError
from qurious.measurement import Cost, Job, Samples, tally


class SamplerHandle(NamedTuple):
    """`running` is Qiskit's own job, on the device that `description` names."""

    id: str | None
    running: Any
    job: Job
    cost: Cost
    description: str

    def outcomes(self) -> Samples:
        with provider_errors(self.description):
            arrays = [result.data.bits.array for result in self.running.result()]
        packed = np.concatenate([array.reshape(-1, *array.shape[-2:]) for array in arrays])
        if packed.shape[:2] != (len(self.job.settings), self.job.shots):
            raise DeviceError(
                f"The {self.description} was asked for {len(self.job.settings)} circuits of "
                f"{self.job.shots} shots, but returned {packed.shape[0]} of {packed.shape[1]}."
            )
        return Samples(tally(self.job.on_gates[1], packed), self.cost)

    def has_failed(self) -> bool:
        with suppress(Exception):
            status = self.running.status()
            return getattr(status, "name", status) in ("ERROR", "CANCELLED")
        return False

    def cancel(self) -> None:
        with suppress(Exception):
            self.running.cancel()


@contextmanager
def provider_errors(description: str) -> Iterator[None]:
    """Each provider has errors of its own, with no common base."""
    try:
        yield
    except Exception as error:
        raise ProviderError(f"{error} (from the {description})") from error
