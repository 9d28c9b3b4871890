"""CMYK photos, which are restored in sRGB and go back to their inks only where they changed."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facemend.errors import PhotoError
from facemend.files.colour import colour_space
from facemend.files.pillow import stored_pixels


def inks_to_rgb(inks: NDArray, ink_profile: bytes) -> NDArray:
    image = Image.frombuffer(
        "CMYK", inks.shape[1::-1], np.ascontiguousarray(inks), "raw", "CMYK", 0, 1
    )
    return stored_pixels(_convert(image, "RGB", ink_profile))


def _convert(image: Image.Image, mode: str, ink_profile: bytes) -> Image.Image:
    """From CMYK to RGB or back, through the photo's profile where it has one."""
    if colour_space(ink_profile) != b"CMYK":
        return image.convert(mode)
    from PIL import ImageCms

    profiles: dict[str, Any] = {
        "CMYK": io.BytesIO(ink_profile),
        "RGB": ImageCms.createProfile("sRGB"),
    }
    try:
        transform = ImageCms.buildTransform(
            profiles[image.mode],
            profiles[mode],
            image.mode,
            mode,
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
        )
    except ImageCms.PyCMSError as error:
        raise PhotoError("has an unusable CMYK profile: save it as RGB") from error
    return transform.apply(image)


def update_inks(inks: NDArray, before: NDArray, after: NDArray, ink_profile: bytes) -> NDArray:
    """H x W x 4 `inks`, separated anew where the RGB picture `after` differs from `before`."""
    changed = (before != after).any(axis=2)
    updated = inks.copy()
    if changed.any():
        fill = _convert(Image.fromarray(after[changed][None]), "CMYK", ink_profile)
        updated[changed] = np.asarray(fill)[0]
    return updated
