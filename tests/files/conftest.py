import io

import numpy as np
import pillow_heif
import pytest
import skimage.data
from PIL import Image, ImageCms

from facemend.files.photos import read_photo, write_photo

pillow_heif.register_heif_opener()


@pytest.fixture
def rgb():
    """A small picture, wider than tall, with no symmetry."""
    return skimage.data.astronaut()[64:128, 176:272].copy()


@pytest.fixture
def deep(rgb):
    """The same in 16 bits, with detail in the low byte."""
    return rgb * np.uint16(256) + np.random.default_rng(0).integers(0, 256, rgb.shape, np.uint16)


@pytest.fixture
def profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture
def thumbnail(rgb):
    buffer = io.BytesIO()
    Image.fromarray(rgb[::2, ::2]).save(buffer, "JPEG")
    return buffer.getvalue()


@pytest.fixture
def edit(tmp_path):
    """Paint a block on a file's photo and save it: returns the new path and the pixels written."""

    def paint(path, suffix=None):
        photo = read_photo(path)
        pixels = photo.pixels.copy()
        np.atleast_3d(pixels)[16:32, 16:32, :3] = np.iinfo(pixels.dtype).max // 3
        output = tmp_path / "out" / (path.stem + (suffix or path.suffix))
        write_photo(output, pixels, photo)
        return output, pixels

    return paint
