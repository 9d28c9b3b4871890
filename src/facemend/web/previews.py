"""The pictures that the page shows: parts of the original, and the layers of each face's patch."""

from base64 import b64encode
from typing import Any

import cv2
from numpy.typing import NDArray
from PIL import Image

from facemend.files import pillow
from facemend.files.colour import colour_space
from facemend.files.comparison import TINT, as_shown
from facemend.files.photos import Photo
from facemend.geometry import regions
from facemend.geometry.regions import Box
from facemend.web.editor import Patch

HOTTEST_ERROR = 0.15  # of the range from black to white; few filled pixels are expected to pass it
LONGEST_SIDE = 4096  # a screen's worth
_HEAT_SIDE = 256  # uncertainty has no fine detail


def view(photo: Photo, box: Box, side: int) -> bytes:
    """`box` of the photo as a JPEG of at most `side` pixels a side."""
    pixels = photo.pixels[box]
    picture = Image.fromarray(as_shown(pixels, _fitted(pixels, side)))
    return pillow.save(picture, "JPEG", quality=95, subsampling=0, icc_profile=_profile(photo))


def layers(photo: Photo, patch: Patch) -> dict[str, Any]:
    """The patch's box, and its `fill`, `tint` and `heat` as the addresses of PNGs."""
    rows, columns = patch.box
    height, width = patch.changed.shape
    size = _fitted(patch.changed, LONGEST_SIDE)
    fill = Image.fromarray(as_shown(patch.pixels, size))
    tint = Image.frombytes("P", size, regions.resize_mask(patch.changed, size[::-1]).tobytes())
    tint.putpalette(2 * TINT)
    return {
        "box": {"x": columns.start, "y": rows.start, "width": width, "height": height},
        "fill": _address(_cut_out(fill, patch.changed), icc_profile=_profile(photo)),
        "tint": _address(tint, transparency=0),
        "heat": None if patch.uncertainty is None else _address(_heat(patch.uncertainty, patch)),
    }


def _heat(errors: NDArray, patch: Patch) -> Image.Image:
    small = cv2.resize(errors, _fitted(errors, _HEAT_SIDE), interpolation=cv2.INTER_AREA)
    levels = cv2.convertScaleAbs(small, alpha=255 / HOTTEST_ERROR)
    colours = cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)[..., ::-1]
    return _cut_out(Image.fromarray(colours), patch.changed)


def _cut_out(picture: Image.Image, mask: NDArray) -> Image.Image:
    """Blank outside `mask` as well as transparent, so that the PNG is smaller and quicker."""
    cut = Image.new("RGBA", picture.size)
    cut.paste(picture, mask=Image.fromarray(regions.resize_mask(mask, picture.size[::-1])))
    return cut


def _fitted(pixels: NDArray, side: int) -> tuple[int, int]:
    height, width = pixels.shape[:2]
    scale = min(1, min(side, LONGEST_SIDE) / max(height, width))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _profile(photo: Photo) -> bytes | None:
    """The previews are RGB, which a grey or CMYK photo's profile does not describe."""
    profile = photo.source.metadata.icc_profile
    return profile if colour_space(profile) == b"RGB " else None


def _address(picture: Image.Image, **options: Any) -> str:
    data = pillow.save(picture, "PNG", compress_level=1, **options)
    return f"data:image/png;base64,{b64encode(data).decode()}"
