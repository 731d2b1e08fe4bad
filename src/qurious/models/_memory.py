"""What a variational model has paid for, and keeps from one round of training to the next."""

from dataclasses import dataclass, field, replace

from numpy.typing import NDArray

from qurious.models._allowance import times_affordable
from qurious.models._objective import Objective
from qurious.models._posterior import Posterior
from qurious.models._response import Response, is_small, measure_response, n_circuits


@dataclass
class Memory:
    """`pool` holds the unlabelled rows, and `labelled` the objective of the last round."""

    pool: NDArray | None = None
    labelled: Objective | None = None
    posterior: Posterior | None = None
    incumbent: NDArray | None = None
    responses: dict[tuple, Response] = field(default_factory=dict)

    def response(self, curved: bool) -> Response | None:
        """The response of the last round's circuit, if that has been measured."""
        return self.labelled and self.responses.get(_key(replace(self.labelled, curved=curved)))

    def can_respond(self, objective: Objective) -> bool:
        """Whether the response is known, or is small enough to measure within the budget."""
        circuit, observables, device = (
            objective.circuit,
            objective.readout.observables,
            objective.device,
        )
        return _key(objective) in self.responses or (
            is_small(circuit, observables)
            and times_affordable(device, device.quote(n_circuits(circuit, observables), 1)) >= 1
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
    device = None if objective.device.exact else objective.device
    return device, objective.circuit, objective.readout.observables
