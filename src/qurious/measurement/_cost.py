"""What measurements and labels cost."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Cost:
    """An amount of each expensive thing. Costs can be added, subtracted and multiplied by a number.

    Parameters
    ----------
    labels
        The labels that were asked for.
    circuits
        The circuits that were run. Each set of angles in each basis counts as one.
    shots
        The runs of those circuits, including any that post-selection discarded.
    device_seconds
        The time on the device, without any wait in its queue.
    jobs
        The batches of circuits that a sampled device was sent. On shared hardware, each waits in
        the queue. A device without a queue counts each distinct circuit and basis as a job.

    Examples
    --------
    >>> from qurious import Cost
    >>> Cost(circuits=2, shots=200) * 3 + Cost(labels=1)
    Cost(labels=1, circuits=6, shots=600, device_seconds=0.0, jobs=0)
    """

    labels: int = 0
    circuits: int = 0
    shots: int = 0
    device_seconds: float = 0.0
    jobs: int = 0

    def __add__(self, other: Cost) -> Cost:
        return Cost(
            self.labels + other.labels,
            self.circuits + other.circuits,
            self.shots + other.shots,
            self.device_seconds + other.device_seconds,
            self.jobs + other.jobs,
        )

    def __sub__(self, other: Cost) -> Cost:
        return self + other * -1

    def __mul__(self, times: int) -> Cost:
        return Cost(
            self.labels * times,
            self.circuits * times,
            self.shots * times,
            self.device_seconds * times,
            self.jobs * times,
        )
