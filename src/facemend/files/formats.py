"""The file formats, under Pillow's names, and what each can hold."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    deep: bool  # 16 bits a channel; AVIF and HEIC hold only the 10 or 12 that they came with
    alpha: bool


# The formats that Pillow opens without loading all its plugins come first.
FORMATS = {
    "JPEG": Format((".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), deep=False, alpha=False),
    "PNG": Format((".png",), deep=True, alpha=True),
    "BMP": Format((".bmp",), deep=False, alpha=True),
    "PPM": Format((".ppm", ".pgm", ".pnm"), deep=True, alpha=False),
    "TIFF": Format((".tif", ".tiff"), deep=True, alpha=True),
    "WEBP": Format((".webp",), deep=False, alpha=True),
    "AVIF": Format((".avif",), deep=False, alpha=True),
    "HEIF": Format((".heic", ".heif", ".hif"), deep=False, alpha=True),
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
