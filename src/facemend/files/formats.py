"""The file formats, under Pillow's names, what each can hold, and the limits on all."""

import re
from dataclasses import dataclass
from pathlib import Path

from facemend.errors import PhotoError

MAX_PIXELS = 200_000_000  # just above the largest phone sensors
TOO_LARGE = f"has more than {MAX_PIXELS // 10**6} megapixels: scale it down"
# For lossy output with nothing to reuse: a second generation at this quality is hard to see.
QUALITY = 95
SIGNATURE_LENGTH = 64


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    signature: bytes  # a pattern for the first bytes
    holds: tuple[str, ...]  # fields of `Metadata`
    deep: bool = False  # 16 bits a channel; AVIF and HEIC keep the 10 or 12 that they came with
    alpha: bool = True


_COMMON = ("icc_profile", "exif", "xmp")
_CLASSIC = (*_COMMON, "orientation", "dpi", "photoshop")
FORMATS = {
    "JPEG": Format(
        (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), rb"\xff\xd8\xff", _CLASSIC, alpha=False
    ),
    "PNG": Format((".png",), rb"\x89PNG", (*_CLASSIC, "cicp"), deep=True),
    "BMP": Format((".bmp",), rb"BM", ("dpi",)),
    "PPM": Format((".ppm", ".pgm", ".pnm"), rb"P[1-6][\s#]", (), deep=True, alpha=False),
    "TIFF": Format((".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", _CLASSIC, deep=True),
    "WEBP": Format((".webp",), rb"RIFF.{4}WEBP", (*_COMMON, "orientation")),
    "AVIF": Format((".avif",), rb".{4}ftyp(.{4})*avi[fs]", (*_COMMON, "cicp")),
    "HEIF": Format(
        (".heic", ".heif", ".hif"), rb".{4}ftyp(.{4})*he(i[cxms]|v[cx])", (*_COMMON, "cicp")
    ),
}
FORMAT_NAMES = "JPEG, PNG, TIFF, WebP, AVIF, BMP, PGM, PPM or HEIC"
VIDEO_CONTAINERS = {
    ".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm", ".avi": "avi",
}  # fmt: skip

_BY_SUFFIX = {suffix: name for name, entry in FORMATS.items() for suffix in entry.suffixes}


def format_named_by(path: Path) -> str | None:
    """The photo format that the extension stands for, in any letter case."""
    return _BY_SUFFIX.get(path.suffix.lower())


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_CONTAINERS


def format_of(data: bytes) -> str | None:
    """The photo format that a file's first bytes show."""
    start = data[:SIGNATURE_LENGTH]
    return next(
        (name for name, entry in FORMATS.items() if re.match(entry.signature, start, re.DOTALL)),
        None,
    )


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PhotoError(TOO_LARGE)


def check_frames(n_frames: int) -> None:
    if n_frames > 1:
        raise PhotoError(f"holds {n_frames} frames: save each as a photo of its own")
