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
from qurious.devices._snapshots import Snapshots
from qurious.devices.mitigation import Noise
from qurious.errors import DeviceError, InputError, check_choice, check_index, check_number
from qurious.measurement import Job, Samples

_DEPOLARIZED_QUBITS = 4  # for each two-qubit gate: its own two, and a one-qubit gate on each


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Simulator(Device):
    """Simulates circuits on this computer, exactly or from shots. It is the default device.

    Without `shots`, values have no noise, gradients come from the adjoint method, and `states` and
    `fidelities` can be read. With `shots`, it behaves as hardware does: values are estimated from
    counts, and gradients come from the parameter-shift rule. The methods are those of
    `qurious.devices.Device`.

    Parameters
    ----------
    shots
        The shots for each circuit, unless a call asks for another number. None gives exact values.
    timing
        The seconds that `cost` counts for each job, circuit and shot, to imitate a processor.
    budget
        A limit on all that this device may spend.
    random_state
        The seed for the shots of calls that bring no generator of their own.
    mitigation
        None leaves the noise in, and "auto" corrects it wherever that lowers the error.
    depolarizing
        After each gate, the probability that each qubit it touched is fully mixed. Needs `shots`.
    readout_error
        The probability that each measured bit, post-selected ones too, is flipped. Needs `shots`.
    method
        "auto" takes the method that should be quickest. "state_vector", "contraction", "sweep" or
        "mps" (matrix product states) forces one, and a request that it cannot serve is refused.
    max_bond
        The largest bond dimension that a matrix product state may have.
    truncate
        Whether to cut bonds down to `max_bond`, where otherwise `TooLargeError` would be raised.
        An exact method is still taken where it is quicker.

    Raises
    ------
    InputError
        If a setting is out of range, or noise is asked for without shots.

    Notes
    -----
    Only a matrix product state discards anything, and without `truncate` it keeps fidelities and
    the values of strings within 1e-6 of the truth. A weighted sum adds up those errors with its
    coefficients. The other methods are exact up to rounding.

    ============  ======================  ======================================================
    Method        Gives                   Limits
    ============  ======================  ======================================================
    state_vector  Everything              The state of the qubits that matter must fit in memory
    contraction   Values, gradients       A few layers, on six qubits or more; no post-selection
    sweep         Values, shots,          Gates on one or two qubits, but no dense `unitary` on
                  fidelities              two; post-selection only with shots
    mps           All but states          Dense gates on four qubits at most; no depolarising
    ============  ======================  ======================================================

    A sweep of a chain of L layers holds L + 1 qubits at a time, and may hold 11 for values and 21
    for shots and fidelities. How a layer is written does not matter: `h`, `rzz`, `h` and `cx`,
    `rz`, `cx` each count as one gate. Nor does the numbering of the qubits.

    Shots are real bit strings, with every correlation, unless measuring all the qubits together
    needs a sweep of more than 14. They may then be measured in patches, from separate shots. Each
    observable still has its exact distribution, but the shot noise of different patches is
    independent. Depolarising noise takes a density matrix or, on a wide circuit, random Pauli
    errors in each shot. Both are exact.

    Examples
    --------
    >>> from qurious import Circuit, Simulator
    >>> bell = Circuit(2).h(0).cx(0, 1)
    >>> Simulator().measure(bell, ["ZZ", "00"]).values.round(6)
    array([[1. , 0.5]])
    >>> device = Simulator(shots=1000, random_state=0)
    >>> device.expectation(bell, "ZZ"), device.cost.shots
    (array([1.]), 1000)
    """

    depolarizing: float = 0.0
    readout_error: float = 0.0
    mitigation: str | None = None
    method: str = "auto"
    max_bond: int = engine.MAX_BOND
    truncate: bool = False
    _most_seconds = float("inf")  # that the simulation of one job may take

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("method", self.method, engine.METHOD_NAMES)
        check_index("max_bond", self.max_bond, least=1)
        for name in ("depolarizing", "readout_error"):
            if check_number(name, getattr(self, name), 0, 1) and self.shots is None:
                raise InputError(f"{name} needs a sampled simulator: add shots=1024.")

    @property
    def description(self) -> str:
        """A phrase that says whether it is exact, sampled, noisy or truncated."""
        noise = "noisy " if self.depolarizing or self.readout_error else ""
        name = f"{noise}sampled simulator" if self.shots else "exact simulator"
        if self.truncate:
            return f"{name.removeprefix('exact ')} with bonds truncated to {self.max_bond}"
        return name

    @property
    def truncation_error(self) -> float:
        """The most that any expectation, probability or fidelity so far can be off by `truncate`.

        This is a strict bound, and the true error of a local observable is usually far smaller.
        Post-selection raises it, and it says nothing of gradients.
        """
        return self._truncation_error[0]

    @property
    def simulates_mixed_states(self) -> bool:
        """Whether it has depolarising noise, which can need a density matrix."""
        return self.depolarizing > 0

    @cached_property
    def capabilities(self) -> Capabilities:
        """States and adjoint gradients if it is exact, and otherwise samples."""
        if self.shots is not None:
            is_ideal = type(self) is Simulator and not self.noisy  # a subclass runs its own jobs
            snapshots = Snapshots(self._ledger, self.quote) if is_ideal else None
            return super().capabilities._replace(snapshots=snapshots)
        exact = Exact(self._ledger, lru_cache(self.quote), self._options)
        return Capabilities(states=exact.states, adjoint=exact)

    @cached_property
    def _noise(self) -> Noise | None:
        noise = Noise(_DEPOLARIZED_QUBITS * self.depolarizing, self.readout_error)
        return noise if self.depolarizing or self.readout_error else None

    def fidelities(
        self, circuit: Circuit, A: ArrayLike, B: ArrayLike | None = None, w: ArrayLike | None = None
    ) -> NDArray:
        r"""Return the Gram matrix: the fidelity of each pair of rows' states.

        .. math:: K_{ij} = |\langle \psi(a_i) | \psi(b_j) \rangle|^2

        It costs one circuit a row. Unlike `states`, it works for wide circuits.

        Parameters
        ----------
        circuit
            Prepares a row's state. After post-selection, that state is normalised.
        A
            Rows of features.
        B
            The rows to compare them with. None means `A` again, which takes half the time.
        w
            The circuit's weights, if it has any.

        Returns
        -------
        ndarray
            The fidelities, of the shape (len(A), len(B)).

        Raises
        ------
        DeviceError
            If the simulator has shots.

        Examples
        --------
        >>> from qurious import Circuit, Simulator, feature
        >>> Simulator().fidelities(Circuit(1).ry(0, feature(0)), [[0.0], [2.0]]).round(2)
        array([[1.  , 0.29],
               [0.29, 1.  ]])
        """
        if (exact := self.capabilities.adjoint) is None:
            raise DeviceError(f"The {self.description} gives no fidelities; Simulator() does.")
        return exact.fidelities(circuit, A, B, w)

    def _noisy_copy(self) -> Device:
        return replace(self, budget=None)

    def _run(self, job: Job, rng: Generator) -> Samples:
        noise = self.depolarizing, self.readout_error
        blocks = sample(job, *noise, self._options, rng, self._most_seconds)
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
