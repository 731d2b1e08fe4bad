"""The rows that every contender takes, and the classical steps round a peer's HHL circuit.

Every circuit has 7 clock qubits in a sine window. Ours goes on through the data oracle to an
overlap with each query, as a device must. In the "whole" cases so does the peer. In the "solver"
cases it is spared that, and predicts from the amplitudes of the solver's state.

The peer has our classical short cut: only the eigenvectors that the labels reach are computed. Its
exponentials are dense controlled gates, or, with `eigenbasis`, diagonal ones between two changes of
basis that NumPy makes.
"""

import numpy as np

CLOCK, CONDITION = 7, 17
_SIZE, _TICKS = 2**CLOCK, 3.5  # the smallest eigenvalue's reading
_CONSTANT = 1.0  # an exact simulation does not mind that success is rare


def split(rows: int) -> tuple[np.ndarray, ...]:
    """Two overlapping Gaussian classes, from NumPy alone, since the peers have no scikit-learn."""
    rng, y = np.random.RandomState(0), np.arange(rows + 200) % 2
    X = (rng.normal(size=(len(y), 30)) + 0.6 * y[:, None]) @ rng.normal(size=(30, 30))
    return X[:rows], X[rows:], y[:rows], y[rows:]


def results(values, y_test) -> dict:
    return {"values": values, "accuracy": ((values > 0) == y_test).mean()}


def window() -> np.ndarray:
    return np.sqrt(2 / _SIZE) * np.sin(np.pi * (np.arange(_SIZE) + 0.5) / _SIZE)


def rotation_angles() -> np.ndarray:
    """The flag's ry for each reading k: an amplitude of 1 / k, less the bias of their spread."""
    inverse = np.r_[0, 1 / np.fft.fftfreq(_SIZE, 1 / _SIZE)[1:]]
    return 2 * np.arcsin(_CONSTANT * (inverse - inverse**3 / 4))


def timed(rows: int, solve, eigenbasis: bool, overlaps=None):
    """`solve(vector, powers)` gives the amplitudes where the clock is 0 and the flag is 1.

    `powers[k]` is the exponential that the clock's bit of the value 2^k controls, or its diagonal.
    `overlaps(state, table, queries)` gives queries @ table.T @ state, by the rest of the circuit.
    """
    X, X_test, y, y_test = split(rows)

    def job():
        train, test = (
            ((part - X.mean(axis=0)) / X.std(axis=0)).clip(-4, 4) for part in (X, X_test)
        )
        train, test = train - train.mean(axis=0), test - train.mean(axis=0)
        labels = np.r_[0, 2 * y - 1] / np.sqrt(rows)
        ridge, values, vectors = _spectrum(train, labels)
        step = ridge / _TICKS
        angles = 2 * np.pi * np.outer(2 ** np.arange(CLOCK), values) / (step * _SIZE)
        z = (_diagonal if eigenbasis else _dense)(solve, labels, vectors, angles)
        table = np.zeros(np.add(train.shape, 1))
        table[0, 0], table[1:, 1:] = ridge * np.sqrt(2 / rows), train
        queries = np.column_stack([np.ones(len(test)), test])
        values = overlaps(z, table, queries) if overlaps else queries @ (z @ table)
        return results(values * np.sqrt(rows) / (_CONSTANT * step), y_test)

    return job


def padded(array, size=None):
    """The array with zeros after each row, up to `size` or else a power of two."""
    width = array.shape[-1]
    zeros = np.zeros((*array.shape[:-1], (size or 2 ** (width - 1).bit_length()) - width))
    return np.concatenate([array, zeros], -1)


def _spectrum(train, labels):
    """The ridge, and those of the matrix's eigenvalues and eigenvectors that `labels` reach."""
    squares, axes = np.linalg.eigh(train.T @ train)
    ridge, vectors = squares[-1] / (CONDITION - 1), np.zeros((len(labels), len(squares) + 2))
    vectors[0, :2] = np.sqrt([2 / 3, 1 / 3])
    vectors[1:, :2] = np.array([-1, np.sqrt(2)]) / np.sqrt(3 * len(train))
    vectors[1:, 2:] = train @ (axes / np.sqrt(squares))
    values = np.r_[-ridge, 2 * ridge, squares + ridge]
    if len(values) == len(labels):
        return ridge, values, vectors
    rest = labels - vectors @ (labels @ vectors)
    return ridge, np.r_[values, ridge], np.column_stack([vectors, rest / np.linalg.norm(rest)])


def _dense(solve, labels, vectors, angles):
    vector, n, powers = padded(labels), len(labels), []
    for turns in angles:
        powers.append(np.eye(len(vector), dtype=complex))
        powers[-1][:n, :n] += (vectors * (np.exp(1j * turns) - 1)) @ vectors.T
    return solve(vector, powers)[:n].real


def _diagonal(solve, labels, vectors, angles):
    size = len(padded(labels))
    found = solve(padded(labels @ vectors, size), np.exp(1j * padded(angles, size)))
    return vectors @ found[: vectors.shape[1]].real
