"""Plots of spectra and pulses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from qurious.devices.nmr import Pulse, PulseSequence, Spectrum
from qurious.report._plots import Line, blank_axes, curve_figure, line_pen

BROADENING_HZ = 5


def spectrum(measured: Spectrum, ideal: Spectrum, answer_hz: float) -> Figure:
    """The absorption spectrum, with frequency falling to the right as is usual."""
    figure, axes = blank_axes("Hz from the carbon's shift", size=(4.6, 2.1), points=10)
    for index, each in enumerate((measured, ideal)):
        axes.plot(*_absorption(each), color=line_pen(index).colour, lw=1.4, zorder=4 - index)
    middle = answer_hz - measured.centre_hz
    axes.axvspan(middle - 17, middle + 17, color=line_pen(0).colour, alpha=0.09, lw=0)
    axes.set(xlim=(360, -360), ylim=(-0.5, 0.3), yticks=[-0.4, -0.2, 0, 0.2])
    return figure


def shape(pulse: Pulse) -> Figure:
    """Each channel's amplitude."""
    figure, axes = blank_axes("ms", size=(2.7, 1.5), points=9)
    times = 1e3 * pulse.slice_seconds * (np.arange(len(pulse.rf_hz)) + 0.5)
    for index, rf in enumerate(pulse.rf_hz.T):
        axes.plot(times, abs(rf) / 1e3, color=line_pen(index).colour, lw=0.7, zorder=4 - index)
    axes.set_ylim(bottom=0)
    return figure


def timeline(sequence: PulseSequence, spins: Sequence[str]) -> Figure:
    """A bar for each pulse, on each spin that it acts on."""
    figure, axes = blank_axes("ms", size=(10, 1.9), points=10)
    start = 0.0
    for name, pulse in zip(sequence.names, sequence.pulses, strict=True):
        rows, width = [spins.index(spin) for spin in name.split()[1:]], 1e3 * pulse.seconds
        pen = line_pen(0 if len(rows) == 1 else 2)
        axes.barh(rows, width, 0.6, start, color=pen.colour, alpha=1 / len(rows), lw=0, zorder=3)
        start += width
    axes.set(yticks=range(len(spins)), yticklabels=spins, xlim=(0, start))
    axes.invert_yaxis()
    return figure


def sweeps(
    by_t2: dict[float, float], by_rf_error: dict[float, float], classical: float
) -> list[Figure]:
    """Accuracy against T2, then against the error in RF strength."""
    figures = [
        curve_figure(
            [Line("Twin", unit * np.array(list(accuracies)), list(accuracies.values()))],
            x_label=label,
            y_label="Accuracy",
            references={"Classical": classical},
            percent=True,
        )
        for accuracies, unit, label in (
            (by_t2, 1000, "T2, ms"),
            (by_rf_error, 100, "Error in RF strength, %"),
        )
    ]
    for figure in figures:
        figure.axes[0].set_ylim(min(0.5, *by_t2.values(), *by_rf_error.values()) - 0.03, 1.01)
    ticks = [round(1000 * seconds) for seconds in by_t2]
    figures[0].axes[0].set(xscale="log", xticks=ticks, xticklabels=ticks)
    figures[0].axes[0].minorticks_off()
    return figures


def _absorption(spectrum: Spectrum) -> tuple[NDArray, NDArray]:
    """Broadened so that lines can be seen, and scaled so that a height is about an amplitude."""
    rate = np.pi * BROADENING_HZ
    fading = np.exp(-rate * spectrum.dwell_seconds * np.arange(len(spectrum.fid)))
    hz, values = replace(spectrum, fid=spectrum.fid * fading).transform()
    return hz - spectrum.centre_hz, rate * values.real
