"""A circuit as a layer of a network, on any device."""

from __future__ import annotations  # the manual is built with a mock of PyTorch

from collections.abc import Sequence
from math import pi, prod
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from qurious.circuits import Circuit, InputOffsets, Observable, as_observables, count_weights
from qurious.devices import Device, Simulator
from qurious.errors import InputError, QuriousError
from qurious.measurement import bases_of


class QuantumLayer(torch.nn.Module):
    """A circuit as a layer of a PyTorch network.

    The circuit reads the input's last axis as its row, unscaled, and the output holds each
    observable's expectation value. Gradients by the weights and by the input come from the adjoint
    method on the exact simulator, and from parameter shifts elsewhere. Only those that are needed
    are measured. Every circuit counts against the budgets of the device and of any open `Ledger`.

    Parameters
    ----------
    circuit
        The circuit. `from_qiskit` and `from_pennylane` convert one that you already have.
    observables
        A string such as "ZI", a weighted sum, a `SparsePauliOp`, or a list of those.
    device
        Where circuits run. The default is the exact simulator.
    initial_weights
        The starting weights. By default PyTorch's generator draws them evenly from 0 to 2 pi.
    dtype
        The type of the weights. Circuits always run on the CPU in float64, and the results are
        converted.

    Attributes
    ----------
    weight
        The one parameter, and all that `state_dict` holds. Entry j is `weight(j)`.

    Raises
    ------
    InputError
        If the input has the wrong width.
    QuriousError
        If second derivatives are asked for.

    Examples
    --------
    >>> from qurious import feature, weight
    >>> layer = QuantumLayer(Circuit(1).ry(0, weight(0) * feature(0)), ["Z", "X"])
    >>> layer(torch.zeros(5, 1)).shape
    torch.Size([5, 2])
    """

    def __init__(
        self,
        circuit: Circuit,
        observables: Observable | Sequence[Observable],
        device: Device | None = None,
        *,
        initial_weights: ArrayLike | Tensor | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        if not isinstance(circuit, Circuit):
            raise InputError(
                f"circuit must be a Circuit, but it was a {type(circuit).__name__}. "
                "Convert it with from_qiskit or from_pennylane."
            )
        if not isinstance(device, Device | None):
            raise InputError(
                f"device must be one of qurious's, such as Simulator(), but it was {device!r}. "
                "To move the weights, call .to() on the layer."
            )
        self.circuit, self.observables = circuit, as_observables(observables)
        self.device = device or Simulator()
        bases_of(circuit, self.observables)  # refuses a bad observable now
        n_weights = count_weights(circuit, self.observables)
        self.weight = torch.nn.Parameter(torch.empty(n_weights, dtype=dtype))
        if initial_weights is None:
            self.reset_parameters()
            return
        given = _array(initial_weights) if isinstance(initial_weights, Tensor) else initial_weights
        if len(given := np.array(given, float).ravel()) != n_weights:
            raise InputError(f"initial_weights must be {n_weights} numbers, not {len(given)}.")
        if not np.isfinite(given).all():
            raise InputError("initial_weights must be finite, but one was not.")
        self.weight.data.copy_(torch.from_numpy(given))

    def reset_parameters(self) -> None:
        """Draw the weights afresh."""
        torch.nn.init.uniform_(self.weight, 0, 2 * pi)

    def forward(self, input: Tensor) -> Tensor:
        """Return (..., n_observables) expectation values for (..., n_features) inputs."""
        if not isinstance(input, Tensor):
            raise InputError(
                f"The input must be a tensor, but it was a {type(input).__name__}. "
                "Convert it with torch.as_tensor."
            )
        shape, width = input.shape, self.circuit.n_features
        if shape[-1:] != (width,):
            raise InputError(
                f"The circuit reads {width} features, but the input's shape was {tuple(shape)}."
            )
        if len(shape) == 2:
            return _Expectations.apply(input, self.weight, self)
        values = _Expectations.apply(input.reshape(prod(shape[:-1]), width), self.weight, self)
        return values.reshape(*shape[:-1], len(self.observables))

    def extra_repr(self) -> str:
        """Return the text that PyTorch prints for this layer."""
        return f"{self.circuit!r}, {len(self.observables)} observables, {self.device.description}"


class _Expectations(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, layer: QuantumLayer) -> Tensor:
        # Copies, so that the gradient is that of this pass even if the tensors change meanwhile.
        X, w = _array(rows), _array(weight)
        at = layer.device.measure(layer.circuit, layer.observables, X, w)
        ctx.measured = layer, X, w, at, rows, weight
        return _tensor(at.values, torch.promote_types(rows.dtype, weight.dtype).to_real(), rows)

    @staticmethod
    def backward(ctx: Any, *by_output: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        if torch.is_grad_enabled():
            raise QuriousError("QuantumLayer has no second derivatives: drop create_graph=True.")
        layer, X, w, at, rows, weight = ctx.measured
        device, circuit, observables = layer.device, layer.circuit, layer.observables
        cotangents = _array(by_output[0])
        wants_rows, wants_weight, _ = ctx.needs_input_grad
        if not wants_rows:
            gradient = device.pull_back(circuit, observables, X, w, at, cotangents)
            return None, _tensor(gradient, weight.dtype, weight), None
        offsets = InputOffsets.of(circuit, X, w, exact=device.exact, frozen=not wants_weight)
        jacobian = device.pull_back(
            offsets.circuit, observables, offsets.X, offsets.w, at, cotangents, per_row=True
        )
        by_weight = _tensor(jacobian[:, : len(w)].sum(axis=0), weight.dtype, weight)
        by_rows = _tensor(offsets.by_inputs(jacobian), rows.dtype, rows)
        return by_rows, by_weight if wants_weight else None, None


def _array(tensor: Tensor) -> NDArray:
    """A copy in double precision."""
    wide = torch.complex128 if tensor.is_complex() else torch.float64
    return tensor.to("cpu", wide, copy=True).numpy(force=True)


def _tensor(array: NDArray, dtype: torch.dtype, beside: Tensor) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).to(beside.device, dtype)
