"""The rows that every contender takes, and the classical steps round a peer's HHL circuit.

Every circuit has 7 clock qubits in a sine window. Ours goes on through the data oracle to an
overlap with each query, as a device must, and a second circuit measures how often the inversion
succeeds. A peer is spared all that: it runs the solver once, and predicts from the amplitudes of
that state. Its exponentials are dense controlled gates, or, with `eigenbasis`, diagonal ones
between two changes of basis that NumPy makes.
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


def timed(rows: int, solve, eigenbasis: bool):
    """`solve(vector, powers)` gives the amplitudes where the clock is 0 and the flag is 1.

    `powers[k]` is the exponential that the clock's bit of the value 2^k controls, or its diagonal.
    """
    X, X_test, y, y_test = split(rows)

    def job():
        train, test = (
            ((part - X.mean(axis=0)) / X.std(axis=0)).clip(-4, 4) for part in (X, X_test)
        )
        train, test = train - train.mean(axis=0), test - train.mean(axis=0)
        ridge = np.linalg.norm(train, 2) ** 2 / (CONDITION - 1)
        border = np.full((rows, 1), ridge * np.sqrt(2 / rows))
        matrix = np.block([[0, border.T], [border, train @ train.T + ridge * np.eye(rows)]])
        values, vectors = np.linalg.eigh(matrix)
        step, labels = ridge / _TICKS, np.r_[0, 2 * y - 1] / np.sqrt(rows)
        angles = 2 * np.pi * np.outer(2 ** np.arange(CLOCK), values) / (step * _SIZE)
        z = (_diagonal if eigenbasis else _dense)(solve, labels, vectors, angles)
        z *= np.sqrt(rows) / (_CONSTANT * step)
        return results(z[0] * border[0, 0] + test @ (train.T @ z[1:]), y_test)

    return job


def _padded(array):
    size = array.shape[-1]
    return np.concatenate(
        [array, np.zeros((*array.shape[:-1], 2 ** (size - 1).bit_length() - size))], -1
    )


def _dense(solve, labels, vectors, angles):
    vector, n, powers = _padded(labels), len(labels), []
    for turns in angles:
        powers.append(np.eye(len(vector), dtype=complex))
        corner = powers[-1][:n, :n]
        corner.real, corner.imag = ((vectors * f(turns)) @ vectors.T for f in (np.cos, np.sin))
    return solve(vector, powers)[:n].real


def _diagonal(solve, labels, vectors, angles):
    found = solve(_padded(labels @ vectors), np.exp(1j * _padded(angles)))
    return vectors @ found[: len(labels)].real
