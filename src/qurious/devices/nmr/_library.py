"""Each molecule's fixed pulses: shipped, or designed on first use and cached by content."""

import hashlib
import json
import logging
import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from qurious._atomic import write_atomically
from qurious.circuits import Circuit
from qurious.devices.nmr._molecule import Molecule
from qurious.devices.nmr._program import Spins, library_spins
from qurious.devices.nmr._pulse import Pulse, design_pulse
from qurious.errors import DeviceError, InputError

_SHIPPED = Path(__file__).parent / "pulses"
#: The fidelity that library pulses aim for, so that a block of twenty loses under 0.005.
LIBRARY_FIDELITY = 1 - 5e-5
_LEAST_FIDELITY = 0.995  # a few pulses worse than this would spoil any circuit
_FORMAT = 1


def library_gate(molecule: Molecule, spins: Spins) -> Circuit:
    """rx(pi / 2) on one spin, or cz on two."""
    empty = Circuit(molecule.n_spins)
    return empty.rx(spins[0], math.pi / 2) if len(spins) == 1 else empty.cz(*spins)


def library_name(molecule: Molecule, spins: Spins) -> str:
    return " ".join(["x90" if len(spins) == 1 else "cz", *(molecule.names[j] for j in spins)])


def library_names(molecule: Molecule) -> list[str]:
    """Return the names of all the pulses that circuits on this molecule can need."""
    return [library_name(molecule, spins) for spins in library_spins(molecule)]


@lru_cache(maxsize=256)
def library_pulse(molecule: Molecule, spins: Spins) -> Pulse:
    """The pulse for rx(pi / 2) on one spin or cz on two, given by their places in the molecule."""
    if found := _find(molecule, spins):
        return found
    logging.getLogger("qurious").warning(
        "Designing the pulse %s for %a. This happens once, and may take minutes.",
        library_name(molecule, spins),
        molecule.name,
    )
    pulse = _design(molecule, spins, lambda error: None)
    with suppress(InputError):  # without a cache, the next process designs it again
        _keep(pulse, _cache_folder() / _file_name(molecule, spins))
    return pulse


def pulse_library(
    molecule: Molecule,
    *,
    redesign: bool = False,
    folder: Path | None = None,
    on_step: Callable[[str, float], None] = lambda name, error: None,
) -> dict[str, Pulse]:
    """Return all the pulses that circuits on a molecule can need, designing any that are missing.

    The library has a 90 degree pulse on each spin, and cz on each pair. A pair with little or no
    coupling goes through a third spin instead. The built-in molecules' pulses are shipped.

    Parameters
    ----------
    molecule
        The sample.
    redesign
        Design every pulse afresh, which takes minutes for four spins.
    folder
        Where new pulses are kept, in place of `qurious/pulses` in the user's cache folder.
    on_step
        Called with a pulse's name and its error, at each step of its design.

    Returns
    -------
    dict
        Each `Pulse`, by a name such as "x90 C" or "cz C F1".

    Raises
    ------
    DeviceError
        If a pulse cannot reach a fidelity of 0.995.

    Notes
    -----
    A pulse is cached under a hash of its gate, the offsets, the couplings, the channels and the
    limit on the field. So a change of T1, T2 or a name designs nothing. To remake the shipped
    pulses, run this in a clone for each built-in molecule::

        qurious pulse library --redesign --cache src/qurious/devices/nmr/pulses --molecule NAME
    """
    pulses = {}
    for spins in library_spins(molecule):
        name = library_name(molecule, spins)
        if redesign or not (pulse := _find(molecule, spins)):
            pulse = _design(molecule, spins, partial(on_step, name))
            _keep(pulse, (folder or _cache_folder()) / _file_name(molecule, spins))
        pulses[name] = pulse
    return pulses


def _cache_folder() -> Path:
    return user_cache_path("qurious") / "pulses"


def _file_name(molecule: Molecule, spins: Spins) -> str:
    """A hash of all that shapes the pulse. Names and relaxation times do not."""
    numbers = [molecule.channels, molecule.offsets_hz, molecule.couplings, molecule.max_rf_hz]
    content = [_FORMAT, spins, *((np.round(np.asarray(x, float), 6) + 0).tolist() for x in numbers)]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:20] + ".npz"


def _find(molecule: Molecule, spins: Spins) -> Pulse | None:
    """The cached pulse, or else the shipped one. A damaged file counts as none."""
    for folder in (_cache_folder(), _SHIPPED):
        with (
            suppress(OSError, ValueError, KeyError, EOFError, BadZipFile),
            (folder / _file_name(molecule, spins)).open("rb") as file,
            np.load(file) as saved,
        ):
            width, fidelity = float(saved["slice_seconds"]), float(saved["fidelity"])
            return Pulse(saved["rf_hz"], width, saved["frame_shifts"], fidelity)
    return None


def _design(molecule: Molecule, spins: Spins, on_step: Callable[[float], None]) -> Pulse:
    gate = library_gate(molecule, spins)
    pulse = design_pulse(
        molecule, gate, fidelity=LIBRARY_FIDELITY, free_frames=True, on_step=on_step
    )
    if pulse.fidelity < _LEAST_FIDELITY:
        raise DeviceError(
            f"The best pulse for {library_name(molecule, spins)} in {molecule.name} has a fidelity "
            f"of {pulse.fidelity:.4f}, short of {_LEAST_FIDELITY}. Raise max_rf_hz, or use ideal "
            "gates: NMRProcessor(ideal_gates=True)."
        )
    return pulse


def _keep(pulse: Pulse, path: Path) -> None:
    np.savez(content := BytesIO(), **vars(pulse))
    write_atomically(path, content.getvalue())
