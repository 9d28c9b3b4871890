"""One writer for each format.

Each takes grey, grey and alpha, RGB, RGBA or CMYK pixels that its format can hold, as they are to
be stored, and a `Source` that says how to store them.
"""

import io
import struct
import zlib
from collections.abc import Callable
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, PngImagePlugin, TiffImagePlugin, TiffTags

from facemend.files.decoding import swap_red_and_blue
from facemend.files.exif import PREFIX, descriptive_tags, parse_exif
from facemend.files.headers import IPTC_RESOURCE, avif_colour_offset, png_chunks
from facemend.files.opening import heif_library
from facemend.files.source import Metadata, Source

# For lossy output with no tables to reuse: a second generation at this quality is hard to see.
_QUALITY = 95
_TIFF_STRIP_BYTES = 1 << 18
_HEIF_COLOUR = ("color_primaries", "transfer_characteristics")


def _write_jpeg(file: BinaryIO, pixels: NDArray, how: Source) -> None:
    options = dict(how.settings) or {"quality": _QUALITY, "subsampling": 0}
    if iptc := options.pop("iptc", None):
        resource = struct.pack(">4sH2xL", b"8BIM", IPTC_RESOURCE, len(iptc)) + iptc
        body = b"Photoshop 3.0\0" + resource + bytes(len(iptc) % 2)
        options["extra"] = struct.pack(">2sH", b"\xff\xed", len(body) + 2) + body
    mode = "CMYK" if how.cmyk else "L" if pixels.ndim == 2 else "RGBX"
    if mode == "RGBX":  # Pillow's own layout, which it then uses without a copy
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
    size = pixels.shape[1], pixels.shape[0]
    image = Image.frombuffer(mode, size, np.ascontiguousarray(pixels), "raw", mode, 0, 1)
    image.save(file, "JPEG", **options, **_pillow_options(how.metadata))


def _write_png(file: BinaryIO, pixels: NDArray, how: Source) -> None:
    info = PngImagePlugin.PngInfo()
    for name, body in how.settings.get("chunks", ()):
        if name != b"sRGB" or not how.metadata.icc_profile:
            info.add(name, body)
    if how.metadata.xmp:
        info.add_itxt("XML:com.adobe.xmp", how.metadata.xmp)
    options = {"pnginfo": info, **_pillow_options(how.metadata)}
    if pixels.dtype == np.uint8 or pixels.ndim == 2:
        Image.fromarray(pixels).save(file, "PNG", **options)
        return
    # Pillow cannot write these pixels, so it writes the metadata around a stand-in for them.
    shell = io.BytesIO()
    Image.new("RGB", (1, 1)).save(shell, "PNG", **options)
    height, width, n_channels = pixels.shape
    rows = pixels.astype(">u2").view(np.uint8).reshape(height, -1)
    filtered = np.full((height, 1 + rows.shape[1]), 2, np.uint8)  # filter 2: less the row above
    filtered[:, 1:] = rows
    filtered[1:, 1:] -= rows[:-1]
    real = {
        b"IHDR": struct.pack(">LLBB3x", width, height, 16, {2: 4, 3: 2, 4: 6}[n_channels]),
        b"IDAT": zlib.compress(filtered.data),
    }
    file.write(shell.getvalue()[:8])
    for name, body in [*png_chunks(shell.getvalue()), (b"IEND", b"")]:
        PngImagePlugin.putchunk(file, name, real.get(name) or bytes(body))


def _write_tiff(file: BinaryIO, pixels: NDArray, how: Source) -> None:
    """Pillow writes neither 16-bit colour nor EXIF beside compression, so it writes only tags."""
    samples = np.atleast_3d(pixels).astype(pixels.dtype.newbyteorder("<"), copy=False)
    height, width, n_channels = samples.shape
    n_rows = max(1, _TIFF_STRIP_BYTES // samples[0].nbytes)
    compress = how.settings.get("compress", True)
    strips = [
        zlib.compress(np.diff(strip, axis=1, prepend=samples.dtype.type(0)).tobytes())
        if compress
        else strip.tobytes()
        for strip in np.split(samples, range(n_rows, height, n_rows))
    ]
    lengths = [len(strip) for strip in strips]
    tags, tag = _tiff_metadata(how.metadata), ExifTags.Base
    tags[tag.ImageWidth], tags[tag.ImageLength] = width, height
    tags[tag.SamplesPerPixel] = n_channels
    tags[tag.BitsPerSample] = (8 * samples.itemsize,) * n_channels
    tags[tag.PhotometricInterpretation] = 5 if how.cmyk else 2 if n_channels > 2 else 1
    if n_channels in (2, 4) and not how.cmyk:
        tags[tag.ExtraSamples] = 2  # alpha, not premultiplied
    tags[tag.Compression] = 8 if compress else 1  # Deflate or none
    if compress:
        tags[tag.Predictor] = 2  # each sample less its left neighbour
    tags[tag.RowsPerStrip] = n_rows
    tags.tagtype[tag.StripOffsets] = tags.tagtype[tag.StripByteCounts] = TiffTags.LONG
    tags[tag.StripOffsets] = tuple(np.cumsum([0, *lengths[:-1]]).tolist())  # from the tags' end
    tags[tag.StripByteCounts] = tuple(lengths)
    tags.save(file)
    file.writelines(strips)


def _tiff_metadata(metadata: Metadata) -> TiffImagePlugin.ImageFileDirectory_v2:
    tags, tag = TiffImagePlugin.ImageFileDirectory_v2(), ExifTags.Base
    tags.update(descriptive_tags(parse_exif(metadata.exif)))
    if metadata.dpi:
        tags[tag.XResolution], tags[tag.YResolution] = metadata.dpi
        tags[tag.ResolutionUnit] = 2  # inches
    if metadata.icc_profile:
        tags[tag.InterColorProfile] = metadata.icc_profile
    if metadata.xmp:
        tags[tag.XMLPacket] = metadata.xmp
    return tags


def _write_webp(file: BinaryIO, pixels: NDArray, how: Source) -> None:
    # Without `exact`, the colours of transparent pixels are replaced.
    options = {"lossless": True} if how.lossless else {"quality": _QUALITY}
    image = Image.fromarray(pixels)
    image.save(file, "WEBP", exact=True, **options, **_pillow_options(how.metadata))


def _write_avif(file: BinaryIO, pixels: NDArray, how: Source) -> None:
    if pixels.dtype == np.uint8 and not how.lossless:
        buffer = io.BytesIO()
        options = {"quality": _QUALITY, **_pillow_options(how.metadata)}
        Image.fromarray(pixels).save(buffer, "AVIF", **options)
        data = buffer.getvalue()
    else:  # Pillow writes neither deep nor lossless AVIF
        bits = how.settings.get("bits", 8)
        if bits > 8:
            pixels = np.rint(pixels * np.float32((2**bits - 1) / 65535)).astype(np.uint16)
        quality = 100 if how.lossless else _QUALITY
        settings = [cv2.IMWRITE_AVIF_DEPTH, bits, cv2.IMWRITE_AVIF_QUALITY, quality]
        data = _encode_with_opencv(".avif", pixels, how.metadata, settings)
    # Neither library takes primaries or a transfer curve, without which wide colour turns dull.
    colour, offset = how.settings.get("colour"), avif_colour_offset(data)
    file.write(data[:offset] + colour + data[offset + 4 :] if colour and offset else data)


def _write_heif(file: BinaryIO, pixels: NDArray, how: Source) -> None:
    mode = ("L", "LA", "RGB", "RGBA")[np.atleast_3d(pixels).shape[2] - 1]
    options: dict[str, Any] = {"quality": _QUALITY, **_pillow_options(how.metadata)}
    if colour := how.settings.get("colour"):
        options |= {name: colour[name] for name in _HEIF_COLOUR}
    if how.lossless:
        options |= {"quality": -1, "chroma": 444, "matrix_coefficients": 0}
    if pixels.dtype == np.uint16:
        mode += ";16"
        options["bit_depth"] = how.settings["bits"]
    heif_library().encode(mode, pixels.shape[1::-1], pixels.tobytes(), file, **options)


def _write_bmp(file: BinaryIO, pixels: NDArray, how: Source) -> None:
    if pixels.shape[2:] == (4,):  # Pillow's header does not say that the fourth channel is alpha
        file.write(_encode_with_opencv(".bmp", pixels, Metadata(), []))
    else:
        Image.fromarray(pixels).save(file, "BMP", **_pillow_options(how.metadata))


def _write_ppm(file: BinaryIO, pixels: NDArray, how: Source) -> None:
    file.write(_encode_with_opencv(".pnm", pixels, Metadata(), []))


def _pillow_options(metadata: Metadata) -> dict[str, Any]:
    options = {
        "icc_profile": metadata.icc_profile,
        "exif": metadata.exif and PREFIX + metadata.exif,
        "xmp": metadata.xmp,
        "dpi": metadata.dpi,
    }
    return {name: value for name, value in options.items() if value}


def _encode_with_opencv(
    suffix: str, pixels: NDArray, metadata: Metadata, settings: list[int]
) -> bytes:
    blocks = {
        cv2.IMAGE_METADATA_EXIF: metadata.exif,
        cv2.IMAGE_METADATA_XMP: metadata.xmp,
        cv2.IMAGE_METADATA_ICCP: metadata.icc_profile,
    }
    kinds = [kind for kind, block in blocks.items() if block]
    arrays = [np.frombuffer(blocks[kind], np.uint8) for kind in kinds]
    done, data = cv2.imencodeWithMetadata(
        suffix, swap_red_and_blue(pixels), kinds, arrays, settings
    )
    if not done:
        raise ValueError(f"OpenCV cannot encode these pixels as {suffix}")
    return data.tobytes()


WRITERS: dict[str, Callable[[BinaryIO, NDArray, Source], None]] = {
    "JPEG": _write_jpeg,
    "PNG": _write_png,
    "TIFF": _write_tiff,
    "WEBP": _write_webp,
    "AVIF": _write_avif,
    "HEIF": _write_heif,
    "BMP": _write_bmp,
    "PPM": _write_ppm,
}
