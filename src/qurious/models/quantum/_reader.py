"""From quantum rows of any kind to a table of local observables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from qurious._blas import few_threads
from qurious.circuits import QuantumRows
from qurious.devices import Device, Simulator
from qurious.engine import row_chunks
from qurious.errors import InputError, check_choice, check_index
from qurious.measurement import PauliStrings, Tally, choose_bases
from qurious.models.quantum._averages import Averages, find_averages
from qurious.models.quantum._copies import MOST_SETTINGS, Copies, usual_copies
from qurious.models.quantum._factors import Factors
from qurious.models.quantum._sources import needs_copies, tally_known

_REACH = 16  # pairs this near on the ring: all those of 33 qubits, or a lattice's neighbours
# Rows that the columns are chosen from: enough to tell what varies, and fewer for many strings.
_MOST_FITTED, _FEWEST_FITTED, _MOST_ENTRIES = 500, 100, 4_000_000
_N_DRAWS = 8  # from each row's posterior; enough to tell a score's deviation to a quarter
_DECIMALS = 10  # so that rounding errors leave equal states with equal rows
_UNGUIDED_SHARE = 0.1  # of the importance, so that the bases still show a state unlike the others


class Guide(NamedTuple):
    """What a trained model knows of where copies are worth spending.

    `importance` is the weight that its labels have given to each scaled column. `is_uncertain`
    takes some rows' values, and draws of what they might truly be, to a mask of the uncertain rows.
    """

    importance: NDArray
    is_uncertain: Callable[[NDArray, NDArray], NDArray]


@dataclass(eq=False, repr=False, kw_only=True)
class PauliReader(TransformerMixin, BaseEstimator):
    """Turn `States` or `Shadows` into the expectation values that tell them apart.

    It is a scikit-learn transformer that needs no labels, so it can stand before any estimator in
    a pipeline. qurious's models make their own, and take these options through `reader=`.

    Parameters
    ----------
    symmetry
        "auto" tests translations and exchanges of axes on the data. "translation", or a list of
        permutations of the qubits, is taken on trust. None averages nothing.
    observables
        More Pauli strings to look at, such as "XZZZXIII". Letter k is for qubit k.
    copies
        The mean number of shots for each of `States` on a sampled device. By default it is 100, or
        1,000 for a regressor, but no more than the device's `shots`. A budget lowers it.
    device
        Where `States` are read, when the reader is used alone. An exact device calculates, and a
        sampled one only measures.
    random_state
        Seeds the shots.

    Attributes
    ----------
    names_
        The columns, those that vary most first. "X0 Z1 X2 (mean of 10)" is the average of ten
        strings, which `members` lists. They are that string moved along the qubits, as if those
        formed a ring, and with X, Y and Z exchanged if the data allow. A smaller group has a
        column of its own where it differs from the average.
    n_qubits_
        The width of the states.
    copies_
        The mean number of shots that a new state will get.

    Notes
    -----
    The table is made in four steps:

    1. Every Pauli string is tallied on one qubit, on two that are up to 16 apart around a ring,
       and on three neighbours. The time is linear in the snapshots and, past 33 qubits, in the
       qubits.
    2. Strings that a translation by one or two sites, or an exchange of axes, makes equal are
       averaged. A string gets a column of its own only if it differs by more than shot noise, so
       open ends, disorder and lattices need no option.
    3. Up to 512 columns are kept, which vary from state to state by more than shot noise.
    4. Each value is shrunk by its known variance, towards what the state's other columns imply.

    On a sampled device, a fifth of the copies (up to half, with few states) survey some states in
    27 settings of the bases. The rest measure every state in the 12 settings that best fix the
    columns that varied. In a kernel model's prediction, each state first gets 40% of its copies,
    and one whose class is uncertain gets up to seven times the mean. A kernel model leaves a noisy
    device's errors uncorrected and learns them with the states, since a correction from a few
    shots a circuit adds more noise than it removes.

    The bases are chosen as by Huang, Kueng and Preskill, arXiv:2103.07510.

    Examples
    --------
    >>> from qurious import States
    >>> angles = np.linspace(0, 1, 5)
    >>> reader = PauliReader().fit(States(np.c_[np.cos(angles), np.sin(angles)]))
    >>> print(reader.names_[:2], reader.transform(States([[0.6, 0.8]]))[0, :2].round(2))
    ['Z0', 'X0'] [-0.28  0.96]
    """

    symmetry: str | Sequence[Sequence[int]] | None = "auto"
    observables: Sequence[str] = ()
    copies: int | None = None
    device: Device | None = None
    random_state: Any = None

    def fit(self, X: QuantumRows, y: object = None) -> Self:
        """Choose the columns from these `States` or `Shadows`, and return the reader."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: QuantumRows, y: object = None) -> NDArray:
        """`fit`, and return the values of these rows, which are measured only once."""
        return self.values(self.learn(X, self._device, np.random.default_rng(self.random_state)))

    def transform(self, X: QuantumRows) -> NDArray:
        """Return the expectation values, of the shape (n_states, n_columns).

        Raises `InputError` unless `X` is `States` or `Shadows` of as many qubits as in `fit`.
        """
        check_is_fitted(self)
        return self.values(self.read(X, self._device, np.random.default_rng(self.random_state)))

    def members(self) -> dict[str, list[str]]:
        """Return the Pauli strings that each column averages, by the column's name."""
        return dict(zip(self.names_, self.averages_.spellings(), strict=True))

    def get_feature_names_out(self, input_features: object = None) -> NDArray:
        """Return `names_` as an array."""
        return np.array(self.names_, object)

    def learn(
        self,
        X: QuantumRows,
        device: Device,
        rng: np.random.Generator,
        precise: bool = False,
        share: float = 1.0,
    ) -> Tally:
        """Fit, within `share` of the budgets, and return the columns' tally.

        `precise` asks for a regressor's number of copies.
        """
        self.n_qubits_ = _check_rows(X, None)
        strings, symmetries = self._strings(), self._symmetries()
        if self.copies is not None:
            check_index("copies", self.copies, least=1)
        self.copies_ = self.copies or usual_copies(device, precise)
        if needs_copies(X, device):
            return self._learn_from_copies(Copies(X, device, rng, share), strings, symmetries)
        order = np.random.default_rng(0).permutation(len(X))
        n_fitted = np.clip(_MOST_ENTRIES // len(strings), _FEWEST_FITTED, _MOST_FITTED)
        first, rest = np.sort(order[:n_fitted]), order[n_fitted:]
        columns = self._choose(strings, tally_known(X[first], strings, device), symmetries)
        if len(rest):
            whole = Tally(*np.zeros((2, len(X), len(self.names_))))
            whole.add(first, columns)
            whole.add(rest, self.read(X[rest], device, rng))
            return whole
        return columns

    def read(
        self, X: QuantumRows, device: Device, rng: np.random.Generator, guide: Guide | None = None
    ) -> Tally:
        """The columns' tally for new rows. A `guide` steers the copies, if any are needed."""
        _check_rows(X, self.n_qubits_)
        averages = self.averages_
        if not needs_copies(X, device):
            chunks = row_chunks(len(X), 48 * len(averages.strings))
            parts = [averages(tally_known(X[c], averages.strings, device)) for c in chunks]
            return Tally(*map(np.concatenate, zip(*parts, strict=True)))

        copies = Copies(X, device, rng)
        if guide is None:
            return copies.spend(self.copies_, averages, self._bases(), None)

        def is_uncertain(columns: Tally) -> NDArray:
            draws = self.factors_.draws(columns, _N_DRAWS, rng) + averages.centre
            return guide.is_uncertain(self.values(columns), draws)

        return copies.spend(self.copies_, averages, self._bases(guide.importance), is_uncertain)

    @few_threads()
    def values(self, columns: Tally) -> NDArray:
        """The expectation values that a tally points to."""
        return (self.factors_.expected(columns) + self.averages_.centre).round(_DECIMALS)

    def scaled(self, values: NDArray) -> NDArray:
        """Centred values of mean variance 1, in which distance is that between reduced states."""
        return (values - self.averages_.centre) * self.weights_

    @property
    def _device(self) -> Device:
        return self.device or Simulator()

    def _strings(self) -> PauliStrings:
        n = self.n_qubits_
        shapes = [(0,), *((0, d) for d in range(1, min(_REACH, n // 2) + 1)), (0, 1, 2)]
        supports = [[(q + step) % n for step in shape] for shape in shapes for q in range(n)]
        others = [self.observables] if isinstance(self.observables, str) else self.observables
        return PauliStrings.on(n, supports, others)

    def _symmetries(self) -> list[NDArray] | None:
        qubits = np.arange(self.n_qubits_)
        if isinstance(self.symmetry, str):
            check_choice("symmetry, if not a list,", self.symmetry, ["auto", "translation"])
            return None if self.symmetry == "auto" else [np.roll(qubits, 1)]
        given = [np.asarray(each) for each in ([] if self.symmetry is None else self.symmetry)]
        for each in given:
            if each.ndim != 1 or sorted(each.tolist()) != qubits.tolist():
                raise InputError(
                    f"symmetry must be a list of permutations of the {len(qubits)} qubits, such as "
                    f"[{qubits[::-1].tolist()}], but it held {each.tolist()}."
                )
        return [each.astype(int) for each in given]

    @few_threads()
    def _choose(self, strings: PauliStrings, tally: Tally, symmetries: Any) -> Tally:
        """Set the columns and what is known of them, and return their tally."""
        averages, used = find_averages(strings, tally, symmetries)
        columns = averages(Tally(tally.sums[:, used], tally.counts[:, used]))
        factors = Factors.fit(columns, averages.variance(columns), averages.shot_variance)
        return self._adopt(averages, columns, factors, np.sqrt(averages.sizes))

    def _adopt(
        self, averages: Averages, columns: Tally, factors: Factors, weights: NDArray
    ) -> Tally:
        self.averages_, self.factors_, self.names_ = averages, factors, averages.names()
        spread = np.sqrt(np.mean((self.factors_.expected(columns) * weights) ** 2))
        self.weights_ = weights / (spread if spread > 1e-9 else 1.0)
        return columns

    def _learn_from_copies(self, copies: Copies, strings: PauliStrings, symmetries: Any) -> Tally:
        """Survey some states in all bases, and spend the rest on the bases that told them apart."""
        tally, self.copies_, left = copies.survey(self.copies_, strings)
        if left:
            self._choose(strings, tally, symmetries)
            tally.add(slice(None), copies.tally(slice(None), strings, self._bases(), left))
        return self._choose(strings, tally, symmetries)

    def _bases(self, importance: NDArray | None = None) -> NDArray:
        """The settings that leave the least error in the scaled columns, best first."""
        matrix, variance = self.averages_.matrix, self.factors_.variance
        # The signal-to-noise ratio that one setting gives to one of a column's strings.
        gain = max(self.copies_ / MOST_SETTINGS, 1) * variance / self.factors_.noise
        stakes = self.weights_**2 * variance
        if importance is not None and (usual := np.average(importance, weights=stakes)):
            stakes *= importance / usual + _UNGUIDED_SHARE

        def worth(counts: NDArray) -> NDArray:
            had = 1 + gain * (counts @ matrix)
            return matrix @ (stakes * gain / (had * (had + gain * self.averages_.sizes / 2)))

        return choose_bases(self.averages_.strings, worth, MOST_SETTINGS)


def _check_rows(X: object, n_qubits: int | None) -> int:
    if not isinstance(X, QuantumRows):
        learnt = "" if n_qubits is None else ", as the rows of training were"
        raise InputError(
            f"X must be States or Shadows{learnt}, but it was a {type(X).__name__}. "
            "For state vectors, give States(X)."
        )
    if not len(X):
        raise InputError("X must have one state at least, but it had none.")
    if n_qubits not in (None, X.n_qubits):
        raise InputError(
            f"X must have states of {n_qubits} qubits, as in training, but they had {X.n_qubits}."
        )
    return X.n_qubits
