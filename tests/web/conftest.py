import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms


@pytest.fixture(scope="session")
def pair(censored):
    """Two censored faces: face 0 on the left, and a smaller one on the right."""
    smaller = cv2.resize(np.pad(censored, ((0, 64), (32, 32), (0, 0)), "edge"), (256, 256))
    return np.hstack([censored, smaller])


@pytest.fixture
def phone_photo(censored, tmp_path):
    """A JPEG of 1536 x 768, more than a preview holds, stored sideways with EXIF and a profile."""
    path = tmp_path / "Zoë's _day_ & co.JPG"
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "NASA"})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    upright = np.pad(cv2.resize(censored, (768, 768)), ((0, 0), (288, 480), (0, 0)))
    Image.fromarray(np.rot90(upright)).save(path, quality=92, exif=exif, icc_profile=profile)
    return path
