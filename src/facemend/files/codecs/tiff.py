"""TIFF. tifffile reads and writes the pixels, and Pillow reads palettes and the like."""

import io
import logging
from collections.abc import Iterator

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from facemend.errors import PhotoError
from facemend.files import exif, ifd, pillow
from facemend.files.formats import check_frames, check_size
from facemend.files.orientation import to_stored, to_upright
from facemend.files.photoshop import as_resources, split_captions
from facemend.files.samples import premultiply, unpremultiply
from facemend.files.source import SECONDARY_PICTURES, Metadata, Source

_N_COLOURS: dict[int, int] = {
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_KEPT_COMPRESSIONS = (COMPRESSION.NONE, COMPRESSION.LZW)  # any other becomes Deflate
_RESOLUTION = (Base.XResolution, Base.YResolution, Base.ResolutionUnit)
_UNITS_PER_INCH: dict[int, float] = {tifffile.RESUNIT.INCH: 1, tifffile.RESUNIT.CENTIMETER: 2.54}

# tifffile logs what is wrong with a file. Python prints that unless there is some handler.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def decode(data: bytes) -> tuple[NDArray, Source]:
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        page = file.pages.first
        _check(file, len(data))
        metadata, attachments = _metadata(data, page)
        if len(file.pages) > 1:
            attachments.append(SECONDARY_PICTURES)
        if page.photometric in _N_COLOURS and page.bitspersample in (8, 16):
            pixels = to_upright(_samples(page, attachments), metadata.orientation)
        else:
            with pillow.open_image(data, "TIFF") as image:
                pixels = pillow.stored_pixels(image)
    cmyk = page.photometric == PHOTOMETRIC.SEPARATED
    return pixels, Source(
        grey=pixels.shape[2:] < (3,),
        cmyk=cmyk,
        metadata=metadata,
        settings={
            "compression": page.compression,
            "premultiplied": EXTRASAMPLE.ASSOCALPHA in page.extrasamples[:1],
        },
        attachments=tuple(attachments),
    )


def encode(pixels: NDArray, how: Source) -> bytes:
    """The EXIF block, unmoved for the sake of its maker note, then the pixels, then the tags.

    tifffile writes no EXIF, so the directory that it wrote is replaced with one that has both.
    """
    block = how.metadata.exif or ifd.EMPTY
    plain = _write_pixels(to_stored(pixels, how.metadata.orientation), how, ifd.byte_order(block))
    theirs, _ = ifd.read_directory(plain)
    entries = {
        tag: entry for tag, entry in theirs.items() if how.metadata.dpi or tag not in _RESOLUTION
    }
    entries |= exif.descriptive(ifd.read_directory(block)[0])
    entries |= {tag: ifd.Entry(kind, value) for tag, kind, value in _blocks(how.metadata) if value}
    data = bytearray(plain[:4] + block[4:] + bytes(len(block) % 2))  # its signature may be damaged
    offsets = ifd.numbers(plain, theirs[Base.StripOffsets])
    entries[Base.StripOffsets] = ifd.longs(plain, [len(data) + at - offsets[0] for at in offsets])
    data += memoryview(plain)[offsets[0] :]
    ifd.set_first_directory(data, entries)
    return bytes(data)


def _check(file: tifffile.TiffFile, length: int) -> None:
    page = file.pages.first
    if page.is_reduced:
        raise PhotoError("starts with a preview, as a camera's raw file does: export it as a photo")
    check_frames(page.imagedepth * sum(not each.aspage().is_reduced for each in file.pages))
    for width, height in (page.imagewidth, page.imagelength), (page.tilewidth, page.tilelength):
        check_size(width, height * max(4, page.samplesperpixel) // 4)
    deep = page.dtype == np.uint16 and page.bitspersample == 16
    shallow = page.dtype in (np.uint8, bool)
    if not shallow and not (deep and page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)):
        raise PhotoError("has unusual samples: save it as an 8-bit or 16-bit PNG")
    ends = [start + size for start, size in zip(page.dataoffsets, page.databytecounts)]
    if len(ends) < np.prod(page.chunked) or max(ends) > length:
        raise ValueError("strips are missing")


def _samples(page: tifffile.TiffPage, attachments: list[str]) -> NDArray:
    """Colours, and straight alpha if the next channel is that."""
    planes = page.asarray(squeeze=False, maxworkers=cv2.getNumThreads())[:, 0]
    samples = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)
    n_kept = _N_COLOURS[page.photometric]
    if samples.shape[2] < n_kept:
        raise ValueError("channels are missing")
    # Writers that leave the tag out mean alpha.
    extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNASSALPHA
    n_kept += n_kept < 4 and extra != EXTRASAMPLE.UNSPECIFIED
    if samples.shape[2] > n_kept:
        attachments.append("extra channels")
    samples = np.ascontiguousarray(samples[..., :n_kept])
    if extra == EXTRASAMPLE.ASSOCALPHA and page.photometric != PHOTOMETRIC.SEPARATED:
        return unpremultiply(samples)
    return samples[..., 0] if samples.shape[2] == 1 else samples


def _metadata(data: bytes, page: tifffile.TiffPage) -> tuple[Metadata, list[str]]:
    entries, _ = ifd.read_directory(data)
    block, attachments = exif.exif_of_tiff(data, entries)
    values = {tag: entries[tag].value if tag in entries else b"" for tag in exif.BLOCK_TAGS}
    (orientation, *_) = ifd.numbers(data, entries.get(Base.Orientation)) or (1,)
    scale, (x, y) = _UNITS_PER_INCH.get(page.resolutionunit, 0), page.resolution
    return Metadata(
        orientation=orientation,
        icc_profile=values[Base.InterColorProfile],
        exif=block,
        xmp=values[Base.XMLPacket],
        photoshop=as_resources(values[Base.IPTCNAA]) + values[Base.ImageResources],
        dpi=(x * scale, y * scale) if min(x, y) > 1 and scale else None,
    ), attachments


def _blocks(metadata: Metadata) -> Iterator[tuple[int, int, bytes]]:
    captions, resources = split_captions(metadata.photoshop)
    yield Base.XMLPacket, ifd.BYTE, metadata.xmp
    yield Base.IPTCNAA, ifd.LONG, captions + bytes(-len(captions) % 4)  # as Photoshop has it
    yield Base.ImageResources, ifd.BYTE, resources
    yield Base.InterColorProfile, ifd.UNDEFINED, metadata.icc_profile


def _write_pixels(pixels: NDArray, how: Source, order: str) -> bytes:
    n_channels = np.atleast_3d(pixels).shape[2]
    alpha = [EXTRASAMPLE.UNASSALPHA] if n_channels in (2, 4) and not how.cmyk else None
    if alpha and how.settings.get("premultiplied"):
        pixels, alpha = premultiply(pixels), [EXTRASAMPLE.ASSOCALPHA]
    compression = how.settings.get("compression")
    file = io.BytesIO()
    tifffile.imwrite(
        file,
        pixels,
        byteorder="<" if order == "<" else ">",
        photometric="separated" if how.cmyk else "rgb" if n_channels > 2 else "minisblack",
        planarconfig="contig" if n_channels > 1 else None,
        extrasamples=alpha,
        compression=compression if compression in _KEPT_COMPRESSIONS else COMPRESSION.ADOBE_DEFLATE,
        predictor=compression != COMPRESSION.NONE,
        resolution=how.metadata.dpi,
        software=False,
        metadata=None,
        maxworkers=cv2.getNumThreads(),
    )
    return file.getvalue()
