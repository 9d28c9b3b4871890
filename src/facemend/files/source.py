"""What a photo's file held besides its pixels."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Metadata:
    """What travels with a photo into any format that can hold it."""

    orientation: int = 1
    icc_profile: bytes = b""
    exif: bytes = b""  # a TIFF structure, without JPEG's "Exif" prefix
    xmp: bytes = b""
    dpi: tuple[float, float] | None = None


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
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)  # for this format alone
    attachments: tuple[str, ...] = ()  # further pictures of the scene, which an edit must drop
