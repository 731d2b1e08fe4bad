"""Undo a device's noise, from what it measured at settings whose exact values are known.

Noise shrinks a value towards its observable's mean eigenvalue, and may shift it. With values taken
from that centre, measured = (1 + slope) exact + shift. This is Clifford data regression (Czarnik
et al., arXiv:2005.10189), fitted as a Bayesian line so that a few noisy references do no harm.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# What was believed may be wrong, or the device may have drifted. These are the chances that the
# slope and the shift have not moved, have moved a little, and have moved a long way.
_CHANCES = np.array([0.9, 0.07, 0.03])
_MOVES = np.array([np.diag([0.0, 0.0]), np.diag([0.08, 0.025]), np.diag([0.35, 0.12])]) ** 2
_SHIFT_SHARE = 1 / 8  # of the loss of signal: only relaxation and uneven read-out cause a shift
# Of the correction's own size. On IBM's fake backends and the NMR twin, the best line left 15% to
# 60% of the error.
_MOST_MISFIT = 0.6
_LEAST_GAIN = 0.1  # a weaker signal is lost, and dividing by it would only magnify the noise


@dataclass(frozen=True, eq=False)
class Correction:
    """The lines that map exact values to noisy ones, for each of n measured quantities.

    `mean` (n, 2) holds slopes and shifts, and `covariance` (n, 2, 2) their uncertainty. `misfit`
    (n,) is the variance that no line explains, since noise differs from setting to setting.
    """

    mean: NDArray
    covariance: NDArray
    misfit: NDArray

    @staticmethod
    def expected(losses: NDArray) -> Correction:
        """Before any measurement: no correction, give or take these shares of the signal."""
        spreads = np.diag([1, _SHIFT_SHARE]) * losses[:, None, None]
        return Correction(np.zeros((len(losses), 2)), spreads**2, np.zeros(len(losses)))

    def updated(self, exact: NDArray, measured: NDArray, variance: NDArray) -> Correction:
        """With more references, each array being (n_references, n)."""
        design, errors, noise = _design(exact), measured - exact, variance.mean(axis=0)
        # The misfit is noise too, and is known only once a line has been fitted.
        rough = self._fitted(design, errors, noise, self.misfit)
        line = np.einsum("rnk,nk->rn", design, rough.mean)
        most = _MOST_MISFIT**2 * (line**2).mean(axis=0)
        # The slope takes one degree of freedom, and the shift, with its narrow prior, about half.
        scatter = ((errors - line) ** 2).sum(axis=0) / (len(exact) - 1.5) - noise
        misfit = scatter.clip(0, most) if len(exact) > 2 else most / 4
        return self._fitted(design, errors, noise + misfit, misfit)

    @property
    def gain(self) -> NDArray:
        """The share of the signal that the device keeps."""
        return np.maximum(1 + self.mean[:, 0], _LEAST_GAIN)

    def apply(self, measured: NDArray) -> tuple[NDArray, NDArray]:
        """The corrected values (n_rows, n), and the variance that correcting adds to each."""
        values = (measured - self.mean[:, 1]) / self.gain
        design = _design(values.clip(-1, 1))
        spread = np.einsum("rnk,nkl,rnl->rn", design, self.covariance, design)
        return values, (spread + self.misfit) / self.gain**2

    def _fitted(
        self, design: NDArray, errors: NDArray, noise: NDArray, misfit: NDArray
    ) -> Correction:
        """The posterior for each of `_MOVES`, mixed by how well it explains the references."""
        surprises = errors - np.einsum("rnk,nk->rn", design, self.mean)
        precision = np.einsum("rnk,rnl,n->nkl", design, design, 1 / noise)
        pull = np.einsum("rnk,rn,n->nk", design, surprises, 1 / noise)
        priors = self.covariance + _MOVES[:, None]
        narrowing = np.eye(2) + priors @ precision
        covariances = np.linalg.solve(narrowing, priors)
        steps = np.einsum("mnkl,nl->mnk", covariances, pull)
        evidence = ((steps * pull).sum(axis=2) - np.linalg.slogdet(narrowing)[1]) / 2
        chances = _CHANCES[:, None] * np.exp(evidence - evidence.max(axis=0))
        chances /= chances.sum(axis=0)
        step = np.einsum("mn,mnk->nk", chances, steps)
        apart = (steps - step)[..., None] * (steps - step)[..., None, :]
        covariance = np.einsum("mn,mnkl->nkl", chances, covariances + apart)
        return Correction(self.mean + step, covariance, misfit)


def _design(values: NDArray) -> NDArray:
    return np.stack([values, np.ones_like(values)], axis=-1)
