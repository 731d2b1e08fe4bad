"""Find out what a run will cost before paying for it."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import cache, partial
from typing import Any, NamedTuple

from qurious.active import ActiveLearner
from qurious.devices import CircuitSize, Cost, Device, Emulator
from qurious.report import Metric
from qurious.workflows._settings import Settings
from qurious.workflows._shares import rehearsal, shares, uncovered
from qurious.workflows._split import Split


class Forecast(NamedTuple):
    """What a run of `learn` would cost and achieve, as `rehearse` found on an emulator.

    Attributes
    ----------
    device
        A description of the device that the real run would use.
    emulator
        A description of the free device that ran the circuits in its place.
    learning
        The `Cost` of choosing the labels and training the model.
    scoring
        The `Cost` of scoring the held-out rows once. Add it to `learning` for the whole price.
    accuracy
        The held-out score, which is R^2 for a numeric target. It is None if the circuit is too
        large to simulate, so that only the costs could be found.
    has_noise
        Whether the emulator had the device's noise.
    largest_circuit
        The width and the two-qubit depth of the largest circuit that was run.
    notes
        Anything else to know before paying.
    metric
        The names and the formats of the scores.
    """

    device: str
    emulator: str
    learning: Cost
    scoring: Cost
    accuracy: float | None
    has_noise: bool
    largest_circuit: CircuitSize
    notes: tuple[str, ...]
    metric: Metric

    def to_dict(self) -> dict[str, Any]:
        """Return the forecast as plain data, as `--dry-run --json` prints it."""
        return {
            "dry_run": True,
            "device": self.device,
            "stand_in": self.emulator,
            "cost": asdict(self.learning),
            "scoring_cost": asdict(self.scoring),
            self.metric.main.key: self.accuracy,
            "has_noise": self.has_noise,
            **self.largest_circuit._asdict(),
            "notes": list(self.notes),
        }


def forecast(
    data: Split, settings: Settings, on_round: Callable[[str, ActiveLearner], object]
) -> Forecast:
    real, callback = settings.make_device(), partial(on_round, "Dry run")
    # The run that tries out the limits is usually the one to report.
    rehearse = cache(partial(rehearsal, data, settings, real, noisy=True, callback=callback))
    limits = shares(data, settings, real, rehearse)
    result, device = rehearse(limits)
    is_blank = isinstance(device, Emulator) and device.blank
    return Forecast(
        real.description,
        device.description,
        result.cost,
        result.scoring_cost,
        None if is_blank else result.accuracy,
        has_noise=not (real.noisy and isinstance(device, Emulator)),
        largest_circuit=device.largest_circuit,
        notes=(
            *settings.notes,
            *uncovered(settings, real, limits),
            *narrower_than_asked(settings, device),
            *_remarks(None if is_blank else result.learner.model_, device),
        ),
        metric=data.metric,
    )


def _remarks(model: object, device: Device) -> Iterator[str]:
    if concentration := getattr(model, "concentration_", ""):
        yield concentration
    if (n := device.most_rows_a_circuit) > 1:
        yield f"Up to {n} small circuits run side by side, and count as one in these costs."


def narrower_than_asked(settings: Settings, device: Device) -> Iterator[str]:
    """Say so if the device was sent fewer qubits at a time than the settings ask for."""
    if 0 < (sent := device.largest_circuit.n_qubits) < (settings.n_qubits or 0):
        yield (
            f"The model has {settings.n_qubits} qubits, but the widest circuit that was run has "
            f"{sent}. Qubits that cannot change a reading are left out, and groups that are not "
            "entangled with each other may run apart."
        )
