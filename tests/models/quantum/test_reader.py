import numpy as np
import pytest
from quantum_data import expectations, ising, random_vectors, shadows_of, snapshots, spelt

from qurious import Circuit, PauliReader, Shadows, Simulator, States
from qurious.data import ground_states
from qurious.errors import InputError
from qurious.models.kernel import quantum_kernel

VECTORS, FIELDS, PHASES = ising(100)


def truth(reader, vectors):
    """Each column's first string, which stands for the others where the symmetry is exact."""
    return expectations(vectors, [spelt(name, reader.n_qubits_) for name in reader.names_])


def circuits(n_qubits, angles):
    """Circuits of two shapes, with no symmetry."""
    made = []
    for row, angle in enumerate(angles):
        circuit = Circuit(n_qubits).h(0) if row % 2 else Circuit(n_qubits)
        for q in 0, 1, 2:
            circuit = circuit.ry(q, angle * (q + 1)).rx(q, 0.4).cx(q, q + 1)
        made.append(circuit)
    return made


@pytest.mark.parametrize("kind", ["vectors", "density matrices", "circuits"])
@pytest.mark.parametrize("shots", [None, 100_000])
def test_every_kind_of_state_gives_its_expectation_values(kind, shots):
    made = circuits(4, np.linspace(0, 1, 4))
    vectors = np.array([Simulator().states(circuit)[0] for circuit in made])
    mixed = 0.8 * vectors[:, :, None] * vectors[:, None].conj() + 0.2 * np.eye(16) / 16
    states = States({"vectors": vectors, "density matrices": mixed, "circuits": made}[kind])
    reader = PauliReader(symmetry=None, copies=shots, device=Simulator(shots=shots), random_state=0)
    values = reader.fit_transform(states)
    expected = truth(reader, vectors) * (0.8 if kind == "density matrices" else 1)
    assert len(reader.names_) > 50
    assert np.sqrt(np.mean((values - expected) ** 2)) < (0.03 if shots else 1e-7)


def test_circuits_too_wide_for_a_vector():
    angles, reader = [0.2, 0.5, 0.9], PauliReader(symmetry=None)
    values = reader.fit_transform(States(circuits(18, angles)))
    narrow = [Simulator().states(circuit)[0] for circuit in circuits(4, angles)]
    strings = [spelt(name, 18) for name in reader.names_]
    assert all(set(string[4:]) <= set("IZ") for string in strings)  # the other qubits are in |0>
    np.testing.assert_allclose(values, expectations(narrow, [s[:4] for s in strings]), atol=1e-7)


def test_translation_is_found_and_the_noise_falls():
    reader, (bases, bits) = PauliReader(), snapshots(VECTORS, 60)
    values = reader.fit_transform(Shadows(bases, bits))
    assert all("mean of" in name for name in reader.names_[:8])
    column = reader.names_.index("Z0 Z1 (mean of 6)")
    exact = truth(reader, VECTORS)[:, column]
    signs = (1 - 2 * bits) * (bases == 2)
    usual = 9 * (signs * np.roll(signs, 1, axis=2)).mean(axis=(1, 2))  # averaged along the ring too
    assert np.std(values[:, column] - exact) < np.std(usual - exact) / 1.5


def test_disorder_keeps_its_bonds_and_rotation_is_found():
    bonds = [{("I" * q + a + a).ljust(6, "I"): 1.0 for a in "XYZ"} for q in range(5)]
    vectors = ground_states(bonds, np.random.default_rng(0).uniform(0.1, 2, (60, 5)))
    reader = PauliReader()
    values = reader.fit_transform(shadows_of(vectors, 300))
    for q in range(5):
        column = reader.names_.index(name := f"X{q} X{q + 1} (mean of 3)")
        assert reader.members()[name] == [f"{a}{q} {a}{q + 1}" for a in "XYZ"]
        assert np.std(values[:, column] - truth(reader, vectors)[:, column]) < 0.1
    assert "X0 X1" not in reader.names_


def test_a_symmetry_or_an_observable_can_be_given():
    vectors = random_vectors(10, 4)
    reader = PauliReader(symmetry=[[3, 2, 1, 0]], observables=["XYYX"])
    values = reader.fit_transform(States(vectors))
    column = {name: values[:, i] for i, name in enumerate(reader.names_)}
    mirrored = expectations(vectors, ["XZII", "IIZX"]).mean(axis=1)
    np.testing.assert_allclose(column["X0 Z1 (mean of 2)"], mirrored, atol=1e-7)
    np.testing.assert_allclose(column["X0 Y1 Y2 X3"], expectations(vectors, ["XYYX"])[:, 0])


def test_a_state_with_few_snapshots_is_drawn_towards_the_others():
    reader = PauliReader().fit(States(VECTORS))
    bases, bits = snapshots(VECTORS[[FIELDS.argmin()] * 2], 3000)
    few, many = reader.transform(Shadows([bases[0, :1], bases[1]], [bits[0, :1], bits[1]]))
    exact, mean = truth(reader, VECTORS[[FIELDS.argmin()]])[0], truth(reader, VECTORS).mean(axis=0)
    assert abs(many - exact).max() < 0.05
    assert abs(few - mean).max() < abs(many - mean).max()


def test_more_rows_than_are_fitted_keep_their_order():
    angles = np.linspace(0, 1.5, 700)
    reader = PauliReader()
    values = reader.fit_transform(States(np.c_[np.cos(angles), np.sin(angles)]))
    np.testing.assert_allclose(values[:, reader.names_.index("Z0")], np.cos(2 * angles), atol=1e-8)


def test_the_shadow_kernel_follows_its_double_sum_over_snapshots():
    vectors = VECTORS[np.argsort(FIELDS)[::20]]
    bases, bits = snapshots(vectors, 3000)
    codes = np.eye(3)[bases] * (1 - 2 * bits)[..., None]
    first, second = codes.reshape(5, 2, 1500, -1).swapaxes(0, 1).astype(np.float32)
    # tr(a b) is 1/2 + 9/2 times the product of the Bloch vectors. No snapshot meets itself.
    inner = np.array([[np.exp(0.5 + 0.75 * a @ b.T).mean() for b in second] for a in first])
    expected = np.add.outer(*[inner.diagonal()] * 2) - inner - inner.T
    found = -np.log(quantum_kernel(States(vectors), "shadow")(States(vectors)))
    np.testing.assert_allclose(found / found.max(), expected / expected.max(), atol=0.07)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"symmetry": "mirror"}, "symmetry"),
        ({"symmetry": [1, 0, 2, 3, 4, 5]}, "list of permutations"),
        ({"observables": ["XX"]}, "each of the 6 qubits"),
        ({"copies": 0}, "copies"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        PauliReader(**options).fit(States(VECTORS))


@pytest.mark.parametrize("n_read", [5, 6])
def test_snapshots_of_amplitudes_give_their_values_and_are_charged(n_read):
    vectors = np.array([Simulator().states(each)[0] for each in circuits(6, [0.3, 0.8, 1.3])])
    device, rng = Simulator(shots=10), np.random.default_rng(0)
    bases = np.c_[rng.integers(3, size=(9, 4)), np.full((9, n_read - 4), 2)]
    bits = device.capabilities.snapshots(vectors, bases, 20_000, rng)
    for read in [0], [1, 2], [0, 1, 2, 3], [3, n_read - 1]:
        strings = ["".join("XYZ"[b[q]] if q in read else "I" for q in range(6)) for b in bases]
        means = (1.0 - 2 * bits[..., read]).prod(axis=3).mean(axis=2)
        np.testing.assert_allclose(means, expectations(vectors, strings), atol=0.03)
    assert (device.cost.circuits, device.cost.shots) == (27, 27 * 20_000)
