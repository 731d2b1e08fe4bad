"""One two-class least-squares SVM, as a linear system and as the circuit that solves it."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dsyevd

from qurious.circuits import Circuit, Inversion, InversionCircuit, OverlapTest
from qurious.models.hhl._parts import oracle, prepare, qubits_for
from qurious.models.hhl._solver import EigenvalueClock, invert, widest_ratio

# The condition number under the default gamma. Accuracy is flat from about 10 to 60, and the
# shots grow with its square.
_CONDITION = 17.0

# The share of runs on the Hadamard test's reference branch. These are nearly all the runs that
# pass, and so nearly all the noise: a tenth takes 44% fewer shots than a half.
REFERENCE_SHARE = 0.1

# The eigenvectors of [[0, sqrt 2], [sqrt 2, 1]], as columns, for its eigenvalues -1 and 2.
_OFFSET_VECTORS = np.array([[np.sqrt(2), 1], [-1, np.sqrt(2)]]) / np.sqrt(3)
_ROUNDING = 1e-13  # of the kernel's largest eigenvalue; a smaller one is 0


@dataclass(frozen=True, eq=False)
class PairSystem:
    r"""The linear system of one pair of classes, and the circuit that solves it.

    With :math:`K` the matrix of the rows' dot products and :math:`W` the diagonal one of their
    weights,

    .. math::

        \begin{pmatrix} 0 & 1^T \\ 1 & K + W^{-1} / \gamma \end{pmatrix}
        \begin{pmatrix} b \\ \alpha \end{pmatrix} = \begin{pmatrix} 0 \\ \text{signs} \end{pmatrix}

    The decision value is :math:`b + \sum_i \alpha_i \, x_i \cdot x`. The circuit solves an
    equivalent that is better scaled: `matrix @ z = right_side`, with the decision values
    `queries(X) @ z`.

    Attributes
    ----------
    rows
        The pair's scaled training rows.
    signs
        Their classes, as -1 and 1.
    weights
        Their weights.
    gamma
        How closely the rows are fitted.
    clock
        The `EigenvalueClock` that reads the eigenvalues.

    Examples
    --------
    >>> rows, signs = np.array([[-1.0], [1.0]]), np.array([-1.0, 1.0])
    >>> system = PairSystem.pose(rows, signs, np.ones(2), gamma=2.0, n_clock=None)
    >>> z = np.linalg.solve(system.matrix, system.right_side)
    >>> print((system.queries(rows) @ z).round(2))
    [-0.8  0.8]
    """

    rows: NDArray
    signs: NDArray
    weights: NDArray
    gamma: float
    clock: EigenvalueClock

    @staticmethod
    def pose(
        rows: NDArray, signs: NDArray, weights: NDArray, gamma: float | None, n_clock: int | None
    ) -> PairSystem:
        """Return the system of these rows. A `gamma` or `n_clock` of None is chosen to suit."""
        spectrum = _kernel_spectrum(rows, weights)
        norm = float(spectrum[0].max(initial=0))
        if norm <= 1e-24 * (weights @ rows**2).sum():  # the rows are all the same
            norm = 0.0
        if gamma is None:
            condition = min(_CONDITION, widest_ratio(n_clock)) if n_clock else _CONDITION
            gamma = max(condition - 1, 1) / (norm or 1.0)
        clock = EigenvalueClock.fit(1 / gamma, 1 / gamma + max(norm, 1 / gamma), n_clock)
        system = PairSystem(rows, signs, weights, float(gamma), clock)
        vars(system)["_spectrum"] = spectrum  # which is most of the work, so it is kept
        return system

    @property
    def matrix(self) -> NDArray:
        """The symmetric matrix that the circuit inverts. Its first row is the offset's.

        The rows are centred, so the offset row has two eigenvalues to itself. It is scaled to make
        them -1 / gamma and 2 / gamma, which the clock resolves anyway.
        """
        table = self._table[1:, 1:]
        border = np.sqrt(2 * self.weights / self.weights.sum())[:, None] / self.gamma
        kernel = table @ table.T + np.eye(len(table)) / self.gamma
        return np.block([[0, border.T], [border, kernel]])

    @property
    def right_side(self) -> NDArray:
        """The vector that the inverse of `matrix` is applied to: 0, then the weighted signs."""
        return np.concatenate([[0], np.sqrt(self.weights) * self.signs])

    def queries(self, X: NDArray) -> NDArray:
        """Return a vector for each scaled row: times the solution, it gives the decision value."""
        return self.features(X) @ self._table.T

    def left_out(self, X: NDArray, values: NDArray) -> NDArray:
        """The measured decision `values` of `X`, with each training row's own pull taken out.

        That pull is its leverage, which depends on the rows alone and not on their labels.
        """
        eigenvalues, vectors = self._spectrum
        fitted = eigenvalues / (eigenvalues + 1 / self.gamma)
        leverage = self.weights / self.weights.sum() + vectors**2 @ fitted
        places = {row.tobytes(): place for place, row in enumerate(self.rows)}
        found = np.array([places.get(row.tobytes(), -1) for row in X])
        pull = np.where(found < 0, 0, leverage[found])
        return (values - pull * self.signs[found]) / np.maximum(1 - pull, 1e-9)

    def squared_error(self, success_probability: float) -> float:
        """The mean squared error to expect on new rows, given how often the inversion succeeds.

        That chance shows the solution's length, and each alpha is gamma times its row's residual.
        Generalised cross-validation then allows for the fit having seen those rows.
        """
        total, eigenvalues = self.weights.sum(), self._spectrum[0]
        offset = self.weights @ self.signs / total
        on_training = success_probability / (self.clock.constant * self.gamma) ** 2 - offset**2 / 2
        freedom = 1 + np.sum(eigenvalues / (eigenvalues + 1 / self.gamma))
        return float(on_training / max(1 - freedom / len(self.rows), 1e-9) ** 2)

    def features(self, X: NDArray) -> NDArray:
        """Return what `circuit` takes for each scaled row: a constant, then the centred row."""
        features = np.empty((len(X), self._table.shape[1]))
        features[:, 0] = self._table[0, 0] / np.sqrt(self.weights.sum())
        np.subtract(X, self._centre, out=features[:, 1:])
        return features

    @cached_property
    def gain(self) -> float:
        """The weight of `observable`, jointly with passing, is gain * decision / |features|."""
        interference = 2 * np.sqrt(REFERENCE_SHARE * (1 - REFERENCE_SHARE))
        sizes = np.linalg.norm(self.right_side) * np.linalg.norm(self._table)
        return float(interference * self.clock.constant / sizes)

    @cached_property
    def mean_square_length(self) -> float:
        """The weighted mean of the squared lengths of the training rows' `features`."""
        return float(np.vdot(self._table, self._table) / self.weights.sum())

    @property
    def observable(self) -> str:
        """Z on the test qubit of `circuit`."""
        return self.staged_circuit().observable

    @cached_property
    def circuit(self) -> Circuit:
        """The circuit that measures a row's decision value, given the row's `features`.

        Its qubits are the clock, the row index, the flag, the features and a test qubit.

        1. The index register takes `right_side`.
        2. A sine-windowed clock reads each eigenvalue in two's complement. With many more rows than
           columns, most eigenvalues are equal, and the exponentials are small gates between two
           changes of basis.
        3. One rotation for each reading gives the flag the amplitude C / eigenvalue, where C is 75%
           to 85% of the smallest eigenvalue. The angles depend on no data.
        4. The estimation is undone. The flag is post-selected on 1, and the clock on 0.
        5. The training-data oracle writes row i beside index i. Projecting the index on the rows'
           lengths leaves (b, sum_i alpha_i x_i) in the feature register.
        6. Where the test qubit is 0, the inversion is skipped and the query is loaded. The two
           branches interfere, and Z on the test qubit gives the decision value.

        The paper reads its sign against the branch in which the inversion fails, which depends on
        the order of the rows. A test qubit of its own removes that dependence.
        """
        m, flag = self.clock.n_qubits, self._estimation.n_qubits
        width = self._table.shape[1]
        index, data = range(m, flag), range(flag + 1, flag + 1 + qubits_for(width))
        test = data.stop
        # The branches part as late as they can, which halves the state until then.
        labels = prepare(self.right_side)
        circuit = Circuit(test + 1).then(labels, index).then(self._estimation)
        circuit = circuit.ry(test, 2 * np.arccos(np.sqrt(REFERENCE_SHARE)))
        circuit = invert(circuit, self._estimation, self.clock, test)
        circuit = circuit.then(labels.inverse(), index, {test: 0})
        # The offset's vector is |0>, so the oracle leaves the reference branch alone.
        circuit = circuit.then(oracle(self._table), [*index, *data])
        lengths = prepare(np.linalg.norm(self._table, axis=1))
        circuit = circuit.then(lengths.inverse(), index, {test: 1})
        for q in index:
            circuit = circuit.postselect(q, 0)
        query = Circuit(len(data)).load(range(len(data)), range(width))
        return circuit.then(query, data, {test: 0}).h(test)

    def staged_circuit(self) -> InversionCircuit:
        """Return `circuit` in the form that the exact simulator runs stage by stage."""
        n_qubits = self._n_solver_qubits + qubits_for(self._table.shape[1]) + 1
        overlap = OverlapTest(self._table, REFERENCE_SHARE)
        return InversionCircuit(n_qubits, self._inversion, overlap, lambda: self.circuit)

    def flag_circuit(self) -> InversionCircuit:
        """Return the solver as far as its rotation. The last qubit is 1 where that succeeds."""
        return InversionCircuit(self._n_solver_qubits, self._inversion, None, self._flag_gates)

    def _flag_gates(self) -> Circuit:
        m, flag = self.clock.n_qubits, self._estimation.n_qubits
        circuit = Circuit(flag + 1).then(prepare(self.right_side), range(m, flag))
        return circuit.then(self._estimation).then(self.clock.rotation(flag))

    @property
    def _n_solver_qubits(self) -> int:
        return self.clock.n_qubits + qubits_for(len(self._table)) + 1

    @cached_property
    def _inversion(self) -> Inversion:
        """The offset row mixes with the roots of the weights, to which the kernel is blind."""
        values, vectors = self._spectrum
        whole = np.zeros((len(vectors) + 1, len(values) + 2))
        whole[0, :2], whole[1:, 2:] = _OFFSET_VECTORS[0], vectors
        whole[1:, :2] = np.sqrt(self.weights / self.weights.sum())[:, None] * _OFFSET_VECTORS[1]
        ridge = 1 / self.gamma
        eigenvalues = np.concatenate([[-ridge, 2 * ridge], values + ridge, [ridge]])
        return self.clock.inversion(self.right_side, whole, eigenvalues)

    @cached_property
    def _spectrum(self) -> tuple[NDArray, NDArray]:
        return _kernel_spectrum(self.rows, self.weights)

    @cached_property
    def _centre(self) -> NDArray:
        return _mean(self.rows, self.weights)

    @cached_property
    def _table(self) -> NDArray:
        """What the oracle holds: the offset as a feature of its own, then the weighted rows.

        The offset's factor is shared between here and the query so as to give the most signal.
        """
        table = np.zeros((len(self.rows) + 1, self.rows.shape[1] + 1))
        table[0, 0] = np.sqrt(np.sqrt(2) / self.gamma)
        table[1:, 1:] = np.sqrt(self.weights)[:, None] * (self.rows - self._centre)
        return table

    @cached_property
    def _estimation(self) -> Circuit:
        return self.clock.estimation(self.matrix)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def _mean(rows: NDArray, weights: NDArray) -> NDArray:
    return weights @ rows / weights.sum()


def _kernel_spectrum(rows: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
    """The eigenvalues of the centred, weighted kernel that are not 0, and their eigenvectors."""
    centred = np.sqrt(weights)[:, None] * (rows - _mean(rows, weights))
    is_tall = len(rows) > rows.shape[1]
    values, vectors, _ = dsyevd(centred.T @ centred if is_tall else centred @ centred.T)
    kept = values > _ROUNDING * values[-1]
    values, vectors = values[kept], vectors[:, kept]
    return values, centred @ (vectors / np.sqrt(values)) if is_tall else vectors
