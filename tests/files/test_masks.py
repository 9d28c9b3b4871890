import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from facemend.errors import MaskError
from facemend.files.masks import read_mask, refuse_inverted, write_mask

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
    spread = 9 if name.endswith(".jpg") else 1  # JPEG smears colour over a few pixels
    widest = cv2.dilate(WHITE, np.ones((spread, spread))) > 0
    for source in (tmp_path / name, Image.open(tmp_path / name), FORMS[name]):
        mask = read_mask(source, SHAPE)
        assert (mask >= HOLE).all()
        assert (mask <= widest).all()


SOFT = cv2.GaussianBlur(WHITE, (0, 0), 2.5)


@pytest.mark.parametrize(
    "layer", [SOFT, SOFT / 255, SOFT * np.uint16(257), np.dstack([~BLACK, BLACK, BLACK, SOFT])]
)
def test_a_soft_stroke_counts_out_to_its_faintest_paint(layer):
    assert np.array_equal(read_mask(layer, SHAPE), SOFT > 0)


@pytest.mark.parametrize("background", [0.02, 0.3])
def test_odds_that_never_reach_zero_are_cut_halfway(background):
    noise = np.random.default_rng(0).uniform(0, 0.05, SHAPE)
    assert np.array_equal(read_mask(np.where(HOLE, 0.9, background) + noise, SHAPE), HOLE)


def test_a_mask_over_half_of_a_crop_is_inverted_only_if_it_misses_the_face():
    scarf = np.repeat(np.arange(60)[:, None] > 24, 80, axis=1)
    refuse_inverted(read_mask(scarf, SHAPE), [(10, 5, 60, 55)])
    refuse_inverted(HOLE, [])
    for boxes in ([], [(30, 10, 20, 20)]):
        with pytest.raises(MaskError, match="looks inverted"):
            refuse_inverted(scarf, boxes)


def test_scattered_lost_pixels_are_no_inverted_mask():
    lost = np.random.default_rng(0).random(SHAPE) < 0.85
    assert read_mask(lost, SHAPE) is lost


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
        (~(HOLE & ~UPPER), "looks inverted.*93%"),
        (~HOLE, "looks inverted.*82%"),
        (np.dstack([SOFT, SOFT, SOFT, ~WHITE]), "looks inverted"),  # erased to transparency
        (~SOFT, "looks inverted"),
        (np.dstack([BLACK, ~(WHITE * ~UPPER)]), "inverted"),
        (HOLE * np.nan, "non-finite"),
        (np.zeros(5), "H x W"),
        (np.zeros((*SHAPE, 0)), "H x W"),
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
