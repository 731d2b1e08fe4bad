import numpy as np
import pytest
from scipy import ndimage

from qurious.data.images._filters import dilation, erosion


@pytest.mark.parametrize("shape", [(1, 1), (5, 9), (70, 131)])
@pytest.mark.parametrize("window", [1, 2, 3, 8, 21, 64])
def test_filters_equal_scipys(shape, window):
    image = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    for ours, theirs in [
        (dilation(image, window), ndimage.maximum_filter),
        (dilation(image, window, lean=1), ndimage.grey_dilation),
        (erosion(image, window), ndimage.grey_erosion),
    ]:
        np.testing.assert_array_equal(ours, theirs(image, window, mode="nearest"))
