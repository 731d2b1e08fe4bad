"""Families of ground states with their phases, and random snapshots of them."""

import numpy as np

from qurious import Circuit, Shadows, States
from qurious.data import annni_chain, cluster_chain, ground_states

N = 10
# For each axis, the bras of its eigenvalues +1 and -1.
_BRAS = (
    np.array([[[1, 1], [1, -1]], [[1, -1j], [1, 1j]], np.eye(2) * 2**0.5], np.complex64) / 2**0.5
)


def _on(letters, qubits, n=N):
    return "".join(dict(zip(qubits, letters, strict=True)).get(q, "I") for q in range(n))


def _sum(letters, places, n=N):
    return {_on(word, place, n): 1.0 for word in letters.split() for place in places}


SITES, BONDS = [(q,) for q in range(N)], [(q, q + 1) for q in range(N - 1)]


def ising(size, rng):
    """The open chain in a transverse field, which orders below h = 1."""
    h = rng.uniform(0, 2, size)
    return ground_states([_sum("ZZ", BONDS), _sum("X", SITES)], -np.c_[np.ones(size), h]), h < 1


def random_ising(size, rng):
    """Every bond and field is random. It orders where the bonds have the larger geometric mean."""
    bonds = rng.uniform(0.3, 1.7, (size, N - 1))
    fields = rng.uniform(0.3, 1.7, (size, N)) * rng.uniform(0.1, 2, (size, 1))
    terms = [_sum("ZZ", [bond]) for bond in BONDS] + [_sum("X", [site]) for site in SITES]
    is_ordered = np.log(bonds).mean(axis=1) > np.log(fields).mean(axis=1)
    return ground_states(terms, -np.c_[bonds, fields]), is_ordered


def square_ising(size, rng):
    """A torus of 3 x 3 in a transverse field. A large one orders below h = 3.04."""
    bonds = [(q, other) for q in range(9) for other in ((q + 3) % 9, q // 3 * 3 + (q + 1) % 3)]
    terms, h = [_sum("ZZ", bonds, 9), _sum("X", SITES[:9], 9)], rng.uniform(0, 6, size)
    return ground_states(terms, -np.c_[np.ones(size), h]), h < 3.04


def dimers(size, rng):
    """The open XXZ chain with alternating bonds, which is topological if the inner ones win."""
    ratio, anisotropy = rng.uniform(0, 2, size), rng.uniform(0, 1, size)
    terms = [_sum(letters, BONDS[k::2]) for k in (0, 1) for letters in ("XX YY", "ZZ")]
    couplings = np.c_[np.ones(size), anisotropy, ratio, ratio * anisotropy]
    return ground_states(terms, couplings), ratio > 1


def xxz(size, rng):
    """The XXZ ring, which is critical below an anisotropy of 1 and antiferromagnetic above."""
    ring, anisotropy = [*BONDS, (N - 1, 0)], rng.uniform(-0.9, 3, size)
    terms = [_sum("XX YY", ring), _sum("ZZ", ring)]
    return ground_states(terms, np.c_[np.ones(size), anisotropy]), anisotropy > 1


def turned_cluster(size, rng):
    """The cluster chain with each qubit in a random frame: complex, and with no symmetry left."""
    vectors, phases, *_ = cluster_chain(N, size, rng)
    for q in range(N):
        frame = np.linalg.qr(rng.normal(size=(2, 2, 2)) @ [1, 1j])[0]
        vectors = (frame @ vectors.reshape(size, 2**q, 2, -1)).reshape(size, -1)
    return vectors, phases


# Each with its number of labels. The defaults were tuned on only the first three.
FAMILIES = {
    "Cluster ring": (lambda size, rng: cluster_chain(N, size, rng)[:2], 40),
    "ANNNI chain": (lambda size, rng: annni_chain(N, size, rng)[:2], 20),
    "Ising chain": (ising, 20),
    "Random Ising chain": (random_ising, 20),
    "Ising torus": (square_ising, 20),
    "Alternating XXZ chain": (dimers, 20),
    "XXZ ring": (xxz, 20),
    "Cluster ring in random frames": (turned_cluster, 40),
}


def thermal_shadows(size, rng, shape=(1000, 100)):
    """Thermal states of a classical Ising chain, as (snapshots, spins), and which are cold."""
    walls = rng.uniform(0.05, 0.45, size)
    bases, bits = rng.integers(3, size=(2, size, *shape), dtype=np.uint8)
    for row, chance in enumerate(walls):
        spins = np.bitwise_xor.accumulate(rng.random(shape) < chance, axis=1)
        spins = spins ^ rng.integers(2, size=(shape[0], 1))
        bits[row] = np.where(bases[row] == 2, spins, rng.integers(2, size=shape))
    return Shadows(bases, bits), walls < 0.25


def wide_circuits(size, rng, n=60):
    """Disordered circuits between a product state and the cluster state, and their sides."""
    circuits, angles = [], rng.uniform(0, np.pi, size)
    for angle in angles:
        circuit = Circuit(n)
        for q in range(n):
            circuit = circuit.h(q)
        for q in range(n - 1):
            circuit = circuit.rzz(q, q + 1, angle / 2 + rng.normal(scale=0.2))
        circuits.append(circuit)
    return States(circuits), angles > np.pi / 2


def snapshots(vectors, n_snapshots, rng):
    """Measure in random bases, by collapsing one qubit after another."""
    n = vectors.shape[1].bit_length() - 1
    bases = rng.integers(3, size=(len(vectors), n_snapshots, n), dtype=np.uint8)
    bits, shots = np.empty_like(bases), np.arange(n_snapshots)
    for row, vector in enumerate(vectors.astype(np.complex64)):
        left = np.broadcast_to(vector, (n_snapshots, len(vector)))
        for q in range(n):
            branches = _BRAS[bases[row, :, q]] @ left.reshape(n_snapshots, 2, -1)
            chances = (abs(branches) ** 2).sum(axis=2)
            bits[row, :, q] = rng.random(n_snapshots) * chances.sum(axis=1) > chances[:, 0]
            left = branches[shots, bits[row, :, q]]
    return Shadows(bases, bits)
