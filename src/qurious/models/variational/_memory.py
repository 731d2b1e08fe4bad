"""What a variational model has paid for, and keeps from one round of training to the next."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from qurious.measurement import times_affordable
from qurious.models.variational._objective import Objective
from qurious.models.variational._posterior import Posterior
from qurious.models.variational._response import Response, is_small, measure_response, n_circuits


@dataclass
class Memory:
    """`pool` holds the unlabelled rows, and `labelled` the objective of its last round.

    `incumbent` is the posterior's last choice. The counts are of the rows in the last round, and in
    the last trial of a curved boundary. `relevance` weighs the columns.
    """

    pool: NDArray | None = None
    relevance: NDArray | None = None
    labelled: Objective | None = None
    posterior: Posterior | None = None
    incumbent: NDArray | None = None
    n_trained: int = 0
    n_when_curved: int = 0
    curvatures: dict[int, NDArray] = field(default_factory=dict)
    responses: dict[tuple, Response] = field(default_factory=dict)

    def response(self, curved: bool) -> Response | None:
        """The response of the last round's circuit, if that has been measured."""
        if self.labelled is None:
            return None
        return self.responses.get(_key(replace(self.labelled, curved=curved)))

    def curvature(self, n_parameters: int) -> NDArray:
        """The natural gradient's curvature so far. A new class adds parameters, and starts anew."""
        return self.curvatures.setdefault(n_parameters, np.zeros((n_parameters, n_parameters)))

    def knows(self, objective: Objective) -> bool:
        return _key(objective) in self.responses

    def can_respond(self, objective: Objective) -> bool:
        """Whether the response is known, or is small enough to measure within the budget."""
        circuit, observables, device = (
            objective.circuit,
            objective.readout.observables,
            objective.device,
        )
        return self.knows(objective) or (
            is_small(circuit, observables)
            and times_affordable(device, n_circuits(circuit, observables), 1) >= 1
        )

    def respond(self, objective: Objective, shots: int | None) -> Response:
        """The response, measured now if it has not been."""
        if (key := _key(objective)) not in self.responses:
            self.responses[key] = measure_response(
                objective.device,
                objective.circuit,
                objective.readout.observables,
                shots,
                objective.rng,
            )
        return self.responses[key]


def _key(objective: Objective) -> tuple:
    device = objective.device if objective.device.capabilities.sampler else None
    return device, objective.circuit, objective.readout.observables
