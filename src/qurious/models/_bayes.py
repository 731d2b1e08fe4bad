"""Train a circuit of a few weights through its posterior, in place of an optimiser."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qurious.models._ansatz import Ansatz
from qurious.models._lean import lean
from qurious.models._objective import Objective
from qurious.models._posterior import MOST_WEIGHTS, Hypotheses, Posterior, infer
from qurious.models._readout import Readout
from qurious.models._response import Response, is_small

_SCALES = np.geomspace(0.5, 64, 15)


def suits_posterior(ansatz: Ansatz) -> bool:
    """Whether the circuit has few enough weights and angles, for two classes."""
    circuit = ansatz.circuit
    if ansatz.stiffness.any() or not 0 < circuit.n_weights <= MOST_WEIGHTS:
        return False
    observables = Readout.start(circuit, 2, 1.0).observables
    return is_small(lean(circuit, observables, ansatz.bends), observables)


def posterior_of(objective: Objective, response: Response, like: NDArray) -> Posterior:
    """`like` holds features such as the model will meet, labelled or not."""
    sample = np.random.default_rng(0).permutation(like)
    n_weights, free_readout = len(objective.ansatz.centre), objective.loss == "cross_entropy"
    hypotheses = Hypotheses.of(response, sample, n_weights, free_readout)
    return infer(hypotheses, objective.X, objective.codes, objective.sample_weight, objective.rng)


def best_parameters(objective: Objective, posterior: Posterior) -> tuple[NDArray, float]:
    """The parameters with the fewest expected mistakes, and their loss."""
    point = posterior.best(objective.rng)
    (weights,), (threshold,), (sign,) = posterior.hypotheses.unpack(point[None], usable=True)
    objective, signs = (
        replace(objective, response=posterior.hypotheses.response),
        objective.readout.signs,
    )
    # The posterior fixes the boundary. The loss only chooses how sharp the probabilities are.
    choices = [
        objective.pack(weights, replace(objective.readout, scale=scale, offset=-scale * threshold))
        for scale in np.outer(_SCALES if posterior.hypotheses.free_readout else 1, sign * signs)
    ]
    losses = [objective.value(theta) for theta in choices]
    return choices[np.argmin(losses)], min(losses)
