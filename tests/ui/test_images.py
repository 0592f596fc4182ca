import numpy as np
import PIL.Image
import pytest

from facetruth.ui.images import to_qimage


@pytest.mark.parametrize("shape", [(3, 5), (1081, 1919), (2, 400_001)])
@pytest.mark.parametrize("factor", [1, 3])
def test_a_picture_converted_in_bands_keeps_every_pixel(shape, factor):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    found = to_qimage(image, factor)
    words = np.frombuffer(found.constBits(), np.uint32).reshape(found.height(), found.width())
    rgb = np.stack([words >> 16, words >> 8, words], axis=-1) & 255
    assert np.array_equal(rgb, PIL.Image.fromarray(image).reduce(factor))
