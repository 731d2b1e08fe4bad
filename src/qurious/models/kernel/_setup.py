"""A kernel model's options, the rows that they accept, and the kernel that they build."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import partial
from typing import Any, ClassVar

from numpy.typing import ArrayLike, NDArray

from qurious.circuits import Circuit
from qurious.devices import Device, Ledger
from qurious.errors import InputError, check_choice, check_index, check_number
from qurious.models._base import QuantumModel
from qurious.models._rows import takes_states
from qurious.models._simulation import SIMULATED_CIRCUITS
from qurious.models.kernel._alignment import aligned
from qurious.models.kernel._build import equip, plan_kernel, tuning_gram
from qurious.models.kernel._design import KERNELS, KernelConfig
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._local import LocalKernel, on_states
from qurious.models.kernel._lssvm import LEAST_GAMMA, GammaSearch
from qurious.models.kernel._solver import IncrementalSolver
from qurious.models.quantum import PauliReader, ShadowReader


@dataclass(eq=False, repr=False)
class KernelSetup(QuantumModel):
    """Fixes `kernel_` from the first rows. `KernelClassifier` describes the parameters."""

    kernel: str = "auto"
    _: KW_ONLY
    encoding: str | Circuit = "auto"
    n_qubits: int | None = None
    n_layers: int | None = None
    n_registers: int | None = None
    entangle: bool = True
    angle_scale: float | None = None
    gamma: float | None = None
    weights: ArrayLike | None = None
    align: int = 0
    method: str = "auto"
    n_landmarks: int | None = None
    train_shots: int | None = None
    _simulated: tuple[NDArray, NDArray] | None = field(init=False, default=None)
    _is_checked = False
    _most_observables = None
    concentration_ = ""
    _gamma_search: ClassVar[GammaSearch]

    @abstractmethod
    def _targets(self, y: NDArray) -> NDArray:
        """(n_rows, n_scores): what the scores of rows with these labels should be."""

    def _takes_complex_rows(self) -> bool:
        if self._has_reader:
            return False
        return not hasattr(self, "kernel_") or self.kernel_.encoding.is_complex

    def _reads_amplitudes(self) -> bool:
        if self._has_reader or self.kernel == "linear":
            return False
        if self.preparation_:
            return bool(self.preparation_.loads)
        is_complex = hasattr(self, "kernel_") and self.kernel_.encoding.is_complex
        return is_complex or takes_states(self.encoding)

    def _acts_on_states(self) -> bool:
        if self.kernel != "fidelity" and self.encoding == "auto":
            return False
        if not self._device.exact:
            raise InputError(
                "This kernel needs the states' amplitudes, but a sampled device can only measure "
                "States. Leave kernel and encoding out. If the amplitudes are known, give them as "
                'an array, with encoding="amplitude".'
            )
        return True

    def _new_reader(self) -> PauliReader:
        reader = super()._new_reader()
        return ShadowReader(copies=reader.copies) if self.kernel == "shadow" else reader

    @property
    def _device(self) -> Device:
        """Once a reader has measured the states, what is left to do is classical."""
        return self._default_device if self._has_reader else super()._device

    def _check_rows(self, X: Any, reset: bool = False) -> NDArray:
        rows = super()._check_rows(X, reset)
        # States that come later may be complex, though these are not.
        is_complex = (
            self.preparation_ and self._reads_amplitudes() if reset else self._takes_complex_rows()
        )
        return rows.astype(complex) if is_complex else rows

    def _start(
        self,
        X: NDArray,
        weights: NDArray | None,
        labels: NDArray | None = None,
        relevance: NDArray | None = None,
        by_label: bool = False,
    ) -> None:
        if self.gamma is not None:
            check_number("gamma", self.gamma, least=LEAST_GAMMA)
        config = replace(self._config(relevance), by_label=by_label)
        if self._has_reader:
            return self._adopt(LocalKernel.of(self.reader_, config), 0)
        with Ledger() as tuning:
            kernel = plan_kernel(config, X, weights, self._device, self.budget, self.seed_)
            if check_index("align", self.align) and labels is not None and weights is not None:
                targets, gram = self._targets(labels), partial(tuning_gram, config)
                kernel = aligned(kernel, X, targets, weights, self.align, gram)
            kernel = equip(kernel, config, X, self.budget)
        return self._adopt(kernel, int(tuning.other_costs.get(SIMULATED_CIRCUITS, 0)))

    def _adopt(self, kernel: QuantumKernel, n_simulated: int) -> None:
        self.simulated_circuits_ = vars(self).get("simulated_circuits_", 0) + n_simulated
        self.kernel_, self.concentration_, self._is_checked = kernel, "", False
        self._solver = IncrementalSolver(self.kernel_, self._gamma_search)
        self._simulated = None

    def _config(self, relevance: NDArray | None) -> KernelConfig:
        names = {each.name for each in fields(KernelConfig)} & vars(self).keys()
        options = {name: vars(self)[name] for name in names}
        check_choice("kernel", self.kernel, ["auto", *KERNELS, "shadow"])
        if self.kernel == "shadow" and not self._has_reader:
            raise InputError('kernel="shadow" takes States or Shadows, with encoding left out.')
        if self.kernel in ("auto", "shadow"):
            options["kernel"] = "projected" if self._has_reader else "fidelity"
        if self.preparation_:
            options |= on_states(self.preparation_, self.encoding)
        return KernelConfig(**options, relevance=relevance)
