"""One short experiment that shows which way a console's phase runs."""

import json
import os
from typing import Any

import numpy as np

from qurious.devices import nmr
from qurious.devices.nmr import Molecule
from qurious.store import write_atomically
from qurious.workflows._output import output_paths

_SUMMARY = "phase-check.json"
_CYCLES = 5  # of phase; the wrong sign then misses by ten, and gives 5% of the signal at most
_POINTS = 200  # so that the phase rises in steps of only 9 degrees
_LONGEST_US = 1000
_MULTIPLET_CYCLES = 0.6  # over the pulse, between a spin's outermost lines: few enough to turn all
_SHAPES = {"plain": False, "reversed": True}  # each shape's name, and its `reverse_phase`


def export_phase_check(
    molecule: Molecule, out: str | os.PathLike[str], *, force: bool = False
) -> dict[str, Any]:
    """Write two shapes for each channel, of which a console's phase sign lets only one excite.

    If the `plain` shape gives the signal, export pulses as they are. If `reversed` does, export
    them with `reverse_phase`.

    Parameters
    ----------
    molecule
        The sample that you will use.
    out
        The folder for the shapes, and for `phase-check.json`.
    force
        Replace files that exist.

    Returns
    -------
    dict
        What `phase-check.json` holds, and its `path`. For each channel, that is the spin to watch,
        the transmitter's offset, and the pulse's length and power.

    Raises
    ------
    InputError
        If a file exists and `force` is false.

    Notes
    -----
    Each shape is a weak, flat 90 degree pulse of at most 1 ms, whose phase makes five turns. That
    moves its frequency 5 kHz or more off the transmitter's: up for one sign, and down for the
    other. The transmitter is set that far below the channel's lowest spin, so the wrong sign moves
    away from every line.

    Examples
    --------
    >>> found = export_phase_check(nmr.load_molecule("chloroform"), "check")
    >>> [channel["spin"] for channel in found["channels"]]
    ['C', 'H']
    """
    files = [f"{shape}.{nucleus}" for nucleus in molecule.carriers_hz for shape in _SHAPES]
    path = output_paths(out, [_SUMMARY, *files], force)[0]
    ramp = np.exp(2j * np.pi * _CYCLES * (np.arange(_POINTS) + 0.5) / _POINTS)
    channels = [_channel(molecule, nucleus) for nucleus in molecule.carriers_hz]
    for channel in channels:
        title = "Phase check on {nucleus}, {duration_us} us, 100% is {peak_rf_hz:.2f} Hz"
        for shape, reverse in _SHAPES.items():
            text = nmr.bruker_shape(ramp, title.format(**channel), reverse_phase=reverse)
            write_atomically(path.with_name(f"{shape}.{channel['nucleus']}"), text)
    summary = {"molecule": molecule.name, "channels": channels}
    write_atomically(path, json.dumps({"format": 1, **summary}, indent=2))
    return {**summary, "path": str(path)}


def _channel(molecule: Molecule, nucleus: str) -> dict[str, Any]:
    spin = min((s for s in molecule.spins if s.nucleus == nucleus), key=lambda s: s.shift_hz)
    width_hz = np.ptp(nmr.line_frequencies(molecule, molecule.index(spin.name)))
    # Whole tenths of a microsecond a point, so that a console's clock can play them.
    tick_us = _POINTS // 10
    duration_us = min(_LONGEST_US, 1e6 * _MULTIPLET_CYCLES / max(width_hz, 1))
    duration_us = tick_us * max(1, int(duration_us / tick_us))
    return {
        "nucleus": nucleus,
        "spin": spin.name,
        "carrier_hz": spin.shift_hz - 1e6 * _CYCLES / duration_us,
        "duration_us": duration_us,
        "peak_rf_hz": 1e6 / (4 * duration_us),
        "hard_90_us": duration_us,
    }
