"""Read images as photographs: each one whole, and described as soon as it is opened."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qurious.data.images._colour import ColourFeatures
from qurious.data.images._folder import Listing, left_out
from qurious.data.images._network import NetworkFeatures
from qurious.data.images._open import open_photo
from qurious.errors import InputError

#: Either way to describe photographs.
PhotoFeatures = ColourFeatures | NetworkFeatures

_MOST_THREADS = 8  # each holds a whole decoded picture
_BATCH = 64  # reduced pictures that wait to be described


@dataclass(frozen=True, eq=False)
class Photos:
    """Some photographs as rows of features. The pictures are not kept, so that many fit in memory.

    Attributes
    ----------
    paths, digests
        Each photograph's file, and a digest by which a change to it is noticed.
    X
        A row of features for each.
    extractor
        What gave those rows.
    """

    paths: tuple[Path, ...]
    digests: tuple[str, ...]
    X: NDArray[np.float64]
    extractor: PhotoFeatures


def read_photos(listing: Listing, extractor: PhotoFeatures) -> tuple[Photos, list[str], list[str]]:
    """Return every image that can be decoded, their classes, and notes on what was left out."""
    digests: dict[Path, str] = {}
    problems = []

    def decode(path: Path) -> tuple[Image.Image, str]:
        return open_photo(path, extractor.side), blake2b(path.read_bytes()).hexdigest()

    def pictures() -> Iterator[Image.Image]:
        for start in range(0, len(listing.paths), _BATCH):
            threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
            # Each thread silences warnings too, but threads may restore the filters out of turn.
            with warnings.catch_warnings(action="ignore"), threads:
                jobs = {p: threads.submit(decode, p) for p in listing.paths[start : start + _BATCH]}
            for path, job in jobs.items():
                try:
                    picture, digests[path] = job.result()
                except InputError as error:
                    problems.append(str(error))
                else:
                    yield picture

    X = extractor.transform(pictures())
    notes = left_out(listing, problems)
    labels = dict(zip(listing.paths, listing.labels, strict=True))
    photos = Photos(tuple(digests), tuple(digests.values()), X, extractor)
    return photos, [labels[path] for path in digests], notes
