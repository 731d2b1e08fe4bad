"""Tell photographs from written characters, which are thin strokes on plain paper."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from qurious.data.images._open import open_photo
from qurious.errors import InputError

_N_SAMPLES = 41  # where three images in four agree, so does all but one sample in 3,000
_SIDE = 64  # pixels: enough to keep a stroke, and few enough to average the paper's grain away
_ICON = 16  # pixels. A character this small is nearly all blurred edge, so nothing can be told.
_FAINTEST = 12  # grey levels; less is the grain of an empty sheet
_ROUNDING = 0.7  # grey levels; less detail than this is left by rounding to whole levels
_TINTED = 48  # levels between the strongest and the weakest of red, green and blue
# Half or less of a typical photograph is flat or of two tones, and 60% or more of writing.
_PLAIN_SHARE = 0.55
# A stroke is narrower than this share of its character, even in a bold face.
_WIDEST_STROKE = 0.4


def share_of_photos(paths: Sequence[Path]) -> float:
    """Return the share of these images that look like photographs, judged by up to 41 of them.

    Writing is thin strokes on plain paper. A photograph has detail in much of the picture, or a
    solid, shaded object on a plain ground. Images of 16 pixels or less, and flat drawn shapes on
    white, do not count as photographs.
    """
    votes = []
    for place in np.linspace(0, len(paths) - 1, min(len(paths), _N_SAMPLES)).round():
        with suppress(InputError):  # it is reported when the folder is read
            votes.append(_vote(open_photo(paths[int(place)], _SIDE)))
    return float(np.mean(votes or 0))


def _vote(picture: Image.Image) -> float:
    """1 for a photograph, 0 for writing, and a half for what could be meant as either."""
    if max(picture.size) <= _ICON:
        return 0
    colours = np.asarray(picture, np.float32)
    if np.ptp(colours, axis=(0, 1)).max() < _FAINTEST:
        return _is_tinted(colours)
    grey = colours.mean(axis=2)
    slopes = ndimage.gaussian_gradient_magnitude(grey, 0.7)
    slopes /= max(np.quantile(slopes, 0.995), 1)
    dark, light = np.quantile(grey, [0.02, 0.98])
    # Paper is flat beside its ink. A closely cropped character has little, but only two tones.
    two_toned = np.minimum(abs(grey - dark), abs(grey - light)) < 0.15 * (light - dark)
    if max(np.mean(slopes < 0.1), two_toned.mean()) > _PLAIN_SHARE:
        return _vote_on_mark(colours, slopes)
    # A fine pen in a large picture fades until the lighting is as steep, but that has no detail.
    detail = abs(grey - ndimage.uniform_filter(grey, 3))
    return bool(np.quantile(detail, 0.7) > _ROUNDING) or _is_tinted(colours)


def _vote_on_mark(colours: NDArray, slopes: NDArray) -> float:
    """On a plain ground, a photograph shows something that is solid and shaded."""
    is_rim = np.ones(slopes.shape, bool)
    is_rim[1:-1, 1:-1] = False
    contrast = abs(colours - np.median(colours[is_rim], axis=0)).max(axis=2)
    mark = contrast > 0.15 * contrast.max()
    if mark[is_rim].mean() > 0.25:  # a shadow, or a character that fills the picture
        return 0
    depth = ndimage.distance_transform_edt(np.pad(mark, 1))[1:-1, 1:-1]
    if 2 * depth.max() - 1 < _WIDEST_STROKE * (1 + max(map(np.ptp, mark.nonzero()))):
        return 0
    inside = depth >= min(3, depth.max())
    if np.median(slopes[inside]) > 0.03:
        return 1
    if not _is_tinted(colours[inside]):  # a full stop, or a sheet on a desk
        return 0
    # One flat colour on white is a drawn shape, which may be told by its outline or its colour.
    is_drawn = colours[inside].std(axis=0).max() < _FAINTEST / 2 and not _is_tinted(colours[is_rim])
    return 0.5 if is_drawn else 1


def _is_tinted(colours: NDArray) -> bool:
    return bool(np.median(np.ptp(colours, axis=-1)) > _TINTED)
