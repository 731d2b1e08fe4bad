from itertools import product

import numpy as np
import pytest

from qurious.devices import NMRProcessor
from qurious.devices.nmr import (
    Molecule,
    Spin,
    line_frequencies,
    load_molecule,
    pseudo_pure_fidelity,
    pseudo_pure_state,
)
from qurious.devices.nmr._preparation import gradient
from qurious.errors import InputError, TooLargeError
from qurious.workflows import make_device

FILE = """
[[spins]]
name = "A"
nucleus = "1H"
shift_hz = 400
t1_seconds = 3
t2_seconds = 1

[[spins]]
name = "B"
nucleus = "1H"
shift_hz = 1400
t1_seconds = 3
t2_seconds = 2

[couplings_hz]
A-B = 7.2
"""


def test_a_file_gives_a_molecule_and_a_device(tmp_path):
    (path := tmp_path / "pair.toml").write_bytes(FILE.replace("\n", "\r\n").encode("utf-8-sig"))
    molecule = load_molecule(path)
    assert (molecule.name, molecule.carriers_hz) == ("pair", {"1H": 900})
    assert molecule.offsets_hz.tolist() == [-500, 500]
    assert molecule.couplings.tolist() == [[0, 7.2], [7.2, 0]]
    device = make_device(str(path), shots=3)
    assert (type(device), device.molecule, device.shots) == (NMRProcessor, molecule, 3)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("shift_hz = 400", "shift = 400", "Did you mean 'shift_hz'"),
        ("shift_hz = 400", "", "Spin 1 must also have shift_hz"),
        ("shift_hz = 400", 'shift_hz = "400"', "shift_hz of A must be a number"),
        ("shift_hz = 400", "shift_hz = nan", "shift_hz of A must be a number"),
        ("shift_hz = 400", "shift_hz = 1390", "weakly coupled"),
        ('"1H"', '"2H"', "The nucleus of A"),
        ("t2_seconds = 2", "t2_seconds = 7", "twice T1"),
        ('name = "B"', 'name = "A"', "a name of its own"),
        ('name = "B"', 'name = "../B"', "must be a letter"),
        ("A-B", "A-C", "A spin of pair"),
        ("A-B = 7.2", "A-B = 7.2\nB-A = 7.2", "given once"),
        ("A-B", "AB", "C-F1 = "),
        ("[couplings_hz]", "[couplings]", "Did you mean 'couplings_hz'"),
        (FILE, "spins = 2", "table for each spin"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, cause):
    (path := tmp_path / "pair.toml").write_text(FILE.replace(old, new))
    with pytest.raises(InputError, match=f"pair.toml.*{cause}"):
        load_molecule(path)


def test_limits_and_names():
    with pytest.raises(TooLargeError, match="1 to 5 spins"):
        Molecule("six", [Spin(f"H{j}", "1H", 500 * j, 1, 1) for j in range(6)])
    with pytest.raises(InputError, match="Did you mean 'chloroform'"):
        load_molecule("cloroform")


def test_the_carbon_has_eight_lines(ethylene):
    expected = np.array(list(product([1, -1], repeat=3))) @ [-297.71, -275.56, 39.17] / 2
    np.testing.assert_allclose(line_frequencies(ethylene, 0), 15479.88 + expected)
    assert ethylene.channels.tolist() == [0, 1, 1, 1]


def test_a_gradient_spares_zero_quantum_coherence(ethylene):
    left = gradient(ethylene, np.ones((16, 16)))
    assert (left[0b0100, 0b0010], left[0b1000, 0b0100], left[0, 1]) == (1, 0, 0)


@pytest.mark.parametrize("name", ["ethylene", "chloroform", "chain"])
def test_the_pseudo_pure_state(request, name):
    molecule = request.getfixturevalue(name)
    d = 2**molecule.n_spins
    state = pseudo_pure_state(molecule, rf_scale=0.95) + np.eye(d) / d
    np.testing.assert_allclose(state, np.diag(np.eye(d)[0]), atol=0.01)
    assert pseudo_pure_fidelity(molecule, [0.3]) < 0.99 < pseudo_pure_fidelity(molecule)
