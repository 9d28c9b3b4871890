"""CMYK photos, which are restored in sRGB and go back to their inks only where they changed."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def convert_inks(image: Image.Image, mode: str, ink_profile: bytes) -> Image.Image:
    """From CMYK to RGB or back, through the photo's profile where it has one."""
    if ink_profile[16:20] != b"CMYK":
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
        raise ValueError(f"its CMYK profile is unusable ({error})") from error
    return transform.apply(image)


def update_inks(inks: NDArray, before: NDArray, after: NDArray, ink_profile: bytes) -> NDArray:
    """H x W x 4 `inks`, separated anew where the RGB picture `after` differs from `before`."""
    changed = (before != after).any(axis=2)
    updated = inks.copy()
    if changed.any():
        fill = convert_inks(Image.fromarray(after[changed][None]), "CMYK", ink_profile)
        updated[changed] = np.asarray(fill)[0]
    return updated
