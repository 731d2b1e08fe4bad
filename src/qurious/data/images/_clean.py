"""Cleaning: from a grey page to the ink on it, whatever its polarity, lighting and noise."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyvander
from numpy.typing import NDArray
from scipy import ndimage

# Ink must differ from its paper by this many grey levels, and by this many times the noise.
_FAINTEST, _ABOVE_NOISE = 12, 4.0
# A pixel is in a stroke at this share of the strength of the ink near it.
_STROKE_LEVEL = 0.35
_SAMPLE = 250_000  # pixels that are enough for a page's statistics
_STRIP = 128  # lines of a page that stay in the processor's cache together


class Ink(NamedTuple):
    """How strong the ink is at each pixel, which pixels are in a stroke, and which show at all."""

    strength: NDArray[np.float32]
    strokes: NDArray[np.bool_]
    traces: NDArray[np.bool_]


def find_ink(grey: NDArray[np.uint8]) -> Ink:
    """Separate ink from paper.

    The paper is what a morphological closing leaves. Its window must be wider than a stroke and
    narrower than a shadow, so a first pass with a wide one measures the strokes for the second.
    """
    if _is_light_on_dark(grey):
        grey = 255 - grey
    grey = _even_out(grey)
    # The opening removes light specks, which would otherwise pass for the paper's own level.
    smooth = 255 - _closing(255 - grey, 3) if min(grey.shape) >= 64 else grey
    window = max(min(grey.shape) // 2, min(max(grey.shape), 64))
    ink = _lift(grey, smooth, window)
    if ink.strokes.any():
        narrower = int(8 * stroke_width(ink.strokes)) + 9
        if narrower < window and max(grey.shape) > 64:
            del ink  # a large page has no room for two
            ink = _lift(grey, smooth, narrower)
    return ink


def stroke_width(strokes: NDArray[np.bool_]) -> float:
    """Twice the area over the outline, which is the width of a long stroke."""
    n_runs = sum(
        np.count_nonzero(side[1:] > side[:-1]) + np.count_nonzero(side[0])
        for side in (strokes, strokes.T)
    )
    # Counting runs along the two axes overstates a winding outline by 4 / pi.
    return float(4 / np.pi * np.count_nonzero(strokes) / n_runs)


def _is_light_on_dark(grey: NDArray[np.uint8]) -> bool:
    """Ink is the minority, so it skews the departures from the local mean towards itself."""
    step = int(np.sqrt(grey.size / (4 * _SAMPLE))) + 1
    levels = grey[::step, ::step].astype(np.float32)
    if min(levels.shape) > 96 and (on_sheet := _writing_on_sheet(levels)):
        return on_sheet > 0
    # A sheet on a dark desk is the minority too. The finer scale sees only the writing on it.
    windows = [min(levels.shape), *([min(levels.shape) // 6] if min(levels.shape) > 96 else [])]
    skew = max((_skew(levels - ndimage.uniform_filter(levels, w)) for w in windows), key=abs)
    if abs(skew) > 0.5 or max(grey.shape) > 4 * min(grey.shape):
        return bool(skew > 0)
    # A bold character, closely cropped, covers half its picture. The rim is mostly paper.
    return bool(_rim(levels).mean() < levels.mean())


def _writing_on_sheet(levels: NDArray) -> int:
    """1 or -1 for light or dark writing on a sheet that is unlike its surroundings, and else 0.

    The sheet's edge can outweigh faint writing. A median keeps the edge and loses the writing.
    """
    levels = levels[:: len(levels) // 96, :: levels.shape[1] // 96]
    middle = tuple(slice(n // 3, -n // 3) for n in levels.shape)
    desk, sheet = np.median(_rim(levels)), np.median(levels[middle])
    if (contrast := abs(sheet - desk)) < 60:
        return 0
    paper = ndimage.median_filter(levels, 9)
    if np.mean(abs(paper[middle] - sheet) < contrast / 2) < 0.95:  # one large character
        return 0
    light, dark = (np.mean(sign * (levels - paper) > contrast / 4) for sign in (1, -1))
    return int(light > 2 * dark + 0.001) - int(dark > 2 * light + 0.001)


def _rim(levels: NDArray) -> NDArray:
    return np.concatenate([levels[0], levels[-1], levels[:, 0], levels[:, -1]])


def _skew(values: NDArray) -> float:
    squares = values * values
    return float(np.mean(squares * values) / (np.mean(squares) ** 1.5 + 1e-9))


def _even_out(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Undo lighting that a quadratic fits. A closing would take its dark edge for ink."""
    if _rim(grey).min() == grey.max():  # as in most images that no camera took
        return grey
    y, x = (np.linspace(-1, 1, n, dtype=np.float32) for n in grey.shape)
    steps = [slice(None, None, n // 24 + 1) for n in grey.shape]
    sample = grey[tuple(steps)].ravel()
    terms = np.kron(polyvander(y[steps[0]], 2), polyvander(x[steps[1]], 2))
    # Ink can fill the middle of a small picture, which only a plane would see past.
    terms[:, [2, 4, 5, 6, 7, 8]] *= max(grey.shape) >= 64
    paper = np.ones(len(sample), bool)
    for _ in range(4):
        weights = np.linalg.lstsq(terms[paper], sample[paper])[0]
        light = terms @ weights
        errors = sample - light
        earlier, paper = paper, errors >= min(-1, np.quantile(errors[paper], 0.25))
        if (paper == earlier).all():
            break
    if np.ptp(light) < _FAINTEST or light.min() < 20 or np.median(abs(errors)) > np.ptp(light) / 8:
        return grey
    field = polyvander(y, 2) @ weights.reshape(3, 3).astype(np.float32) @ polyvander(x, 2).T
    # The brightest paper is kept clear of 255, where its noise would be clipped.
    evened = grey * (np.float32(min(light.mean(), 200)) / field.clip(10))
    return np.rint(evened.clip(0, 255)).astype(np.uint8)


def _lift(grey: NDArray[np.uint8], smooth: NDArray[np.uint8], window: int) -> Ink:
    """Take the paper away, where no stroke is as wide as `window`."""
    paper = _closing(smooth, window)
    strength = np.subtract(paper, grey, dtype=np.float32)
    # Noise lifts a closing above the paper's mean. The lower quartile is paper on any page.
    step = int(np.sqrt(grey.size / _SAMPLE)) + 1
    low, quartile, median = np.percentile(strength[::step, ::step], [5, 25, 50])
    noise = quartile - low  # one standard deviation, were it Gaussian
    strength -= min(median, quartile + noise)
    clear = strength > max(_FAINTEST, _ABOVE_NOISE * noise)
    # Shade dims ink and paper alike.
    gains = 255 / np.arange(256, dtype=np.float32).clip(np.float32(paper.max()) / 3 + 1)
    strength *= gains[paper]
    strokes = clear.copy()
    if clear.any():
        nearby = _running(np.maximum, strength, window // 2, (window - 1) // 2)[clear]
        strengths = strength[clear]
        usual = _usual_strength(strengths)
        strokes[clear] = strengths > _STROKE_LEVEL * nearby.clip(usual / 2, usual)
    return Ink(strength.clip(0, out=strength), strokes, clear)


def _usual_strength(strengths: NDArray) -> float:
    """The strength at the heart of a stroke. Weighting keeps wide faint stains from setting it."""
    ordered = np.sort(strengths)
    weights = np.cumsum(ordered**2, dtype=float)
    return float(ordered[np.searchsorted(weights, 0.75 * weights[-1])])


def _closing(grey: NDArray[np.uint8], window: int) -> NDArray[np.uint8]:
    """Fill in whatever is dark and narrower than `window`."""
    short, long = (window - 1) // 2, window // 2
    return _running(np.minimum, _running(np.maximum, grey, short, long), long, short)


def _running(extreme: np.ufunc, values: NDArray, before: int, after: int) -> NDArray:
    """The `extreme` over a square that reaches so many pixels before and after each one.

    Each pass doubles the reach. On a page, that is 3 to 10 times as fast as SciPy's filters.
    """
    result = values.copy()
    for lines in (result, result.T):
        for start in range(0, lines.shape[1], _STRIP):
            strip = lines[:, start : start + _STRIP].copy("K")
            for side, reach in enumerate((after, before)):
                for done in (2**k - 1 for k in range(reach.bit_length())):
                    step = min(done + 1, reach - done)
                    shifted = strip[:-step], strip[step:]
                    shifted[side][...] = extreme(*shifted)
            lines[:, start : start + _STRIP] = strip
    return result
