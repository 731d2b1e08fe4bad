"""Bruker's files: shapes for the console, and acquisition folders through nmrglue."""

import io
import math
import os
import warnings
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qurious._lazy import import_extra
from qurious.devices.nmr._spectrum import Spectrum
from qurious.errors import InputError, TooLargeError

_MOST_BYTES = 16 << 20  # far more than any one-dimensional experiment holds
_FILTER_POINTS = 80  # a filter's delay is shorter; its points wrap round to the decay's end


def bruker_shape(rf_hz: NDArray, title: str, *, reverse_phase: bool = False) -> str:
    """Return the text of a Bruker shape file for one channel of a pulse.

    Parameters
    ----------
    rf_hz
        The field of each slice, as x + iy. Its largest size becomes the shape's 100%.
    title
        The file's title. The format holds no duration or power, so it is best to give them here.
    reverse_phase
        Negate the phases. They otherwise rise from x towards y, and consoles differ in this.

    Examples
    --------
    >>> bruker_shape(np.array([500, 1000j]), "two slices").splitlines()[-3:]
    ['5.000000E+01, 0.000000E+00', '1.000000E+02, 9.000000E+01', '##END=']
    """
    shape = (rf_hz.conj() if reverse_phase else rf_hz) / (np.abs(rf_hz).max() or 1)
    amplitudes, phases = 100 * np.abs(shape), np.angle(shape, deg=True).round(4) % 360
    now = datetime.now()
    header = {
        "TITLE": ascii(title)[1:-1],
        "JCAMP-DX": "5.00 Bruker JCAMP library",
        "DATA TYPE": "Shape Data",
        "ORIGIN": "qurious",
        "OWNER": "<qurious>",
        "DATE": f"{now:%Y/%m/%d}",
        "TIME": f"{now:%H:%M:%S}",
        "MINX": f"{amplitudes.min():.6E}",
        "MAXX": f"{amplitudes.max():.6E}",
        "MINY": f"{phases.min():.6E}",
        "MAXY": f"{phases.max():.6E}",
        "$SHAPE_EXMODE": "None",
        "$SHAPE_TOTROT": f"{90:.6E}",
        "$SHAPE_BWFAC": f"{0:.6E}",
        "$SHAPE_INTEGFAC": f"{abs(shape.mean()):.6E}",
        "$SHAPE_MODE": "0",
        "NPOINTS": len(shape),
        "XYPOINTS": "(XY..XY)",
    }
    rows = [f"{a:.6E}, {p:.6E}" for a, p in zip(amplitudes, phases, strict=True)]
    return "\n".join([*(f"##{key}= {value}" for key, value in header.items()), *rows, "##END=\n"])


def write_spectrum(folder: str | os.PathLike[str], spectrum: Spectrum, force: bool = False) -> None:
    """Write a spectrum as a Bruker experiment. This needs the `lab` extra.

    Parameters
    ----------
    folder
        Where `fid`, `acqus` and `acqu` go. The points are doubles, with no digital filter.
    spectrum
        What to write.
    force
        Replace a spectrum that is there already.

    Raises
    ------
    InputError
        If the folder holds a spectrum and `force` is false, or it cannot be written.
    """
    bruker, target = import_extra("nmrglue", "lab").bruker, Path(folder).expanduser()
    if not force and any((target / name).exists() for name in ("fid", "acqus", "acqu")):
        raise InputError(f"{os.fspath(folder)!r} already holds a spectrum; force=True replaces it.")
    # nmrglue drops NumPy's scalars, so each number is made a plain one.
    base, centre = float(spectrum.base_mhz), float(spectrum.centre_hz)
    width, carrier = 1 / float(spectrum.dwell_seconds), base + centre / 1e6
    acqus = {
        "_coreheader": ["##TITLE= Parameter file, qurious", "##JCAMPDX= 5.0", "##ORIGIN= qurious"],
        "_comments": [],
        "AQ_mod": 3,
        "BYTORDA": 0,
        "DTYPA": 2,
        "PARMODE": 0,
        "NC": 0,
        "DIGMOD": 0,
        "DECIM": 1,
        "DSPFVS": 20,
        "GRPDLY": 0,
        "NUC1": spectrum.nucleus,
        "BF1": base,
        "O1": centre,
        "SFO1": carrier,
        "SW_h": width,
        "SW": width / carrier,
        "TD": 2 * len(spectrum.fid),
        "NS": int(spectrum.scans),
    }
    # A console sums its scans, and fills its last block of 1,024 bytes.
    fid = np.pad(spectrum.scans * np.asarray(spectrum.fid, complex), (0, -len(spectrum.fid) % 64))
    try:
        bruker.write(str(target), {"acqus": acqus}, fid, overwrite=True, write_prog=False)
    except OSError as error:
        raise InputError(f"{os.fspath(folder)!r} cannot be written: {error.strerror}.") from error


class _Ending(io.StringIO):
    """Text that fails at its end, where nmrglue would wait for ever for the rest of a value."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        if not (line := super().readline(size)):
            raise ValueError("acqus stops inside a value, or before its ##END= line")
        return line


def read_spectrum(folder: str | os.PathLike[str]) -> Spectrum:
    """Read a one-dimensional Bruker experiment. This needs the `lab` extra.

    Parameters
    ----------
    folder
        The numbered folder that holds `fid` and `acqus`. The points may be integers or doubles.

    Returns
    -------
    Spectrum
        The mean over its scans, with any digital filter removed.

    Raises
    ------
    InputError
        If a file is missing or damaged, or is over 16 MiB.
    """
    bruker, source = import_extra("nmrglue", "lab").bruker, Path(folder).expanduser()
    name = repr(os.fspath(folder))
    if not ((source / "fid").is_file() and (source / "acqus").is_file()):
        raise InputError(
            f"{name} must be a one-dimensional Bruker experiment, with the files fid and acqus. "
            "That is the numbered folder inside a data set."
        )
    if max((source / part).stat().st_size for part in ("fid", "acqus")) > _MOST_BYTES:
        raise TooLargeError(f"{name} must have files of {_MOST_BYTES >> 20} MiB at most.")
    try:
        with warnings.catch_warnings(action="ignore"):
            text = _Ending((source / "acqus").read_text("latin-1"))
            acqus = bruker.parse_jcamp_file(text, {"_coreheader": [], "_comments": []})
            form = {"big": acqus["BYTORDA"] == 1, "isfloat": acqus.get("DTYPA") == 2}
            _, fid = bruker.read_binary(str(source / "fid"), shape=(-1,), cplex=True, **form)
        n_points, scans, width = acqus["TD"] // 2, int(acqus["NS"]), float(acqus["SW_h"])
        if acqus["AQ_mod"] not in (1, 3) or not 16 <= n_points <= len(fid):
            raise ValueError(f"fid does not hold the {n_points} complex points that acqus lists")
        if not (np.isfinite(fid).all() and scans > 0 and 0 < width < math.inf):
            raise ValueError("its points must be finite, and NS and SW_h above 0")
        fid = fid[:n_points] * 2.0 ** acqus.get("NC", 0) / scans
        if acqus.get("DIGMOD", 1):
            # On a decay, nmrglue gives a fractional delay a jump in phase at the carrier.
            peaks = np.fft.fftshift(np.fft.fft(fid))
            peaks = bruker.remove_digital_filter({"acqus": acqus}, peaks, False, post_proc=True)
            fid = np.fft.ifft(np.fft.ifftshift(peaks))[: -min(_FILTER_POINTS, n_points // 2)]
        return Spectrum(
            fid, 1 / width, float(acqus["O1"]), acqus["NUC1"], float(acqus["BF1"]), scans
        )
    except KeyError as error:
        raise InputError(f"{name} cannot be read: its acqus has no {error}.") from error
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be read as a Bruker experiment: {error}.") from error
