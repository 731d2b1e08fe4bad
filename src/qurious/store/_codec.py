"""Python values as JSON and plain arrays, and back, exactly.

What JSON holds exactly is written as itself. Anything else is `{tag: contents}`. Arrays and
instances stand once in tables and are referred to by number, so a device that two models shared
is still shared after loading.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import MT19937, PCG64, PCG64DXSM, SFC64, Generator, Philox, RandomState

from qurious.circuits import PauliSum, is_qiskit_operator
from qurious.errors import InputError
from qurious.store._catalogue import CATALOGUE
from qurious.store._instances import put_together, tag_of, take_apart

_COLLECTIONS = {cls.__name__: cls for cls in (tuple, set, frozenset)}
_BIT_GENERATORS = {cls.__name__: cls for cls in (MT19937, PCG64, PCG64DXSM, Philox, SFC64)}


class Encoder:
    """Encodes values, and gathers the tables that they refer to."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self.instances: list[dict[str, Any]] = []
        # Each value is held beside its reference so that its id cannot be reused.
        self._seen: dict[int, tuple[Any, dict[str, int]]] = {}

    def encode(self, value: Any, where: str) -> Any:
        """`value` as JSON data. `where` names it in a refusal."""
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return value
        if id(value) in self._seen:
            return self._seen[id(value)][1]
        if kind is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if kind is complex:
            return {"complex": repr(value)}
        if kind is bytes:
            return {"bytes": value.hex()}
        if kind is list:
            return [self.encode(item, f"{where}[{i}]") for i, item in enumerate(value)]
        if kind in _COLLECTIONS.values():
            return {kind.__name__: self.encode(list(value), where)}
        if kind is dict:
            items = [self.encode(item, f"{where}[{key!r}]") for key, item in value.items()]
            return {"dict": [self.encode(list(value), where), items]}
        if isinstance(value, np.generic):
            array = np.asarray(value)
            return {"scalar": [array.dtype.str, array.tobytes().hex()]}
        if kind in (np.ndarray, np.memmap):
            return self._array(value, where)
        if kind is RandomState:
            return {"random_state": self.encode(value.get_state(legacy=False), where)}
        if kind is Generator:
            return {"generator": self.encode(value.bit_generator.state, where)}
        if is_qiskit_operator(value):
            return self.encode(PauliSum.of(value), where)
        if tag := tag_of(value):
            return self._instance(tag, value, where)
        raise InputError(
            f"{where} must be plain data or one of qurious's own classes to go in a model file, "
            f"but it was a {kind.__module__}.{kind.__qualname__}. "
            "Replace it, or save with a tool that stores code, such as joblib."
        )

    def _array(self, array: np.ndarray, where: str) -> dict[str, Any]:
        if array.dtype.hasobject:  # .npy would pickle these
            items = self.encode(array.ravel().tolist(), where)
            return {"items": [array.dtype.char, list(array.shape), items]}
        self.arrays.append(array)
        return self._remember(array, {"array": len(self.arrays) - 1})

    def _instance(self, tag: str, instance: Any, where: str) -> dict[str, int]:
        parameters, fitted = (
            {name: self.encode(value, f"{where}.{name}") for name, value in part.items()}
            for part in take_apart(instance)
        )
        version = len(CATALOGUE[tag].migrations)
        self.instances.append(
            {"class": tag, "version": version, "parameters": parameters, "fitted": fitted}
        )
        return self._remember(instance, {"instance": len(self.instances) - 1})

    def _remember(self, value: Any, reference: dict[str, int]) -> dict[str, int]:
        self._seen[id(value)] = (value, reference)
        return reference


def check_storable(value: Any, name: str) -> None:
    """Raise `InputError` now if `save` would later refuse `value`, which is called `name`."""
    Encoder().encode(value, name)


class Decoder:
    """Decodes values, given an `Encoder`'s tables."""

    def __init__(self, arrays: Sequence[np.ndarray], instances: Sequence[dict[str, Any]]) -> None:
        self._arrays = arrays
        self._instances: list[Any] = []
        for entry in instances:  # each refers only to earlier ones
            parameters, fitted = (
                {name: self.decode(data) for name, data in entry[part].items()}
                for part in ("parameters", "fitted")
            )
            version = entry.get("version", 0)  # format 1 had no versions
            self._instances.append(put_together(entry["class"], version, parameters, fitted))

    def decode(self, data: Any) -> Any:
        """The value that `Encoder.encode` turned into `data`."""
        if isinstance(data, list):
            return [self.decode(item) for item in data]
        if not isinstance(data, dict):
            return data
        [(tag, contents)] = data.items()
        match tag, self.decode(contents):
            case "float", text:
                return float(text)
            case "complex", text:
                return complex(text)
            case "bytes", text:
                return bytes.fromhex(text)
            case _, items if tag in _COLLECTIONS:
                return _COLLECTIONS[tag](items)
            case "dict", [keys, items]:
                return dict(zip(keys, items, strict=True))
            case "scalar", [dtype, text]:
                return np.frombuffer(bytes.fromhex(text), dtype)[0]
            case "items", ["O" | "T" as dtype, shape, items]:
                return np.fromiter(items, object).astype(dtype).reshape(shape)
            case "array", number:
                return self._arrays[number]
            case "instance", number:
                return self._instances[number]
            case "random_state", state:
                random_state = RandomState(_bit_generator(state))
                random_state.set_state(state)
                return random_state
            case "generator", state:
                return Generator(_bit_generator(state))
        raise ValueError(f"{tag!r} is not a kind of value")


def _bit_generator(state: dict[str, Any]) -> Any:
    bits: Any = _BIT_GENERATORS[state["bit_generator"]]()
    bits.state = state
    return bits
