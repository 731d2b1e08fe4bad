from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import expm

from qurious import Circuit, Simulator, feature
from qurious.devices import NMRProcessor, nmr
from qurious.devices.nmr import _library
from qurious.devices.nmr._grape import Problem
from qurious.devices.nmr._program import library_spins
from qurious.devices.nmr._propagation import FINE, SplitStep, dense_propagator, gate_fidelity
from qurious.devices.nmr._relaxation import pulse_channel
from qurious.errors import InputError, TooLargeError

ONE, X, Y, Z = np.eye(2), np.eye(2)[::-1], np.array([[0, -1j], [1j, 0]]), np.diag([1, -1])


def two_spin_hamiltonian(carbon, proton):
    """Chloroform's, written out."""
    radio = np.kron(carbon.real * X + carbon.imag * Y, ONE)
    radio += np.kron(ONE, proton.real * X + proton.imag * Y)
    return np.pi * radio + np.pi / 2 * 215 * np.kron(Z, Z)


@pytest.mark.parametrize("name", ["chloroform", "ethylene", "chain"])
def test_the_gradient_is_exact(request, name):
    molecule, rng = request.getfixturevalue(name), np.random.default_rng(0)
    target = np.eye(2**molecule.n_spins)
    problem = Problem(molecule, target, 20, 5e-6, 15e3, [0.9, 1.1], free_frames=True)
    step = SplitStep(molecule, 5e-6, substeps=2)
    at, direction = rng.normal(0, 0.3, (2, len(problem.start(1, rng))))
    ahead, behind = (problem.error(at + h * direction, step)[0] for h in (1e-6, -1e-6))
    slope = problem.error(at, step)[1] @ direction
    assert slope == pytest.approx((ahead - behind) / 2e-6, rel=1e-6)


@pytest.mark.parametrize("name", ["chloroform", "ethylene"])
def test_every_shipped_pulse_holds_under_expm(request, name, cache):
    molecule = request.getfixturevalue(name)
    for spins in library_spins(molecule):
        pulse, gate = _library._find(molecule, spins), _library.library_gate(molecule, spins)
        assert np.abs(pulse.rf_hz).max() <= molecule.max_rf_hz
        # The middle scale was not designed for.
        assert nmr.pulse_fidelities(molecule, pulse, gate, [0.95, 1.025]).min() > 0.9998
        split = SplitStep(molecule, pulse.slice_seconds, FINE).propagator(pulse.rf_hz)
        dense = dense_propagator(molecule, pulse.rf_hz, pulse.slice_seconds)
        assert 1 - gate_fidelity(dense, split) < 1e-6


def test_a_designed_gate_is_that_gate(chloroform):
    pulse = nmr.design_pulse(chloroform, Circuit(2).cx(1, 0))
    assert np.abs(pulse.rf_hz).max() <= chloroform.max_rf_hz
    fidelities = []
    for scale in (0.95, 1, 1.05):
        actual = np.eye(4)
        for fields in scale * pulse.rf_hz:
            actual = expm(-1j * pulse.slice_seconds * two_spin_hamiltonian(*fields)) @ actual
        fidelities.append((abs(np.trace(actual[[0, 3, 2, 1]])) ** 2 + 4) / 20)
    assert 0.999 <= pulse.fidelity == pytest.approx(np.mean(fidelities), abs=1e-10)


def test_too_short_a_pulse_says_how_far_it_got(chloroform):
    pulse = nmr.design_pulse(chloroform, Circuit(2).cz(0, 1), seconds=3e-4, max_iter=30)
    assert pulse.fidelity < 0.8


@pytest.mark.parametrize(
    ("gate", "options", "error"),
    [
        (Circuit(3).h(2), {}, InputError),
        (Circuit(1).rx(0, feature(0)), {}, InputError),
        (np.ones((4, 4)), {}, InputError),
        (Circuit(1).h(0), {"fidelity": 99.5}, InputError),
        (Circuit(1).h(0), {"rf_scales": []}, InputError),
        (Circuit(1).h(0), {"seconds": 1, "slice_seconds": 1e-6}, TooLargeError),
    ],
)
def test_bad_requests(chloroform, gate, options, error):
    with pytest.raises(error):
        nmr.design_pulse(chloroform, gate, **options)


def test_relaxation_follows_the_master_equation(chloroform):
    first, second = chloroform.spins
    spins = replace(first, t1_seconds=0.1, t2_seconds=0.02), replace(second, t2_seconds=0.05)
    molecule, pulse = replace(chloroform, spins=spins), nmr.pulse_library(chloroform)["cz C H"]
    decay = 0
    for spin, place in zip(
        spins, (lambda a: np.kron(a, ONE), lambda a: np.kron(ONE, a)), strict=True
    ):
        flip, dephase = 0.5 / spin.t1_seconds, 0.5 / spin.t2_seconds - 0.25 / spin.t1_seconds
        for rate, jump in ((flip, np.triu(X)), (flip, np.tril(X)), (dephase, Z)):
            a = place(jump)
            decay += rate * (np.kron(a, a) - np.kron(a.T @ a, np.eye(4)) / 2)
            decay -= rate * np.kron(np.eye(4), a.T @ a) / 2
    start = np.outer(state := np.array([1, 2j, -1, 1 + 1j]) / 8**0.5, state.conj()).ravel()
    end = start
    for fields in pulse.rf_hz:
        h = two_spin_hamiltonian(*fields)
        generator = decay - 1j * (np.kron(h, np.eye(4)) - np.kron(np.eye(4), h.T))
        end = expm(pulse.slice_seconds * generator) @ end
    assert np.vdot(end, end).real < 0.9
    ours = pulse_channel(molecule, pulse, 1.0) @ (start.real + start.imag)
    np.testing.assert_allclose(ours, end.real + end.imag, atol=1e-3)


def test_a_new_molecule_designs_each_pulse_once(chloroform, cache, caplog):
    molecule = replace(chloroform, couplings_hz=[("C", "H", -180)])
    circuit = Circuit(2).ry(0, feature(0)).cx(0, 1)
    value = NMRProcessor(molecule=molecule, noise=0).expectation(circuit, "XX", [[1.0]])
    assert value == pytest.approx(np.sin(1), abs=0.03)
    assert [file.suffix for file in cache.iterdir()] == [".npz"] * 3

    renamed = replace(molecule.with_t2(0.3), name="another")
    NMRProcessor(molecule=renamed).expectation(circuit, "XX", [[2.0]])
    assert caplog.text.count("Designing the pulse") == 3

    damaged = next(cache.iterdir())
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:100])
    assert min(pulse.fidelity for pulse in nmr.pulse_library(molecule).values()) > 0.9999
    assert len(damaged.read_bytes()) == len(whole)


def test_virtual_rotations_work_on_a_shared_channel(ethylene):
    """The sequence is played as one waveform, by dense exponentials."""
    circuit = Circuit(4).ry(1, feature(0)).rx(2, 0.8).rz(3, 1.1).h(3).cx(2, 3).p(1, 2).h(1)
    sequence, played = nmr.pulse_sequence(ethylene, circuit, [0.6]), np.eye(16)[0]
    for pulse, phase in zip(sequence.pulses, sequence.phases, strict=True):
        rf = np.exp(1j * phase) * pulse.rf_hz
        played = dense_propagator(ethylene, rf, pulse.slice_seconds) @ played
    received = played * np.exp(0.5j * ethylene.signs @ sequence.frames)
    assert abs(np.vdot(Simulator().states(circuit, [[0.6]])[0], received)) ** 2 > 0.998
