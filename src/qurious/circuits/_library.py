"""Ready-made circuits."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, count, pairwise
from math import acos, pi
from random import Random

from qurious.circuits._angles import Angle, feature, weight
from qurious.circuits._circuit import Circuit
from qurious.errors import check_index

# A circuit remembers its compiled forms, so handing out the same object again saves that work.
_shared = lru_cache(maxsize=16)


@_shared
def vqc(n_qubits: int = 1, n_layers: int = 1) -> Circuit:
    """Build the photonic classifier of Ding et al. (arXiv:2208.02104).

    On one qubit it is two half-wave plates, which give <Z> = cos 2(w - x). More qubits are our own
    generalisation: each has its own data plate, and each layer is a chain of cx towards qubit 0,
    followed by a weight plate on every qubit.

    Parameters
    ----------
    n_qubits
        The number of qubits, and of features.
    n_layers
        The number of layers.

    Returns
    -------
    Circuit
        A circuit with one weight for each qubit and layer, to be read on qubit 0.

    Examples
    --------
    >>> vqc(2, n_layers=3)
    <Circuit: 2 qubits, 11 gates, 2 features, 6 weights>
    """
    circuit, weights = Circuit(n_qubits), _weights()
    for q in range(n_qubits):
        circuit = circuit.hwp(q, feature(q))
    for _ in range(check_index("n_layers", n_layers, least=1)):
        for q in reversed(range(1, n_qubits)):
            circuit = circuit.cx(q, q - 1)
        for q in range(n_qubits):
            circuit = circuit.hwp(q, next(weights))
    return circuit


@_shared
def nevqc(n_data_qubits: int = 1, n_layers: int = 1) -> Circuit:
    """Build the non-linear photonic classifier of Ding et al. (arXiv:2208.02104).

    It is `vqc` followed by a filter on qubit 0: an ancilla in `|+>`, a parity check with qubit 0,
    a weight plate on the ancilla, and post-selection of its `|0>`. We derived this order of gates,
    as the one that needs no two-photon interference, which is what the paper states.

    Parameters
    ----------
    n_data_qubits
        The number of features. The paper has one.
    n_layers
        The number of layers of `vqc`.

    Returns
    -------
    Circuit
        A circuit whose last qubit is the ancilla, to be read on qubit 0.

    Examples
    --------
    >>> nevqc()
    <Circuit: 2 qubits, 6 gates, 1 features, 2 weights>
    """
    data, ancilla = vqc(n_data_qubits, n_layers), n_data_qubits
    circuit = Circuit(n_data_qubits + 1).then(data).h(ancilla).parity_check(0, ancilla)
    return circuit.hwp(ancilla, weight(data.n_weights)).postselect(ancilla)


@_shared
def reuploading(
    n_features: int, n_qubits: int = 4, n_layers: int = 2, entangle: bool = True
) -> Circuit:
    """Build a circuit that reads the whole row again in every layer (data re-uploading).

    Each layer is ry(b + w . x) on every qubit, with its own weights b and w. A chain of cz stands
    between layers.

    Parameters
    ----------
    n_features
        The number of columns in a row.
    n_qubits
        The number of qubits.
    n_layers
        The number of layers.
    entangle
        False leaves out the cz gates, which gives the control without entanglement.

    Returns
    -------
    Circuit
        A circuit with `n_features` + 1 weights for each qubit and layer.

    Examples
    --------
    >>> reuploading(3, n_qubits=2, n_layers=2)
    <Circuit: 2 qubits, 5 gates, 3 features, 16 weights>
    """
    circuit, weights = Circuit(n_qubits), _weights()
    inputs = [Angle.of(1), *map(feature, range(check_index("n_features", n_features, least=1)))]
    for layer in range(check_index("n_layers", n_layers, least=1)):
        for q in range(n_qubits - 1 if layer and entangle else 0):
            circuit = circuit.cz(q, q + 1)
        for q in range(n_qubits):
            circuit = circuit.ry(q, Angle.sum(next(weights) * x for x in inputs))
    return circuit


@_shared
def layered(n_qubits: int, n_layers: int = 2, entangle: bool = True) -> Circuit:
    """Build trainable layers, to follow an encoding.

    Each layer is rz(w) and ry(w) on every qubit. A chain of cz stands between layers.

    Parameters
    ----------
    n_qubits
        The number of qubits.
    n_layers
        The number of layers.
    entangle
        False leaves out the cz gates, which gives the control without entanglement.

    Returns
    -------
    Circuit
        A circuit with two weights for each qubit and layer, and no features.

    Examples
    --------
    >>> angle_encoding(3).then(layered(3))
    <Circuit: 3 qubits, 17 gates, 3 features, 12 weights>
    """
    circuit, weights = Circuit(n_qubits), _weights()
    for layer in range(check_index("n_layers", n_layers, least=1)):
        for q in range(n_qubits - 1 if layer and entangle else 0):
            circuit = circuit.cz(q, q + 1)
        for q in range(n_qubits):
            circuit = circuit.rz(q, next(weights)).ry(q, next(weights))
    return circuit


@_shared
def angle_encoding(n_features: int, n_qubits: int | None = None, entangle: bool = True) -> Circuit:
    """Encode each feature as one rotation: ry(x_j) on qubit j.

    If there are more features than qubits, the rest go in further rounds, by rz and ry in turn. A
    chain of cz then follows each pair of rounds but the last.

    Parameters
    ----------
    n_features
        The number of columns in a row.
    n_qubits
        The number of qubits. By default there is one for each feature.
    entangle
        False leaves out the cz gates, which gives the control without entanglement.

    Returns
    -------
    Circuit
        A circuit with no weights.

    Examples
    --------
    >>> angle_encoding(6, n_qubits=2)
    <Circuit: 2 qubits, 7 gates, 6 features, 0 weights>
    """
    n_features = check_index("n_features", n_features, least=1)
    circuit = Circuit(n_features if n_qubits is None else n_qubits)
    for j in range(n_features):
        turn, qubit = divmod(j, circuit.n_qubits)
        if entangle and qubit == 0 and turn and turn % 2 == 0:
            for q in range(circuit.n_qubits - 1):
                circuit = circuit.cz(q, q + 1)
        circuit = circuit.rz(qubit, feature(j)) if turn % 2 else circuit.ry(qubit, feature(j))
    return circuit


@_shared
def zz_encoding(n_features: int, n_layers: int = 2, all_pairs: bool = True) -> Circuit:
    """Build the ZZ feature map of Havlíček et al., with the state of Qiskit's `zz_feature_map`.

    Each layer is h and rz(2 x_i) on every qubit, and then rzz(2 (pi - x_i)(pi - x_j)) on pairs.

    Parameters
    ----------
    n_features
        The number of features, and of qubits.
    n_layers
        The number of layers, which Qiskit calls `reps`.
    all_pairs
        False joins only neighbours, as Qiskit's "pairwise" and "linear" do. A layer then has a
        two-qubit depth of 2 at any width.

    Returns
    -------
    Circuit
        A circuit with no weights.

    Examples
    --------
    >>> zz_encoding(4, all_pairs=False)
    <Circuit: 4 qubits, 22 gates, 4 features, 0 weights>
    """
    circuit = Circuit(check_index("n_features", n_features, least=1))
    pairs = list(combinations(range(n_features), 2)) if all_pairs else _neighbours(n_features)
    for _ in range(check_index("n_layers", n_layers, least=1)):
        for q in range(n_features):
            circuit = circuit.h(q).rz(q, 2 * feature(q))
        for i, j in pairs:
            circuit = circuit.rzz(i, j, 2 * (pi - feature(i)) * (pi - feature(j)))
    return circuit


@_shared
def heisenberg_encoding(n_features: int, n_layers: int = 2, seed: int = 0) -> Circuit:
    """Encode a row as the couplings of a spin chain that evolves (Huang et al., arXiv:2011.01938).

    Each qubit starts in a random state. The chain then evolves by exp(-i H / 2), where H is the sum
    of x_j (XX + YY + ZZ) on spins j and j + 1. A Trotter step acts on the even pairs and then on
    the odd ones, with three cx for each pair.

    Parameters
    ----------
    n_features
        The number of columns in a row.
    n_layers
        The number of Trotter steps.
    seed
        Fixes the starting state.

    Returns
    -------
    Circuit
        A circuit on `n_features` + 1 qubits, with no weights.

    Examples
    --------
    >>> heisenberg_encoding(3)
    <Circuit: 4 qubits, 68 gates, 3 features, 0 weights>
    """
    circuit = Circuit(check_index("n_features", n_features, least=1) + 1)
    check_index("n_layers", n_layers, least=1)
    draw = Random(check_index("seed", seed)).random  # Python promises the same draws for ever
    for q in range(circuit.n_qubits):
        circuit = circuit.ry(q, acos(1 - 2 * draw())).rz(q, 2 * pi * draw())
    step = Circuit(circuit.n_qubits)
    for i, j in _neighbours(circuit.n_qubits):
        angle = feature(i) / n_layers
        step = step.cx(i, j).rx(i, angle - pi / 2).rz(j, angle).h(i).cx(i, j).h(i).rz(j, -angle)
        step = step.cx(i, j).rx(i, pi / 2).rx(j, -pi / 2)
    return Circuit(circuit.n_qubits, circuit.gates + n_layers * step.gates)


@_shared
def amplitude_encoding(n_features: int) -> Circuit:
    """Make the row itself the state, padded with zeros and normalised.

    Parameters
    ----------
    n_features
        The number of columns in a row, which may be real or complex.

    Returns
    -------
    Circuit
        A circuit on the fewest qubits that have that many amplitudes.

    Examples
    --------
    >>> amplitude_encoding(30)
    <Circuit: 5 qubits, 1 gates, 30 features, 0 weights>
    """
    n_qubits = max(1, (check_index("n_features", n_features, least=1) - 1).bit_length())
    return Circuit(n_qubits).load(range(n_qubits), range(n_features))


@_shared
def qcnn(n_qubits: int) -> Circuit:
    """Build a quantum convolutional network (Cong et al., arXiv:1810.03787).

    Each layer applies one two-qubit gate to all the neighbours among the qubits that are left, and
    then pools them in pairs: the second turns the first, and is dropped.

    Parameters
    ----------
    n_qubits
        The number of qubits.

    Returns
    -------
    Circuit
        A circuit to be read on qubit 0. A layer's gates share 15 weights, and 2 more come last.

    Examples
    --------
    >>> qcnn(4)
    <Circuit: 4 qubits, 67 gates, 0 features, 32 weights>
    """
    circuit, weights, left = Circuit(n_qubits), _weights(), list(range(n_qubits))
    while len(left) > 1:
        convolution = Circuit(2)
        for step in range(3):
            convolution = convolution.cz(0, 1) if step else convolution
            for q in 0, 1:
                convolution = convolution.rz(q, next(weights)).ry(q, next(weights))
        pooling = Circuit(2).rzz(0, 1, next(weights)).ry(0, next(weights)).rzz(0, 1, next(weights))
        pairs = list(pairwise(left))
        for pair in pairs[1::2] + pairs[::2]:
            circuit = circuit.then(convolution, pair)
        for pair in pairs[::2]:
            circuit = circuit.then(pooling, pair)
        left = left[::2]
    return circuit.rz(0, next(weights)).ry(0, next(weights))


def _neighbours(n_qubits: int) -> list[tuple[int, int]]:
    """The even pairs of a chain and then the odd ones, so that each half can run at once."""
    pairs = list(pairwise(range(n_qubits)))
    return pairs[::2] + pairs[1::2]


def _weights() -> Iterator[Angle]:
    return map(weight, count())
