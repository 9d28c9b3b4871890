"""Fitting pixels and metadata to a format, and naming what it cannot hold."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.ExifTags import Base

from facemend.files import ifd
from facemend.files.cmyk import update_inks
from facemend.files.codecs import codec_for, jpeg
from facemend.files.colour import colour_space, icc_profile_for
from facemend.files.exif import clean_exif, only_orientation
from facemend.files.formats import FORMATS
from facemend.files.photoshop import clean_resources, split_captions
from facemend.files.source import Metadata, Source
from facemend.files.xmp import clean_xmp


def encode(
    pixels: NDArray, before: NDArray, source: Source, name: str, *, edited: bool
) -> tuple[bytes, list[str]]:
    """A file in format `name` of the photo that was `before`, and what it is without."""
    same_format = name == source.format
    same_layout = (pixels.shape, pixels.dtype) == (before.shape, before.dtype)
    as_it_came = same_format and same_layout
    if cmyk := source.cmyk and same_layout and bool(source.data) and name in ("JPEG", "TIFF"):
        inks, _ = codec_for(str(source.format)).decode(source.data)
        pixels, before = update_inks(inks, before, pixels, source.metadata.icc_profile), inks
    else:
        pixels = pixels if as_it_came else _fit_depth(pixels, name)
        pixels = _fit_channels(pixels, name, grey=source.grey and same_layout)
    is_grey = pixels.shape[2:] < (3,) and name != "WEBP"
    # In its stored orientation a JPEG keeps its blocks, and any photo its paths and face regions.
    upright = not (same_format and "orientation" in FORMATS[name].holds)
    metadata, cleaned = _clean(source.metadata, upright=upright, edited=edited)
    metadata, unfit = _fit_metadata(
        metadata, name, b"CMYK" if cmyk else b"GRAY" if is_grey else b"RGB "
    )
    if "XMP" in unfit and not source.metadata.xmp:  # it held only our mark
        unfit.remove("XMP")
    extras = source.extras if as_it_came else ()
    how = replace(
        source,
        cmyk=cmyk,
        metadata=metadata,
        extras=extras,
        settings=source.settings if as_it_came else {},
    )
    if name == "JPEG" and as_it_came:
        data = jpeg.update(before, pixels, how)
    else:
        data = codec_for(name).encode(np.ascontiguousarray(pixels), how)
    others = [] if as_it_came else [extra.name for extra in source.extras]
    return data, list(dict.fromkeys([*source.attachments, *cleaned, *unfit, *others]))


def _clean(metadata: Metadata, *, upright: bool, edited: bool) -> tuple[Metadata, list[str]]:
    """Without pictures of the unedited photo, and with the mark of an edit."""
    turned = upright and metadata.orientation != 1
    exif, from_exif = clean_exif(metadata.exif, upright=upright)
    xmp, from_xmp = clean_xmp(metadata.xmp, metadata.extended_xmp, upright=upright, edited=edited)
    photoshop, from_photoshop = clean_resources(metadata.photoshop, turned=turned)
    orientation = 1 if upright else metadata.orientation
    if orientation != 1 and not exif:  # it was damaged, and the photo must still show upright
        exif = only_orientation(orientation)
    cleaned = replace(metadata, orientation=orientation, exif=exif, xmp=xmp, photoshop=photoshop)
    return cleaned, from_exif + from_xmp + from_photoshop


def _fit_metadata(metadata: Metadata, name: str, space: bytes) -> tuple[Metadata, list[str]]:
    holds, (captions, resources) = FORMATS[name].holds, split_captions(metadata.photoshop)
    fits = "icc_profile" in holds and colour_space(metadata.icc_profile) == space
    profile, cicp = metadata.icc_profile if fits else b"", metadata.cicp
    # Few viewers read a PNG's own colour codes.
    if cicp and not profile and space == b"RGB " and name in ("JPEG", "PNG", "TIFF", "WEBP"):
        profile = icc_profile_for(cicp)
        cicp = None if profile else cicp
    in_exif = (
        "exif" in holds
        and metadata.exif
        and Base.XResolution in ifd.read_directory(metadata.exif)[0]
    )
    lost: dict[str, Any] = {
        "ICC profile": metadata.icc_profile and not fits,
        "colour space (nclx)": cicp and "cicp" not in holds,
        "EXIF": metadata.exif and "exif" not in holds,
        "XMP": metadata.xmp and "xmp" not in holds,
        "IPTC captions": captions and "photoshop" not in holds,
        "Photoshop resources": resources and "photoshop" not in holds,
        "resolution": metadata.dpi and "dpi" not in holds and not in_exif,
    }
    return replace(metadata, icc_profile=profile), [
        what for what, is_lost in lost.items() if is_lost
    ]


def _fit_depth(pixels: NDArray, name: str) -> NDArray:
    if pixels.dtype.kind == "f":
        dtype = np.uint16 if FORMATS[name].deep else np.uint8
        return np.rint(pixels.astype(np.float32).clip(0, 1) * np.iinfo(dtype).max).astype(dtype)
    if pixels.dtype == np.uint16 and not FORMATS[name].deep:
        raise ValueError(f"{name} cannot hold this photo's depth: save it as .png or .tif")
    return pixels


def _fit_channels(pixels: NDArray, name: str, *, grey: bool) -> NDArray:
    pixels = np.atleast_3d(pixels)
    if grey and pixels.shape[2] == 4:
        pixels = pixels[..., [1, 3]]
    if pixels.shape[2] in (2, 4) and not FORMATS[name].alpha:
        if pixels[..., -1].min() < np.iinfo(pixels.dtype).max:
            raise ValueError(f"{name} cannot hold transparency: save it as .png, .webp or .tif")
        pixels = pixels[..., :-1]
    holds_grey_alpha = name in ("PNG", "TIFF", "HEIF")
    if pixels.shape[2] == 2 and not holds_grey_alpha:
        pixels = pixels[..., [0, 0, 0, 1]]
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels
