"""Measure a trained circuit on rows, with more shots only where the prediction needs them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit
from qurious.devices import Device, Estimates
from qurious.measurement import CircuitPrices, affordable_shots, bases_of, measure_adaptively
from qurious.models.variational._pruning import pruned
from qurious.models.variational._readout import Readout

_SCAN_FIRST, _SCAN_MOST = 8, 64  # shots: enough to rank rows by uncertainty, if not to settle them
_SCAN_SHARE = 1 / 10  # of the budget that is left, if every row were uncertain


def measure_scores(
    device: Device,
    circuit: Circuit,
    weights: NDArray,
    readout: Readout,
    features: NDArray,
    needs_more_shots: Callable[[NDArray, NDArray], NDArray],
    rng: np.random.Generator,
    scan: bool = False,
) -> NDArray:
    """(n_rows, n_scores) scores. A `scan` need only find uncertain rows, not settle them."""
    circuit = pruned(circuit, readout.observables, weights == 0)

    def measure(rows: NDArray, shots: int | None) -> Estimates:
        return device.measure(
            circuit, readout.observables, features[rows], weights, shots=shots, rng=rng
        )

    def is_uncertain(at: Estimates) -> NDArray:
        deviations = np.sqrt(at.variance[:, readout.columns]) * abs(readout.scale)
        return needs_more_shots(readout.scores(at.values), deviations)

    limits = {"circuits_per_row": len(bases_of(circuit, readout.observables))}
    if scan and device.shots:
        most = affordable_shots(device, len(features), min(device.shots, _SCAN_MOST), _SCAN_SHARE)
        limits |= {"first": _SCAN_FIRST, "most": most}
    prices = CircuitPrices(device, circuit, readout.observables)
    return readout.scores(
        measure_adaptively(prices, len(features), measure, is_uncertain, **limits).values
    )
