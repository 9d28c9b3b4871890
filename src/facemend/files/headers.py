"""What an opened photo's header says about how it was stored."""

import struct
from collections.abc import Iterator
from typing import Any

from PIL import ExifTags, Image, JpegImagePlugin

from facemend.files.exif import read_exif
from facemend.files.source import Metadata, Source

IPTC_RESOURCE = 0x0404  # captions and credits, in a JPEG's Photoshop segment
_PHOTOSHOP_LAYERS = 37724
_PNG_KEPT = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"tEXt", b"zTXt", b"iTXt")
_PNG_REWRITTEN = (b"XML:com.adobe.xmp", b"Raw profile type", b"exif")


def describe(image: Any, data: bytes = b"", suffix: str | None = None) -> Source:
    """Describe a Pillow image whose file, if known, holds `data`. Loading a TIFF loses some."""
    name = "JPEG" if image.format == "MPO" else image.format
    exif, orientation = read_exif(image)
    xmp, dpi = image.info.get("xmp") or b"", image.info.get("dpi")
    metadata = Metadata(
        orientation=orientation,
        icc_profile=image.info.get("icc_profile") or b"",
        exif=exif,
        xmp=xmp.encode() if isinstance(xmp, str) else bytes(xmp),
        dpi=(float(dpi[0]), float(dpi[1])) if dpi and min(dpi) > 1 else None,
    )
    return Source(
        format=name,
        suffix=suffix,
        data=data,
        grey=Image.getmodebase(image.mode) == "L" or (name == "PNG" and data[25:26] == b"\x04"),
        cmyk=image.mode == "CMYK",
        lossless=_is_lossless(image, data),
        metadata=metadata,
        settings=_settings(image, data),
        attachments=_attachments(image, metadata.xmp),
    )


def full_scale(image: Any, data: bytes) -> int:
    """The value of white in the file, before any decoder scales it. For an unloaded image."""
    match image.format:
        case "PNG":
            return 2 ** data[24] - 1
        case "TIFF":
            return 2 ** max(image.tag_v2.get(ExifTags.Base.BitsPerSample, (1,))) - 1
        case "PPM":
            arguments = image.tile[0].args
            return arguments[-1] if isinstance(arguments, tuple) else 255
        case "HEIF":
            return 2 ** image.info["bit_depth"] - 1
        case "AVIF":
            flags = data[data.index(b"av1C") + 6]
            return 4095 if flags & 0x20 else 1023 if flags & 0x40 else 255
    return 255


def is_plain_tiff(image: Any) -> bool:
    """Whether a deep TIFF is 16-bit grey or interleaved RGB(A). The decoders garble the others."""
    tags, tag = image.tag_v2, ExifTags.Base
    return (
        set(tags[tag.BitsPerSample]) == {16}
        and set(tags.get(tag.SampleFormat, (1,))) == {1}
        and tags.get(tag.PhotometricInterpretation) in (1, 2)
        and (tags.get(tag.PlanarConfiguration, 1) == 1 or len(image.getbands()) == 1)
        and tags.get(tag.ExtraSamples, (2,)) == (2,)
    )


def least_length(image: Any, white: int) -> int:
    """The bytes that a header promises, for the formats whose decoders print when cut short."""
    if image.format == "PPM" and white > 255:
        return image.tile[0].offset + 2 * image.width * image.height * len(image.getbands())
    if image.format != "TIFF":
        return 0
    tags, tag = image.tag_v2, ExifTags.Base
    offsets = tags.get(tag.StripOffsets) or tags.get(tag.TileOffsets, ())
    lengths = tags.get(tag.StripByteCounts) or tags.get(tag.TileByteCounts, ())
    return max(map(sum, zip(offsets, lengths)), default=0)


def count_frames(image: Any) -> int:
    """How many pictures the file holds in their own right, which previews and maps are not."""
    if image.format == "MPO":
        kinds = [entry["Attribute"]["MPType"] for entry in image.mpinfo[0xB002][1:]]
        return 1 + sum(kind.startswith("Multi-Frame") for kind in kinds)
    if image.format != "TIFF":
        return getattr(image, "n_frames", 1)
    is_preview = []
    for page in reversed(range(image.n_frames)):
        image.seek(page)
        is_preview.append(image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1)
    if is_preview[-1]:
        raise ValueError("its first picture is only a preview, as in a camera's raw file")
    return is_preview.count(0)


def png_chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    position = 8
    while position + 8 <= len(data):
        length, name = struct.unpack_from(">L4s", data, position)
        if name == b"IEND":
            return
        yield name, memoryview(data)[position + 8 : position + 8 + length]
        position += length + 12


def avif_colour_offset(data: bytes) -> int | None:
    """Where an AVIF gives its primaries, transfer curve and matrix, two bytes each."""
    found = data.find(b"colrnclx", 0, data.find(b"mdat"))
    return found + 8 if found >= 0 else None


def _is_lossless(image: Any, data: bytes) -> bool:
    # AVIF and HEIC can be lossless only with matrix 0, which leaves RGB as it is.
    match image.format:
        case "JPEG" | "MPO":
            return False
        case "WEBP":
            return b"VP8 " not in _webp_chunk_names(data)
        case "AVIF":
            offset = avif_colour_offset(data)
            return offset is not None and data[offset + 4 : offset + 6] == b"\0\0"
        case "HEIF":
            return image.info.get("nclx_profile", {}).get("matrix_coefficients") == 0
    return True


def _webp_chunk_names(data: bytes) -> Iterator[bytes]:
    position = 12
    while position + 8 <= len(data):
        name, length = struct.unpack_from("<4sL", data, position)
        yield name
        position += 8 + length + length % 2


def _settings(image: Any, data: bytes) -> dict[str, Any]:
    match image.format:
        case "JPEG" | "MPO":
            return {
                # Pillow gives the nth table to the nth channel, whatever the file did.
                "qtables": _jpeg_tables(image),
                "subsampling": max(JpegImagePlugin.get_sampling(image), 0),
                "progressive": "progressive" in image.info,
                "comment": image.info.get("comment"),
                "iptc": image.info.get("photoshop", {}).get(IPTC_RESOURCE),
            }
        case "PNG":
            chunks = [(name, bytes(body)) for name, body in png_chunks(data) if name in _PNG_KEPT]
            return {
                "chunks": [chunk for chunk in chunks if not chunk[1].startswith(_PNG_REWRITTEN)]
            }
        case "TIFF":
            return {"compress": image.info.get("compression") != "raw"}
        case "AVIF" if data:
            offset = avif_colour_offset(data)
            colour = data[offset : offset + 4] if offset else None
            return {"bits": full_scale(image, data).bit_length(), "colour": colour}
        case "HEIF":
            return {"bits": image.info["bit_depth"], "colour": image.info.get("nclx_profile")}
    return {}


def _jpeg_tables(image: Any) -> list[list[int]]:
    tables = [image.quantization[table] for *_, table in image.layer]
    while len(tables) > 1 and tables[-1] == tables[-2]:
        tables.pop()
    return tables


def _attachments(image: Any, xmp: bytes) -> tuple[str, ...]:
    info, tiff_tags = image.info, getattr(image, "tag_v2", {})
    present = {
        "secondary pictures (previews, depth or HDR gain maps)": "mp" in info
        or info.get("depth_images")
        or info.get("aux")
        or any(sign in xmp for sign in (b"GDepth:", b"GImage:", b"hdrgm:")),
        "motion clip": b"MotionPhoto" in xmp or b"MicroVideo" in xmp,
        "Photoshop layers": _PHOTOSHOP_LAYERS in tiff_tags,
        "extra channels": 0 in tiff_tags.get(ExifTags.Base.ExtraSamples, ()),
    }
    return tuple(name for name, found in present.items() if found)
