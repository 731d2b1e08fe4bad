from dataclasses import replace

import numpy as np
import pytest

from qurious import Circuit, Simulator
from qurious.devices import NMRProcessor, nmr
from qurious.errors import InputError

AMPLITUDES = np.array([-0.2, 0, 0.1j, 0.4, 0, -0.3, 0, 0.05])


def console_folder(folder, molecule, amplitudes):
    """Big-endian integers after a group delay, with their own phase, shift and line width."""
    delay, width, centre = 67.6, 2000.0, 15400.0
    times = (np.arange(4000) - delay) / width
    rates = 2j * np.pi * (nmr.line_frequencies(molecule, 0) + 23.4 - centre) - 4.5
    fid = 3e6 * np.exp(2.2j) * (np.exp(np.outer(times, rates)) @ amplitudes) * (times >= 0)
    points = np.pad(fid, (0, 96)).view(float) + np.random.default_rng(0).normal(0, 3e4, 8192)
    folder.mkdir()
    points.astype(">i4").tofile(folder / "fid")
    values = {"AQ_mod": 3, "BYTORDA": 1, "DTYPA": 0, "TD": 8000, "NS": 4, "NC": -2, "NUC1": "<13C>"}
    values |= {"DIGMOD": 1, "DECIM": 10000, "DSPFVS": 20, "GRPDLY": delay}
    values |= {"SW_h": width, "O1": centre, "BF1": 100.6}
    lines = ["##TITLE= Parameter file", *(f"##${k}= {v}" for k, v in values.items()), "##END="]
    (folder / "acqus").write_text("\n".join(lines))
    return folder


def test_lines_are_the_coherences_and_stand_where_they_should(ethylene):
    circuit = Circuit(4).x(0).x(3).ry(2, 1.0).rz(2, 0.4)
    (spectrum,) = NMRProcessor(random_state=0).spectra(circuit, spin="F2")
    x, y = Simulator().measure(circuit, ["10X1", "10Y1"]).values[0]
    expected = (x + 1j * y) * np.eye(8)[0b101]
    np.testing.assert_allclose(nmr.fit_lines(spectrum, ethylene, "F2"), expected, atol=0.02)
    hz, values = spectrum.transform()
    assert hz[values.real.argmax()] == pytest.approx(
        -42682.97 + (275.56 + 64.74 + 129.08) / 2, abs=0.3
    )


def test_a_neighbour_in_the_window_is_fitted_too():
    spins = [nmr.Spin("A", "1H", 0, 1, 0.2), nmr.Spin("B", "1H", 32, 1, 0.2)]
    molecule = nmr.Molecule("close", spins, [("A", "B", 6)])
    device = NMRProcessor(molecule=molecule, ideal_gates=True, noise=0)
    (spectrum,) = device.spectra(Circuit(2).ry(1, 1.0))
    assert np.abs(spectrum.fid).max() > 0.5
    np.testing.assert_allclose(nmr.fit_lines(spectrum, molecule, "A"), 0, atol=1e-9)


def test_a_folder_keeps_a_spectrum(tmp_path):
    (spectrum,) = NMRProcessor(ideal_gates=True).spectra(Circuit(1).h(0))
    spectrum = replace(spectrum, fid=spectrum.fid[:1001])
    nmr.write_spectrum(tmp_path / "1", spectrum)
    for key, value in vars(nmr.read_spectrum(tmp_path / "1")).items():
        assert value == pytest.approx(getattr(spectrum, key))
    with pytest.raises(InputError, match="already holds"):
        nmr.write_spectrum(tmp_path / "1", spectrum)


def test_a_consoles_folder_is_read_against_its_reference(tmp_path, ethylene):
    spectrum = nmr.read_spectrum(console_folder(tmp_path / "2", ethylene, AMPLITUDES))
    reference = nmr.read_spectrum(console_folder(tmp_path / "1", ethylene, np.eye(8)[0]))
    np.testing.assert_allclose(
        nmr.fit_lines(spectrum, ethylene, "C", reference), AMPLITUDES, atol=0.01
    )
    with pytest.raises(InputError, match="must show one line"):
        nmr.fit_lines(reference, ethylene, "C", spectrum)
    with pytest.raises(InputError, match="must be of 19F"):
        nmr.fit_lines(spectrum, ethylene, "F1")
    with pytest.raises(InputError, match="must cover the lines"):
        nmr.fit_lines(replace(spectrum, centre_hz=0), ethylene, "C")


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("fid", lambda data: data[:1024], "4000 complex points"),
        ("fid", lambda data: data[:1021], "cannot be read"),
        ("acqus", lambda data: data[: data.index(b"13C")], "##END="),
        ("acqus", lambda data: data.replace(b"<13C>", b"<13C"), "cannot be read"),
        ("acqus", lambda data: data.replace(b"SW_h", b"SW"), "no 'SW_h'"),
        ("acqus", lambda data: data.replace(b"NS= 4", b"NS= 0"), "NS and SW_h"),
    ],
)
def test_a_damaged_folder_is_named(tmp_path, ethylene, file, damage, cause):
    path = console_folder(tmp_path / "1", ethylene, AMPLITUDES) / file
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=cause):
        nmr.read_spectrum(path.parent)
    with pytest.raises(InputError, match="numbered folder"):
        nmr.read_spectrum(tmp_path)


def test_a_shape_file():
    lines = nmr.bruker_shape(np.array([200, 100j, -50 - 1e-9j, 1 - 1e-9j]), "a\nb").splitlines()
    header = dict(line[2:].split("= ") for line in lines[:18])
    assert (header["TITLE"], header["DATA TYPE"], header["NPOINTS"]) == (r"a\nb", "Shape Data", "4")
    assert (lines[17], lines[-1]) == ("##XYPOINTS= (XY..XY)", "##END=")
    rows = np.loadtxt(lines[18:-1], delimiter=",")
    assert rows.tolist() == [[100, 0], [50, 90], [25, 180], [0.5, 0]]
    assert "2.700000E+02" in nmr.bruker_shape(np.array([1j]), "", reverse_phase=True)
