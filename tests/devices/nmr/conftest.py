import pytest

from qurious.devices.nmr import Molecule, Spin, load_molecule


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty pulse cache, in place of the user's."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "qurious" / "pulses"


@pytest.fixture(scope="session")
def ethylene():
    return load_molecule()


@pytest.fixture(scope="session")
def chloroform():
    return load_molecule("chloroform")


@pytest.fixture(scope="session")
def chain():
    """Five spins coupled only to their neighbours, so cz needs detours and lines overlap."""
    nuclei = ["1H", "13C", "13C", "15N", "1H"]
    spins = [Spin(f"S{j}", nucleus, 900.0 * j, 4, 0.8) for j, nucleus in enumerate(nuclei)]
    couplings = [("S0", "S1", 140), ("S1", "S2", 55), ("S2", "S3", -55), ("S3", "S4", -92)]
    return Molecule("chain", spins, couplings)
