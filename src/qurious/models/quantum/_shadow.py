"""The features of the shadow kernel (Huang et al., arXiv:2106.12627).

Its exponent, the mean over pairs of snapshots of exp(sum_q tr(a_q b_q) / n), takes a time that is
quadratic in the snapshots. But its expectation is a constant times the sum of w^k <P>_a <P>_b over
all Pauli strings P, on any k qubits. The weight w is small, so strings on up to three qubits are
enough, and where those are many a random few stand for the rest.
"""

from dataclasses import dataclass
from itertools import combinations
from math import comb, cosh, sinh
from typing import Any

import numpy as np

from qurious.measurement import PauliStrings, Tally
from qurious.models.quantum._averages import Averages
from qurious.models.quantum._factors import Factors
from qurious.models.quantum._reader import PauliReader

_SUPPORTS_A_QUBIT = 5  # of each size, which makes the time linear in the qubits
_VAGUE = 1e6  # a prior variance under which each estimate stays as it was measured


@dataclass(eq=False, repr=False, kw_only=True)
class ShadowReader(PauliReader):
    """The reader for `kernel="shadow"`, which keeps every string and leaves the noise in."""

    def _strings(self) -> PauliStrings:
        n, rng = self.n_qubits_, np.random.default_rng(0)
        supports: list[Any] = []
        for size in 1, 2, 3:
            if comb(n, size) <= _SUPPORTS_A_QUBIT * n:
                supports += combinations(range(n), size)
            else:
                supports += [
                    rng.choice(n, size, replace=False) for _ in range(_SUPPORTS_A_QUBIT * n)
                ]
        return PauliStrings.on(n, supports)

    def _choose(self, strings: PauliStrings, tally: Tally, symmetries: Any) -> Tally:
        n, sizes, each = self.n_qubits_, strings.lengths, np.arange(len(strings))
        averages = Averages(strings, np.array([each, each]), tally.overall_means)
        w = sinh(4.5 / n) / 9 / (1 + (cosh(4.5 / n) - 1) / 3)
        stands_for = (
            np.array([comb(n, k) * 3**k for k in range(4)])[sizes] / np.bincount(sizes)[sizes]
        )
        factors = Factors(np.zeros((len(each), 0)), np.full(len(each), _VAGUE), np.ones(len(each)))
        return self._adopt(averages, averages(tally), factors, np.sqrt(w**sizes * stands_for))
