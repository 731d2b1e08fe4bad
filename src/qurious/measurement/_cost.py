"""What measurements and labels cost."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Cost:
    """An amount of each expensive thing. A circuit is one set of angles in one basis."""

    labels: int = 0
    circuits: int = 0
    shots: int = 0
    device_seconds: float = 0.0

    def __add__(self, other: Cost) -> Cost:
        return Cost(
            self.labels + other.labels,
            self.circuits + other.circuits,
            self.shots + other.shots,
            self.device_seconds + other.device_seconds,
        )
