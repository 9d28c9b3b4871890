"""A JPEG changes only in the blocks that were edited. libjpeg, through Pillow, is the judge."""

import io

import cv2
import numpy as np
import pytest
import skimage.data
from PIL import ExifTags, Image, ImageOps

from facemend.errors import PhotoError
from facemend.files.codecs.jpeg.huffman import best_table
from facemend.files.photos import encode_photo, read_photo

PHOTO = skimage.data.astronaut()[20:153, 130:333]  # no side is a multiple of a block


def by_pillow(mode="RGB", pixels=PHOTO, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, "JPEG", **{"quality": 90, **options})
    return file.getvalue()


def by_opencv(sampling, *options):
    factor = getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")
    settings = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, factor, *options]
    return cv2.imencode(".jpg", PHOTO[..., ::-1], settings)[1].tobytes()


def turned(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return by_pillow(exif=exif, subsampling=1)


def as_ycck(data):
    """The same blocks, which Adobe's segment now says are luma, chroma and black."""
    at = data.index(b"Adobe") + 11
    return data[:at] + b"\2" + data[at + 1 :]


FILES = {
    **{str(sampling): by_opencv(sampling) for sampling in (444, 422, 420, 440, 411)},
    **{
        f"progressive {each}": by_opencv(each, cv2.IMWRITE_JPEG_PROGRESSIVE, 1)
        for each in (420, 411)
    },
    **{f"orientation {each}": turned(each) for each in range(2, 9)},
    "grey": by_pillow("L", subsampling=2),
    "progressive grey": by_pillow("L", progressive=True),
    "cmyk": by_pillow("CMYK"),
    "ycck": as_ycck(by_pillow("CMYK", pixels=PHOTO // 8 + 112)),
    "rgb": by_pillow(keep_rgb=True, subsampling=0),
    "finest": by_pillow(quality=100),
    "16-bit tables": by_pillow(qtables=[[3] * 63 + [300]], quality=-1),
    "own codes": by_pillow(optimize=True),
    "too few codes": by_pillow(pixels=PHOTO // 64, optimize=True),
    "restarts": by_pillow(restart_marker_blocks=3),
    "restarts each row": by_pillow(restart_marker_rows=1),
    "progressive restarts": by_pillow(progressive=True, restart_marker_blocks=5),
}


def shown(data):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


def frame_header(data):
    """The coding, size, subsampling and tables."""
    image = Image.open(io.BytesIO(data))
    start = min(at for code in b"\xc0\xc1\xc2" if (at := data.find(bytes([255, code, 0]))) > 0)
    return data[start : start + 2 + data[start + 3]], image.quantization


@pytest.mark.parametrize(
    "box", [np.s_[50:70, 70:110], np.s_[:9, :9], np.s_[-20:, -20:]], ids=["middle", "first", "last"]
)
@pytest.mark.parametrize("name", FILES)
def test_only_the_edited_blocks_change(name, box, capfd):
    photo = read_photo(FILES[name])
    pixels = photo.pixels.copy()
    skin = PHOTO[100:120, 60:100][: len(pixels[box]), : pixels[box].shape[1]]
    pixels[box] = skin if pixels.ndim == 3 else skin[..., 1]
    written, _ = encode_photo("a.jpg", pixels, photo)

    assert frame_header(written) == frame_header(FILES[name])
    near = np.zeros(pixels.shape[:2], np.uint8)
    near[box] = 1
    far = cv2.dilate(near, np.ones((35, 67 if "411" in name else 35))) == 0  # an MCU and its blur
    assert np.array_equal(shown(written)[far], shown(FILES[name])[far])
    assert np.abs(read_photo(written).pixels[box].astype(int) - pixels[box]).mean() < 5
    cv2.imdecode(np.frombuffer(written, np.uint8), cv2.IMREAD_UNCHANGED)
    assert capfd.readouterr().err == ""  # OpenCV's libjpeg prints of any stray or missing byte


@pytest.mark.parametrize("name", ["444", "420", "progressive 420"])
def test_new_blocks_are_as_good_as_libjpegs(name):
    mirrored = np.ascontiguousarray(PHOTO[:, ::-1])
    original = Image.open(io.BytesIO(FILES[name]))
    ours, _ = encode_photo("a.jpg", mirrored, read_photo(FILES[name]))
    theirs = by_pillow(
        pixels=mirrored,
        quality=-1,
        qtables=original.quantization,
        subsampling=0 if name == "444" else 2,
    )
    errors = [np.square(shown(data) - mirrored.astype(float)).mean() for data in (ours, theirs)]
    assert errors[0] < 1.02 * errors[1]
    assert len(ours) < 1.02 * len(theirs) + 500  # the mark of the edit


@pytest.mark.parametrize("name", ["420", "progressive 420", "restarts"])
def test_the_edit_arrives_whole_in_a_file_with_damaged_blocks(name):
    random, n_edited = np.random.default_rng(0), 0
    for place in random.integers(700, len(FILES[name]), 40):
        data = bytearray(FILES[name])
        data[place : place + 2] = random.bytes(2)
        try:
            photo = read_photo(data)
        except PhotoError:
            continue
        pixels = photo.pixels.copy()
        pixels[48:80, 64:112] = 100
        written = shown(encode_photo("a.jpg", pixels, photo)[0])
        assert np.abs(written.astype(int) - pixels).mean() < 3
        assert np.abs(written[52:76, 68:108].astype(int) - 100).max() < 3
        n_edited += 1
    assert n_edited > 30


def test_no_code_is_too_long_or_all_ones():
    codes, lengths = best_table(np.r_[2 ** np.arange(40), np.zeros(216, int)]).codes()
    assert len(codes) == 40
    assert lengths.max() <= 16
    assert (codes < 2**lengths - 1).all()
