import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from facemend.errors import MaskError
from facemend.files.masks import read_mask, write_mask

SHAPE = (60, 80)
HOLE = np.zeros(SHAPE, bool)
HOLE[10:30, 10:35] = HOLE[38:52, 45:70] = True
WHITE = HOLE * np.uint8(255)
BLACK = np.zeros(SHAPE, np.uint8)
UPPER = np.arange(60)[:, None] < 34

FORMS = {
    "0-1.png": HOLE.astype(np.uint8),
    "labels.png": HOLE * np.where(UPPER, 1, 5).astype(np.uint8),
    "0-255.png": WHITE,
    "one-bit.png": HOLE,
    "16-bit.png": HOLE * np.uint16(65535),
    "255-in-16-bit.png": HOLE * np.uint16(255),
    "soft.png": cv2.GaussianBlur(WHITE, (0, 0), 1.5),
    "lossy.jpg": WHITE,
    "red.jpg": np.dstack([WHITE, BLACK, BLACK]),
    "white-and-navy.png": np.where(UPPER[..., None], [255] * 3, [0, 0, 100]).astype(np.uint8)
    * HOLE[..., None],
    "opaque.png": np.dstack([WHITE, WHITE, WHITE, ~BLACK]),
    "black-strokes.png": np.dstack([BLACK, BLACK, BLACK, WHITE]),
    "alpha-on-white.png": np.dstack([~BLACK, ~BLACK, ~BLACK, WHITE // 2]),
    "grey-alpha.png": np.dstack([BLACK, WHITE]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_means_the_same(tmp_path, name):
    Image.fromarray(FORMS[name]).save(tmp_path / name)
    allowed = 16 if name in ("soft.png", "red.jpg") else 0  # blur rounds the eight corners
    for source in (tmp_path / name, Image.open(tmp_path / name), FORMS[name]):
        assert np.count_nonzero(read_mask(source, SHAPE) != HOLE) <= allowed


@pytest.mark.parametrize("values", [HOLE * 1.0, HOLE * 255.0, HOLE * 1, HOLE[..., None]])
def test_arrays_of_any_number_type(values):
    assert np.array_equal(read_mask(values, SHAPE), HOLE)


def test_a_bool_array_is_not_copied():
    assert read_mask(HOLE, SHAPE) is HOLE


def test_a_mask_is_read_as_a_viewer_shows_it(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(WHITE)).save(tmp_path / "m.png", exif=exif)
    assert np.array_equal(read_mask(tmp_path / "m.png", SHAPE), HOLE)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (WHITE[:50], "80 x 50 but the photo is 80 x 60"),
        (WHITE.T, "upright"),
        (BLACK, "empty"),
        (HOLE & False, "empty"),
        (~(HOLE & ~UPPER), "93%.*inverted"),
        (np.dstack([BLACK, ~(WHITE * ~UPPER)]), "inverted"),
        (HOLE * np.nan, "non-finite"),
        (np.zeros(5), "H x W"),
        ([[1]], "list"),
        ("missing.png", "missing.png"),
    ],
)
def test_a_useless_mask_gets_a_message(values, message):
    with pytest.raises(MaskError, match=message):
        read_mask(values, SHAPE)


@pytest.mark.parametrize("mask", [HOLE, HOLE & False])
def test_what_is_written_is_read_back(tmp_path, mask):
    write_mask(tmp_path / "m.png", mask)
    assert np.array_equal(Image.open(tmp_path / "m.png"), mask * 255)
    assert np.array_equal(read_mask(tmp_path / "m.png", SHAPE, allow_empty=True), mask)
