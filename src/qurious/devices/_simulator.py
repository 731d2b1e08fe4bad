"""The simulator: exact, or sampled like hardware."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from numpy.typing import ArrayLike, NDArray

from qurious import engine
from qurious.circuits import Circuit
from qurious.devices._base import Generator
from qurious.devices._capabilities import Capabilities, Exact
from qurious.devices._device import Device
from qurious.devices._sampling import sample
from qurious.devices.mitigation import Noise
from qurious.errors import DeviceError, InputError, check_choice, check_index, check_number
from qurious.measurement import Job, Samples

_DEPOLARIZED_QUBITS = 4  # for each two-qubit gate: its own two, and a one-qubit gate on each


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Simulator(Device):
    """Exact by default. With `shots`, it behaves as hardware does and returns only counts.

    Noise needs shots. After each gate, each qubit that it touched is fully mixed with probability
    `depolarizing`. Each measured bit, post-selected ones too, flips with `readout_error`.
    Noise that was asked for is left in, unless `mitigation` is "auto".

    `method` is "auto", which takes the cheapest, or one of "state_vector", "contraction", "sweep"
    and "mps". Values are exact to 1e-6. A circuit whose matrix product state needs a bond above
    `max_bond`, and that no other method can hold, raises `TooLargeError`. With `truncate`, its
    bonds are cut to `max_bond` instead, and `truncation_error` bounds the error.
    """

    depolarizing: float = 0.0
    readout_error: float = 0.0
    mitigation: str | None = None
    method: str = "auto"
    max_bond: int = engine.MAX_BOND
    truncate: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("method", self.method, engine.METHOD_NAMES)
        check_index("max_bond", self.max_bond, least=1)
        for name in ("depolarizing", "readout_error"):
            if check_number(name, getattr(self, name), 0, 1) and self.shots is None:
                raise InputError(f"{name} needs a sampled simulator: add shots=1024.")

    @property
    def description(self) -> str:
        noise = "noisy " if self.depolarizing or self.readout_error else ""
        name = f"{noise}sampled simulator" if self.shots else "exact simulator"
        if self.truncate:
            return f"{name.removeprefix('exact ')} with bonds truncated to {self.max_bond}"
        return name

    @property
    def truncation_error(self) -> float:
        """The most that any expectation, probability or fidelity so far can be off by `truncate`.

        This is a strict bound, and the true error of a local observable is usually far smaller.
        """
        return self._truncation_error[0]

    @property
    def simulates_mixed_states(self) -> bool:
        return self.depolarizing > 0

    @cached_property
    def capabilities(self) -> Capabilities:
        if self.shots is not None:
            return super().capabilities
        exact = Exact(self._ledger, lru_cache(self.quote), self._options)
        return Capabilities(states=exact.states, adjoint=exact)

    @cached_property
    def _noise(self) -> Noise | None:
        noise = Noise(_DEPOLARIZED_QUBITS * self.depolarizing, self.readout_error)
        return noise if self.depolarizing or self.readout_error else None

    def fidelities(
        self, circuit: Circuit, A: ArrayLike, B: ArrayLike | None = None, w: ArrayLike | None = None
    ) -> NDArray:
        """The Gram matrix |<a|b>|^2 of the states of the rows of `A` and of `B`, or of `A` again.

        It has the shape (len(A), len(B)), and costs one circuit a row. Unlike `states`, it works
        for wide circuits. Raises `DeviceError` if the simulator has shots.
        """
        if (exact := self.capabilities.adjoint) is None:
            raise DeviceError(f"The {self.description} gives no fidelities; Simulator() does.")
        return exact.fidelities(circuit, A, B, w)

    def _noisy_copy(self) -> Device:
        return replace(self, budget=None)

    def _run(self, job: Job, rng: Generator) -> Samples:
        blocks = sample(job, self.depolarizing, self.readout_error, self._options, rng)
        return Samples(blocks, self._quote(job))

    @cached_property
    def _truncation_error(self) -> list[float]:
        return [0.0]

    @cached_property
    def _options(self) -> engine.Options:
        largest = self._truncation_error

        def record(error: float) -> None:
            largest[0] = max(largest[0], float(error))

        return engine.Options(self.method, self.max_bond, record if self.truncate else None)
