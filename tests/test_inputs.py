"""The forms in which a program may hold its photos, masks and references."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import facemend
from facemend.errors import NoFaceError


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


class Tensor:
    def __init__(self, pixels):
        self.pixels = pixels

    def __array__(self, dtype=None, copy=None):
        return self.pixels


@pytest.fixture(scope="module")
def expected(portrait, censored, over_eyes):
    return facemend.restore(censored, mask=over_eyes, references=[portrait])


@pytest.mark.parametrize("form", [png, lambda pixels: io.BytesIO(png(pixels)), Tensor])
def test_bytes_files_and_tensors_are_taken(form, portrait, censored, over_eyes, expected):
    result = facemend.restore(form(censored), mask=form(over_eyes), references=[form(portrait)])
    assert_array_equal(result.image, expected.image)
    assert_array_equal(facemend.detect(form(censored)).mask, facemend.detect(censored).mask)


def test_a_reference_with_no_face_is_named_by_its_number_and_not_its_bytes(censored, portrait):
    with pytest.raises(NoFaceError, match="reference 1:"):
        facemend.restore(censored, references=[portrait, png(portrait[:30])])


def test_bgr_gives_the_same_picture_in_bgr(portrait, censored, over_eyes, expected, tmp_path):
    for photo in (censored[..., ::-1], png(censored), Image.fromarray(censored)):
        references = [portrait[..., ::-1]]
        result = facemend.restore(photo, mask=over_eyes, references=references, channels="bgr")
        assert_array_equal(result.image[..., ::-1], expected.image)
    assert_array_equal(result.crop()[..., ::-1], expected.crop())
    assert result._repr_png_() == expected._repr_png_()
    result.save(tmp_path / "out.png")
    assert_array_equal(Image.open(tmp_path / "out.png"), expected.image)
    found = facemend.detect(censored[..., ::-1], channels="bgr")
    assert_array_equal(found.crop()[..., ::-1], facemend.detect(censored).crop())


@pytest.mark.parametrize("white", [np.uint16(65535), np.float64(1), np.float16(1)])
def test_bgr_keeps_alpha_last_at_any_depth(censored, white):
    rgba = (np.dstack([censored, censored[..., 0]]) / 255 * white).astype(white.dtype)
    result = facemend.restore(rgba[..., [2, 1, 0, 3]], channels="bgr")
    assert_array_equal(result.image[..., [2, 1, 0, 3]], facemend.restore(rgba).image)


def test_an_empty_mask_changes_nothing_with_or_without_a_face(portrait):
    for photo in (portrait, portrait[:30]):
        result = facemend.restore(photo, mask=facemend.detect(photo).changed)
        assert_array_equal(result.image, photo)
        assert all(face.status == "clean" for face in result.faces)
