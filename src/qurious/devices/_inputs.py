"""Check and convert what callers pass to a device."""

from cmath import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.circuits import Circuit
from qurious.errors import DeviceError, InputError

_SHORT = 4096  # numbers; BLAS starts no threads for a shorter dot product
_FLOAT = np.dtype(float)


def check_inputs(
    circuit: Circuit, X: ArrayLike | None, w: ArrayLike | None
) -> tuple[NDArray, NDArray]:
    """Return `X` and `w` as the engine wants them. No `X` means one row without features."""
    if not isinstance(circuit, Circuit):
        raise InputError(f"circuit must be a Circuit, but it was a {type(circuit).__name__}.")
    rows, weights = _numbers("X", [[]] if X is None else X), _numbers("w", [] if w is None else w)
    if rows.ndim != 2 or rows.shape[1] < circuit.n_features:
        raise InputError(
            f"X must have the shape (n_rows, {circuit.n_features}) or wider for this circuit, "
            f"but its shape was {rows.shape}."
        )
    if weights.ndim != 1 or len(weights) < circuit.n_weights or weights.dtype.kind == "c":
        raise InputError(
            f"w must be a vector of {circuit.n_weights} or more real numbers for this circuit, "
            f"but it was {weights.dtype} with the shape {weights.shape}."
        )
    return rows, weights


def _numbers(name: str, values: Any) -> NDArray:
    array = values
    if not (type(array) is np.ndarray and array.dtype is _FLOAT and array.flags.carray):
        try:
            array = np.asarray(values)
            kind = complex if array.dtype.kind == "c" else float
            array = np.require(array, kind, ["C", "A", "W"])
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must be an array of numbers: {error}") from None
    # A dot product is quickest, but a long one leaves BLAS's threads spinning on our cores.
    passed = array.size < _SHORT and isfinite(np.vdot(array, array))
    if not passed and not np.isfinite(array).all():
        where = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(f"{name} must be finite, but {name}{where} was {array[tuple(where)]}.")
    return array


def check_width(description: str, width: int | None, circuit: Circuit) -> None:
    if width is not None and circuit.n_qubits > width:
        raise DeviceError(
            f"The {description} cannot run this circuit of {circuit.n_qubits} qubits: it has "
            f"{width}. Use fewer qubits, or a larger backend."
        )
