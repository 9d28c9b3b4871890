"""What a photo's file held besides its pixels."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

METRES_PER_INCH = 0.0254

# What users are told has been left out, where more than one format can hold it.
THUMBNAIL = "thumbnail"
SECONDARY_PICTURES = "secondary pictures (previews, depth or HDR gain maps)"
MOTION_CLIP = "motion clip"
C2PA = "C2PA manifest"
SAMSUNG_DATA = "Samsung data"
HDR_LEVELS = "HDR light levels"
TRAILER = "data after the picture"
COMMENT = "comment"


@dataclass(frozen=True)
class Metadata:
    """What travels with a photo into any format that can hold it."""

    orientation: int = 1
    icc_profile: bytes = b""
    cicp: tuple[int, int] | None = None  # H.273's codes for primaries and transfer curve (nclx)
    exif: bytes = b""  # a TIFF structure, without JPEG's "Exif" prefix
    xmp: bytes = b""
    extended_xmp: bytes = b""  # what did not fit into a JPEG's one segment
    photoshop: bytes = b""  # resource blocks, IPTC captions among them
    dpi: tuple[float, float] | None = None


class Extra(NamedTuple):
    """A whole segment or chunk, which only its own format can hold."""

    name: str
    data: bytes


@dataclass(frozen=True)
class Source:
    """How a photo was stored. The defaults describe an array."""

    format: str | None = None
    suffix: str | None = None
    data: bytes = field(default=b"", repr=False)  # the whole file
    stat: os.stat_result | None = field(default=None, repr=False)  # outputs are as private
    grey: bool = False  # also with alpha, when the pixels are RGBA
    cmyk: bool = False
    lossless: bool = True
    metadata: Metadata = field(default=Metadata(), repr=False)
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)  # for its own encoder
    extras: tuple[Extra, ...] = field(default=(), repr=False)
    # What no edit keeps: it shows or vouches for the unedited photo, or is unknown and so may.
    attachments: tuple[str, ...] = ()


def label(kind: str, code: bytes) -> str:
    """A name for an unknown part of a file, from the letters that it starts with."""
    letters = bytes(code[:24]).split(b"\0")[0].decode("ascii", "replace").strip()
    return f"{kind} {letters}" if letters.isascii() and letters.isprintable() and letters else kind
