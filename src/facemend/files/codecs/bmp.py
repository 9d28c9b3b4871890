"""BMP."""

from dataclasses import replace

from numpy.typing import NDArray
from PIL import Image

from facemend.files import pillow
from facemend.files.source import METRES_PER_INCH, Source

_EMBEDDED_PROFILE = slice(70, 74)  # in the header of version 5


def decode(data: bytes) -> tuple[NDArray, Source]:
    with pillow.open_image(data, "BMP") as image:
        pixels, source = pillow.stored_pixels(image), pillow.describe(image)
    if data[14] == 124 and data[_EMBEDDED_PROFILE] == b"DEBM":
        start, length = (int.from_bytes(data[at : at + 4], "little") for at in (126, 130))
        metadata = replace(source.metadata, icc_profile=data[14 + start : 14 + start + length])
        source = replace(source, metadata=metadata)
    return pixels, source


def encode(pixels: NDArray, how: Source) -> bytes:
    if pixels.shape[2:] != (4,):
        return pillow.save(Image.fromarray(pixels), "BMP", dpi=how.metadata.dpi)
    import imagecodecs  # not every Pillow says in the header that the fourth channel is alpha

    dpi = how.metadata.dpi
    return bytes(
        imagecodecs.bmp_encode(pixels, ppm=round(dpi[0] / METRES_PER_INCH) if dpi else None)
    )
