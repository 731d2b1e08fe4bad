"""Notice and name what differs between the start of a run and its resumption."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any

import numpy as np

from qurious._toml import read_toml
from qurious.data import Dataset

# Where an instrument is plugged in may change when it is repaired, and shapes no measurement.
_WIRING = ("port", "address", "host", "timeout")
_IMAGE_KINDS = {"image": "characters", "photo": "photos"}  # by their names in a fingerprint
# How the first release wrote down the default timing of IBM's back ends, and how it is written now.
_IBM_TIMINGS = "=2.0, circuit_seconds=0.0, ", "=2.0, circuit_seconds=0.005, "


def plain_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that were given, as flat JSON data. A device's file counts by what it says."""
    if str(device := settings.get("device")).lower().endswith(".toml"):
        settings = {**settings, "device": read_toml(str(device))}
    return json.loads(json.dumps(dict(_flat(settings)), default=str))


def changed_settings(then: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, str]:
    """A phrase for each setting that differs."""

    def shown(value: Any) -> str:
        return "not set" if value is None else repr(value)

    return {
        name: f"{name} was {shown(then.get(name))} and is now {shown(now.get(name))}"
        for name in {**then, **now}
        if _comparable(then.get(name)) != _comparable(now.get(name))
    }


def _comparable(value: Any) -> Any:
    return value.replace(*_IBM_TIMINGS) if isinstance(value, str) else value


def fingerprint(dataset: Dataset) -> dict[str, Any]:
    """Digests of what was read, so a file may be moved, or saved again in another form."""
    if dataset.photos:
        kind, parts = "photo", dict(zip(image_names(dataset), dataset.photos.digests, strict=True))
    elif dataset.characters:
        kind, digests = "image", defaultdict[str, Any](sha256)
        for name, character in zip(image_names(dataset), dataset.characters, strict=True):
            digests[name].update(character.glyph.tobytes())
        parts = {name: digest.hexdigest()[:32] for name, digest in digests.items()}
    elif (table := dataset.table) is not None:
        kind, ignored = "column", set(map(table.find, dataset.ignore))
        parts = {n: table.digest(n)[:32] for n in table.columns if n not in ignored}
        parts |= {name: _digest(array) for name, array in dataset.quantum.items()}
    else:
        kind, parts = "array", {"X": _digest(dataset.array), "y": _digest(dataset.y)}
    return {"rows": len(dataset), "kind": kind, "parts": list(map(list, parts.items()))}


def read_as_before(options: Mapping[str, Any], then: Mapping[str, Any] | None) -> dict[str, Any]:
    """Options for `load_dataset` that keep to the kind of images in the fingerprint `then`.

    So a run goes on as it began, whatever its images look like now, unless the user chooses anew.
    """
    if then is None or then["kind"] not in _IMAGE_KINDS or options.get("network"):
        return dict(options)
    return {**options, "images": options.get("images") or _IMAGE_KINDS[then["kind"]]}


def image_names(dataset: Dataset) -> list[str]:
    """Each row's image file, from the folder that holds them all."""
    paths = [path.absolute() for path in dataset.paths]
    root = os.path.commonpath({path.parent for path in paths})
    return [path.relative_to(root).as_posix() for path in paths]


def changed_data(then: Mapping[str, Any], now: Mapping[str, Any]) -> str | None:
    """Say how two fingerprints differ, if they do."""
    was, is_now = (_IMAGE_KINDS.get(data["kind"]) for data in (then, now))
    if was and is_now and was != is_now:
        return f"it was read as {was} and is now read as {is_now}"
    if then["rows"] != now["rows"] and not is_now:
        return f"it had {then['rows']:,} rows and now has {now['rows']:,}"
    old, new = dict(then["parts"]), dict(now["parts"])
    changes = [
        f"{name!r} {'is new' if name not in old else 'differs' if name in new else 'is gone'}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]
    if changes:
        more = f", and {len(changes) - 5:,} more have changed" if len(changes) > 5 else ""
        return f"{now['kind']} {', '.join(changes[:5])}{more}"
    return None if then == now else f"its {now['kind']}s are in another order"


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, list) and value and isinstance(value[0], Mapping):
            value = {str(position): item for position, item in enumerate(value, 1)}
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        elif isinstance(value, np.generic):
            yield prefix + name, value.item()
        elif value is not None and value not in ((), []) and not name.endswith(_WIRING):
            yield prefix + name, value


def _digest(values: Any) -> str:
    array = np.asarray(values)
    if array.dtype.kind in "fc":  # computed features may differ in their last bits
        return sha256((array.round(8) + 0.0).tobytes()).hexdigest()[:32]
    if array.ndim > 1 and array.dtype.kind in "biu":  # the codes of shadows, which may be many
        return sha256(np.ascontiguousarray(array, np.int8).data).hexdigest()[:32]
    return sha256(json.dumps(array.tolist()).encode()).hexdigest()[:32]
