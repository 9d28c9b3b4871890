"""What exiftool lists in a photo is in the output too, or is named as dropped."""

import base64
import hashlib
import io
import json
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
import skimage.data
import tifffile
from PIL import Image, ImageCms

from facemend.files.photos import encode_photo, read_photo, write_photo

SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif", ".heic"]
PHOTO = skimage.data.astronaut()[64:128, 176:272]
DESCRIPTION = "Zoë at the launch. " * 3700 + "The end."  # too long for one JPEG segment
# exiftool's groups that describe the file's own packing, or repeat other groups.
PACKING = ("SourceFile", "ExifTool", "File", "Composite", "JFIF", "RIFF", "QuickTime", "Meta")
LAYOUT = {
    "ImageWidth", "ImageHeight", "BitsPerSample", "BitDepth", "ColorType", "Compression", "Filter",
    "Interlace", "PhotometricInterpretation", "StripOffsets", "StripByteCounts", "RowsPerStrip",
    "SamplesPerPixel", "PlanarConfiguration", "YCbCrSubSampling", "ProfileName", "HasExtendedXMP",
}  # fmt: skip
# The name under which a group or a tag may be missing.
EXCUSES = {
    "IPTC": "IPTC captions",
    "Photoshop": "Photoshop resources",
    "EXIF:ThumbnailImage": "thumbnail",
    "EXIF:ThumbnailOffset": "thumbnail",
    "EXIF:ThumbnailLength": "thumbnail",
    "Photoshop:PhotoshopThumbnail": "thumbnail",
    "IPTC:ObjectPreviewData": "IPTC preview",
    "PNG:Disclaimer": "PNG text Disclaimer",
}


@pytest.fixture(scope="module", autouse=True)
def needs_exiftool(program):
    program("exiftool")


def exiftool(*arguments):
    return subprocess.run(["exiftool", *arguments], capture_output=True, check=True).stdout


def listed(*paths):
    """The tags of each file."""
    files = json.loads(
        exiftool(
            "-json", "-G0", "-n", "-b", "-u", "--IFD1:*Resolution*", "--IFD1:Compression", *paths
        )
    )
    return {Path(tags["SourceFile"]): tags for tags in files}


def encoded(kind="JPEG", pixels=PHOTO, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


PREVIEW = encoded(pixels=PHOTO[::2, ::2])


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def resource(code, data, name=b""):
    head = struct.pack(">4sHB", b"8BIM", code, len(name)) + name
    return head + bytes(len(head) % 2) + struct.pack(">L", len(data)) + data + bytes(len(data) % 2)


def box(name, body):
    return struct.pack(">L4s", len(body) + 8, name) + body


def canon_exif():
    """A maker note that finds its one value by its place in the whole block."""
    return b"".join(
        [
            b"Exif\0\0II*\0" + struct.pack("<LH", 8, 2),
            struct.pack("<HHLLHHLLL", 271, 2, 6, 38, 34665, 4, 1, 44, 0) + b"Canon\0",
            struct.pack("<HHHLLL", 1, 37500, 7, 28, 62, 0),
            struct.pack("<HHHLLL", 1, 9, 2, 10, 80, 0) + b"Ada Byron\0",
        ]
    )


def edited(photo):
    pixels = photo.pixels.copy()
    pixels[16:32, 16:32] = 85
    return pixels


@pytest.fixture(scope="module")
def conversions(tmp_path_factory):
    """For each pair of formats: the input's tags, the output's, its bytes, and what was dropped."""
    folder = tmp_path_factory.mktemp("formats")
    (folder / "preview").write_bytes(PREVIEW)
    (folder / "description").write_text(DESCRIPTION, encoding="utf-8")
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    outline = struct.pack(">HH22x", 0, 1) + struct.pack(">H6L", 1, *[1 << 23] * 6)
    resources = resource(2000, outline, b"Outline") + resource(0x040C, bytes(28) + PREVIEW)
    sources = [folder / f"a{suffix}" for suffix in SUFFIXES]
    for path in sources:
        exif = {} if path.suffix == ".tif" else {"exif": canon_exif()}
        Image.fromarray(PHOTO).save(path, icc_profile=profile, **exif, tiffinfo={34377: resources})
    data = sources[0].read_bytes()
    sources[0].write_bytes(data[:20] + segment(0xED, b"Photoshop 3.0\0" + resources) + data[20:])
    exiftool(
        *(
            "-m",
            "-overwrite_original",
            "-EXIF:Artist=Ada",
            "-GPSLatitude=51.5",
            "-EXIF:FNumber=2.8",
        ),
        *(
            "-EXIF:UserComment=Hello",
            "-EXIF:Orientation#=1",
            "-PNG:Disclaimer=None",
            "-InteropIndex=R98",
        ),
        *("-IPTC:Caption-Abstract=A day out", "-IPTC:Keywords=one", "-IPTC:Keywords=three"),
        f"-IPTC:ObjectPreviewData<={folder / 'preview'}",
        f"-XMP-dc:Description<={folder / 'description'}",
        "-XMP-dc:Subject=launch",
        *sources,
    )
    exiftool("-m", "-overwrite_original", f"-ThumbnailImage<={folder / 'preview'}", sources[0])
    written = {}
    for source in sources:
        photo = read_photo(source)
        for suffix in SUFFIXES:
            output = folder / f"from-{source.suffix[1:]}{suffix}"
            written[source, output] = write_photo(output, edited(photo), photo)
    tags = listed(*sources, *(output for _, output in written))
    return {
        (source.suffix, output.suffix): (tags[source], tags[output], output.read_bytes(), dropped)
        for (source, output), dropped in written.items()
    }


@pytest.mark.parametrize("output_suffix", SUFFIXES)
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_tag_is_kept_or_named(conversions, suffix, output_suffix):
    before, after, data, dropped = conversions[suffix, output_suffix]
    assert before["XMP:Description"] == DESCRIPTION
    assert before["EXIF:GPSLatitude"] == 51.5
    for key, value in before.items():
        group, _, tag = key.partition(":")
        if group not in PACKING and tag not in LAYOUT and after.get(key) != value:
            assert EXCUSES.get(key, EXCUSES.get(group)) in dropped, key
    assert after["XMP:DigitalSourceType"].endswith("compositeWithTrainedAlgorithmicMedia")
    assert after.get("ExifTool:Warning") in (None, before.get("ExifTool:Warning"))
    assert PREVIEW[-100:] not in data
    assert base64.b64encode(PREVIEW[:600]).decode() not in json.dumps(after)


@pytest.mark.parametrize("output_suffix", SUFFIXES[:3])
@pytest.mark.parametrize("suffix", SUFFIXES[:3])
def test_captions_and_paths_pass_between_the_formats_that_hold_them(
    conversions, suffix, output_suffix
):
    _, after, _, dropped = conversions[suffix, output_suffix]
    assert (after["IPTC:Caption-Abstract"], after["IPTC:Keywords"]) == (
        "A day out",
        ["one", "three"],
    )
    assert ("Photoshop:Photoshop_0x07d0" in after) == (suffix != ".png")
    assert set(dropped) <= {"thumbnail", "IPTC preview", "PNG text Disclaimer"}


def test_a_maker_note_still_reads_after_a_tiff(conversions, tmp_path):
    photo = read_photo(conversions[".jpg", ".tif"][2])
    paths = [tmp_path / "a.tif", tmp_path / "a.jpg"]
    for path in paths:
        write_photo(path, edited(photo), photo)
    assert [tags["MakerNotes:OwnerName"] for tags in listed(*paths).values()] == ["Ada Byron"] * 2


MANIFEST = box(b"jumb", box(b"jumd", b"c2pa" + bytes(12) + b"\3c2pa\0") + box(b"bidb", PREVIEW))
CLIP = box(b"ftyp", b"mp42" + bytes(4)) + box(b"mdat", PREVIEW)
SAMSUNG = (
    struct.pack("<2xHL", 0x0A30, 16) + b"MotionPhoto_Data" + CLIP + b"SEFH" + bytes(24) + b"SEFT"
)


def in_jpeg(*segments):
    return encoded()[:20] + b"".join(segments) + encoded()[20:]


def in_png(name, body):
    chunk = struct.pack(">L4s", len(body), name) + body + struct.pack(">L", zlib.crc32(name + body))
    return encoded("PNG")[:33] + chunk + encoded("PNG")[33:]


def in_webp(name, body):
    chunks = (
        encoded("WEBP", xmp=b" ")[8:]
        + struct.pack("<4sL", name, len(body))
        + body
        + bytes(len(body) % 2)
    )
    return b"RIFF" + struct.pack("<L", len(chunks)) + chunks


def in_tiff(tag, body):
    file = io.BytesIO()
    tifffile.imwrite(file, PHOTO, extratags=[(tag, 7, len(body), body)], bigtiff=True)
    return file.getvalue()


C2PA_UUID = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")
ATTACHED = [
    (".jpg", "C2PA manifest", lambda: in_jpeg(segment(0xEB, b"JP\0\1\0\0\0\1" + MANIFEST))),
    (".png", "C2PA manifest", lambda: in_png(b"caBX", MANIFEST)),
    (".webp", "C2PA manifest", lambda: in_webp(b"C2PA", MANIFEST)),
    (".tif", "C2PA manifest", lambda: in_tiff(52545, MANIFEST)),
    (".avif", "C2PA manifest", lambda: encoded("AVIF") + box(b"uuid", C2PA_UUID + MANIFEST)),
    (".jpg", "motion clip", lambda: encoded() + SAMSUNG),
    (".heic", "motion clip", lambda: encoded("HEIF") + box(b"mpvd", CLIP)),
    (".heic", "thumbnail", lambda: encoded("HEIF", thumbnails=[32])),
    (".jpg", "thumbnail", lambda: in_jpeg(segment(0xE0, b"JFXX\0\x10" + PREVIEW))),
    (".png", "thumbnail", lambda: in_png(b"tEXt", b"Preview\0" + base64.b64encode(PREVIEW))),
    (".jpg", "APP1 segment FLIR", lambda: in_jpeg(segment(0xE1, b"FLIR\0" + PREVIEW))),
    (".png", "PNG chunk prVW", lambda: in_png(b"prVW", PREVIEW)),
    (".tif", "Photoshop layers", lambda: in_tiff(37724, PREVIEW)),
    (".tif", "thumbnail", lambda: in_tiff(65000, PREVIEW)),
    (".jpg", "data after the picture", lambda: encoded() + PREVIEW),
    (".png", "data after the picture", lambda: encoded("PNG") + PREVIEW),
]


@pytest.mark.parametrize(("suffix", "name", "make"), ATTACHED)
def test_what_may_show_the_unedited_photo_goes_and_is_named(tmp_path, caplog, suffix, name, make):
    photo, output = read_photo(make()), tmp_path / f"a{suffix}"
    assert name in write_photo(output, edited(photo), photo)
    assert name in caplog.text
    assert PREVIEW[-100:] not in output.read_bytes()
    assert base64.b64encode(PREVIEW)[-100:] not in output.read_bytes()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "BMP", "PPM"])
def test_a_plain_photo_loses_nothing(kind):
    photo = read_photo(
        encoded(kind, np.dstack([PHOTO, PHOTO[..., 0]]) if kind in ("AVIF", "HEIF") else PHOTO)
    )
    assert encode_photo(f"a.{kind}", edited(photo), photo)[1] == []


def test_bmp_names_all_that_it_cannot_hold(conversions):
    photo = read_photo(conversions[".jpg", ".jpg"][2])
    lost = {"ICC profile", "EXIF", "XMP", "IPTC captions", "Photoshop resources"}
    assert set(encode_photo("a.bmp", edited(photo), photo)[1]) == lost


def test_the_digest_of_the_captions_follows_them(tmp_path):
    captions = b"\x1c\2\x78\0\3Day\x1c\2\xca" + struct.pack(">H", len(PREVIEW)) + PREVIEW
    resources = resource(0x0404, captions) + resource(0x0425, hashlib.md5(captions).digest())
    photo = read_photo(in_jpeg(segment(0xED, b"Photoshop 3.0\0" + resources)))
    write_photo(tmp_path / "a.jpg", edited(photo), photo)
    (tags,) = listed(tmp_path / "a.jpg").values()
    assert tags["Photoshop:IPTCDigest"] == tags["File:CurrentIPTCDigest"]


def test_wide_colour_stays_wide_in_every_format(tmp_path):
    photo = read_photo(encoded("HEIF", color_primaries=12, transfer_characteristics=13))
    paths = [tmp_path / f"a{suffix}" for suffix in SUFFIXES]
    assert [write_photo(path, edited(photo), photo) for path in paths] == [[]] * 6
    tags = list(listed(*paths).values())
    for each in tags[:4]:  # Display P3's red, as Apple's profile gives it
        red = list(map(float, each["ICC_Profile:RedMatrixColumn"].split()))
        assert red == pytest.approx([0.5151, 0.2412, -0.0011], abs=1e-3)
    assert [each["QuickTime:ColorPrimaries"] for each in tags[4:]] == [12, 12]
    grey = Image.new("RGB", (1, 1), (60, 60, 60))  # it shares its curve with sRGB
    profile = io.BytesIO(Image.open(paths[0]).info["icc_profile"])
    assert ImageCms.profileToProfile(grey, profile, ImageCms.createProfile("sRGB")).getpixel(
        (0, 0)
    ) == (60, 60, 60)


def test_hdr_colour_is_named_where_no_profile_can_say_it():
    photo = read_photo(encoded("HEIF", color_primaries=9, transfer_characteristics=16))
    assert encode_photo("a.jpg", edited(photo), photo)[1] == ["colour space (nclx)"]
    assert box(b"cICP", bytes([9, 16, 0, 1]))[4:] in encode_photo("a.png", edited(photo), photo)[0]


def test_an_avifs_hidden_margins_stay_hidden():
    exif = Image.Exif()
    exif[274] = 6
    data = encoded("AVIF", quality=95, exif=exif)
    # A crop to 60 x 40 at (20, 4) goes in before the turn, in the place of the colour box.
    crop = box(b"clap", struct.pack(">4LlLlL", 60, 1, 40, 1, 2, 1, -8, 1))
    start = data.index(b"colrnclx") - 4
    colour = data[start : start + 19]
    data = bytearray(data.replace(colour, crop))
    growth = len(crop) - len(colour)
    mdat = data.index(b"mdat") + 4 - growth
    for at in (
        *(data.index(name) - 4 for name in (b"meta", b"iprp", b"ipco")),
        data.index(struct.pack(">L", mdat)),
    ):
        data[at : at + 4] = struct.pack(">L", int.from_bytes(data[at : at + 4]) + growth)
    index = [name for name in (b"ispe", b"pixi", b"av1C") if data.index(name) < start]
    data[data.index(bytes([len(index) + 1]), data.index(b"ipma") + 15)] |= 0x80  # essential
    photo = read_photo(data)
    assert np.abs(photo.pixels - np.rot90(PHOTO[4:44, 20:80], -1).astype(int)).mean() < 4
    written, dropped = encode_photo("a.avif", edited(photo), photo)
    assert Image.open(io.BytesIO(written)).size == (40, 60)
    assert dropped == ["margins hidden by the crop"]
