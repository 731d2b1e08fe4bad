"""Pulses for a console: a Bruker shape file for each channel, and their lengths and powers."""

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qurious.circuits import Circuit
from qurious.devices import nmr
from qurious.devices.nmr import Molecule, Pulse
from qurious.errors import InputError, check_choice
from qurious.store import write_atomically
from qurious.workflows._output import output_paths
from qurious.workflows.nmr._gates import GATES

Folder = str | os.PathLike[str]
_SUMMARY = "pulses.json"


def export_gate(
    molecule: Molecule,
    gate: str,
    spins: Sequence[str],
    out: Folder,
    *,
    degrees: float | None = None,
    reverse_phase: bool = False,
    force: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Design the pulse for a gate, and write a Bruker shape file for each channel.

    Parameters
    ----------
    molecule
        The sample.
    gate
        A name in `GATES`, such as "cx" or "ry".
    spins
        The names of the gate's spins, controls first.
    out
        The folder for the shapes, and for `pulses.json` with their duration and power.
    degrees
        The angle of a rotation.
    reverse_phase
        Negate the phases, if the experiment of `export_phase_check` says so.
    force
        Replace files that exist.
    **options
        Arguments of `qurious.devices.nmr.design_pulse`.

    Returns
    -------
    dict
        What `pulses.json` holds, and its `path`. The pulse may fall short, so check its fidelity.

    Raises
    ------
    InputError
        If the spins or the angle do not suit the gate, or a file exists and `force` is false.
    """
    check_choice("gate", gate, GATES)
    n_spins, angled = GATES[gate]
    if len(spins) != n_spins or len(set(spins)) != n_spins:
        raise InputError(
            f"{gate} needs {n_spins} of the spins {', '.join(molecule.names)}, each once, "
            f"but it was given {', '.join(spins) or 'none'}."
        )
    if angled != (degrees is not None):
        raise InputError(f"{gate} {'needs' if angled else 'takes no'} --degrees.")
    angle = [] if degrees is None else [math.radians(degrees)]
    circuit = getattr(Circuit(molecule.n_spins), gate)(*map(molecule.index, spins), *angle)
    name = " ".join([gate if degrees is None else f"{gate}{degrees:g}", *spins])
    folder = _checked_folder(molecule, [name], out, force)
    pulse = nmr.design_pulse(molecule, circuit, **options)
    return _write(molecule, {name: pulse}, folder, reverse_phase)


def export_library(
    molecule: Molecule,
    out: Folder,
    *,
    redesign: bool = False,
    cache: Path | None = None,
    reverse_phase: bool = False,
    force: bool = False,
    on_step: Callable[[str, float], None] = lambda name, error: None,
) -> dict[str, Any]:
    """Write every pulse that the twin plays on a molecule, first designing any that are missing.

    `redesign` and `on_step` are as in `qurious.devices.nmr.pulse_library`, and `cache` is its
    `folder`. The other arguments and the result are those of `export_gate`.
    """
    folder = _checked_folder(molecule, nmr.library_names(molecule), out, force)
    pulses = nmr.pulse_library(molecule, redesign=redesign, folder=cache, on_step=on_step)
    return _write(molecule, pulses, folder, reverse_phase)


def _shape_name(name: str, nucleus: str) -> str:
    return f"{name.replace(' ', '_')}.{nucleus}"


def _checked_folder(molecule: Molecule, names: Iterable[str], out: Folder, force: bool) -> Path:
    shapes = [_shape_name(name, nucleus) for name in names for nucleus in molecule.carriers_hz]
    return output_paths(out, [_SUMMARY, *shapes], force)[0].parent


def _write(
    molecule: Molecule, pulses: Mapping[str, Pulse], out: Path, reverse_phase: bool
) -> dict[str, Any]:
    entries = []
    for name, pulse in pulses.items():
        channels = []
        for rf, (nucleus, carrier) in zip(pulse.rf_hz.T, molecule.carriers_hz.items(), strict=True):
            file, peak = _shape_name(name, nucleus), float(np.abs(rf).max())
            title = f"{name} on {nucleus}, {1e6 * pulse.seconds:.1f} us, 100% is {peak:.2f} Hz"
            text = nmr.bruker_shape(rf, title, reverse_phase=reverse_phase)
            write_atomically(out / file, text)
            power = {"peak_rf_hz": peak, "hard_90_us": 1e6 / (4 * peak)}
            channels.append({"nucleus": nucleus, "file": file, "carrier_hz": carrier, **power})
        shifts = zip(molecule.names, np.degrees(pulse.frame_shifts).tolist(), strict=True)
        entries.append(
            {
                "name": name,
                "fidelity": pulse.fidelity,
                "duration_us": round(1e6 * pulse.seconds, 6),
                "n_slices": len(pulse.rf_hz),
                "channels": channels,
                "frame_shifts_deg": dict(shifts),
            }
        )
    summary = {"molecule": molecule.name, "reverse_phase": reverse_phase, "pulses": entries}
    write_atomically(out / _SUMMARY, json.dumps({"format": 1, **summary}, indent=2))
    return {**summary, "path": str(out / _SUMMARY)}
