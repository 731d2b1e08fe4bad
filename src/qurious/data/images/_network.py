"""Describe a photograph by a frozen, pretrained network, as in quantum transfer learning."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from hashlib import file_digest
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qurious._lazy import import_extra
from qurious.data._words import listed
from qurious.errors import InputError, QuriousError, did_you_mean

_SHORT_NAMES = {"dinov2-small": "facebook/dinov2-small"}
# Settings and plain weights: nothing that could run code when it is loaded.
_FILES = ["config.json", "preprocessor_config.json", "model.safetensors"]


@dataclass(frozen=True)
class NetworkFeatures:
    """Describe each photograph by the pooled last layer of a frozen, pretrained network.

    This is the preprocessor of a model that was trained on photographs through a network. Make one
    with `find`. It needs the `vision` extra. The network runs on the CPU, and scales and crops
    each picture as its own settings say. No code or pickle of its own is loaded.

    Attributes
    ----------
    network
        The network's name on the Hugging Face hub, or its folder.
    digest
        A digest of its weights, by which any other weights are refused.
    """

    network: str
    digest: str

    side: ClassVar[int] = 512  # to which a picture may be reduced before `transform`

    @classmethod
    def find(cls, network: str | PathLike[str]) -> NetworkFeatures:
        """Return the features of a network, which is downloaded once if it is not a folder.

        Parameters
        ----------
        network
            "dinov2-small", a name on the hub such as "microsoft/resnet-50", or a folder with
            `config.json`, `preprocessor_config.json` and `model.safetensors`.

        Raises
        ------
        InputError
            If there is no such network.
        QuriousError
            If the `vision` extra is missing.
        """
        path, name = Path(network).expanduser(), str(network)
        name = str(path.resolve()) if path.is_dir() else _SHORT_NAMES.get(name, name)
        return cls(name, _weights_digest(_folder(name)))

    @property
    def notes(self) -> tuple[str, ...]:
        """What to tell the user about a model that depends on this network."""
        return (
            f"The photographs are described by the pretrained network {self.network!r}. "
            "The model will need it, and the vision extra, to predict.",
        )

    def moved_to(self, network: str | PathLike[str]) -> NetworkFeatures:
        """Return the same network from another place. Other weights raise `InputError`."""
        moved = self.find(network)
        self._check(moved.network, moved.digest)
        return moved

    def transform(self, pictures: Iterable[Image.Image]) -> NDArray[np.float64]:
        """Return a row for each RGB picture. The user's cache folder keeps it for next time."""
        from joblib import Memory
        from platformdirs import user_cache_path

        folder = _folder(self.network)
        self._check(self.network, _weights_digest(folder))
        embed: Callable[..., NDArray] = _embed
        with suppress(OSError):  # with nowhere to write, it is only slower
            embed = Memory(user_cache_path("qurious") / "photos", verbose=0).cache(_embed)
        # A network takes a moment a photograph, so a terminal shows the progress of a long wait.
        counted = _library("tqdm", self.network).tqdm(
            pictures, "Describing", unit=" photos", delay=2, leave=False, disable=None
        )
        rows = (embed(str(folder), self.digest, np.asarray(picture)) for picture in counted)
        return np.array(list(rows), float)

    def _check(self, network: str, digest: str) -> None:
        if digest != self.digest:
            raise InputError(
                f"The weights in {network!r} are not those that {self.network!r} had when the "
                "model was trained. Give a folder that holds those with --network, or train again."
            )


def _folder(network: str) -> Path:
    """Where the network's files are."""
    if Path(network).is_dir():
        return Path(network)
    if network.count("/") != 1 or network.startswith(("/", ".", "~")):
        raise InputError(
            f"There is no folder {network!r} to take the network from."
            f"{did_you_mean(network, _SHORT_NAMES)} Give --network a folder, dinov2-small, or "
            "a name on the Hugging Face hub such as microsoft/resnet-50."
        )
    return _download(network)


@lru_cache
def _download(name: str) -> Path:
    """The hub is asked only once, so that later changes there leave the user's models working."""
    hub = _library("huggingface_hub", name)
    with suppress(OSError, ValueError):
        folder = Path(hub.snapshot_download(name, allow_patterns=_FILES, local_files_only=True))
        if all((folder / file).exists() for file in _FILES):
            return folder
    try:
        return Path(hub.snapshot_download(name, allow_patterns=_FILES))
    except Exception as error:  # the hub's client raises its own errors and its HTTP library's
        raise InputError(
            f"The network {name!r} is not a folder, and could not be fetched from the Hugging Face "
            f"hub ({_first_line(error)}). Check its name, or give --network a folder that holds it."
        ) from error


def _weights_digest(folder: Path) -> str:
    if absent := [file for file in _FILES if not (folder / file).is_file()]:
        raise InputError(
            f"{str(folder)!r} must hold a network for images as the transformers library saves "
            f"one, but it lacks {listed(absent)}."
        )
    with (folder / _FILES[-1]).open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:32]


def _embed(folder: str, digest: str, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    """One picture at a time, so that its row never depends on which others are beside it."""
    try:
        return _load(folder, digest)(Image.fromarray(pixels))
    except QuriousError:
        raise
    except Exception as error:  # each kind of network, and of damage, has an error of its own
        raise InputError(
            f"{folder!r} cannot be used as a network for images: {_first_line(error)}."
        ) from error


@lru_cache(maxsize=1)
def _load(folder: str, digest: str) -> Callable[[Image.Image], NDArray[np.float32]]:
    """The network as a function. `digest` tells new weights in a folder from the old ones."""
    torch, transformers = _library("torch", folder), _library("transformers", folder)
    prepare = transformers.AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
    network, report = transformers.AutoModel.from_pretrained(
        folder, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
    )
    # The library fills absent weights at random. A ViT classifier lacks only its pooler's.
    missing = sorted(report["missing_keys"])
    if needed := [name for name in missing if not name.startswith("pooler.")]:
        raise InputError(f"The network in {folder!r} lacks weights, such as {needed[0]!r}.")

    @torch.inference_mode()
    def describe(picture: Image.Image) -> NDArray[np.float32]:
        found = network(**prepare(picture, return_tensors="pt"))
        return (found.last_hidden_state[:, 0] if missing else found.pooler_output).flatten().numpy()

    return describe


def _library(module: str, network: str) -> Any:
    try:
        return import_extra(module, "vision")
    except QuriousError as error:
        raise QuriousError(f"The network {network!r} is to describe the photos. {error}") from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
