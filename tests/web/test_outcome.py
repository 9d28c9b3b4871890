import numpy as np
import pytest
from PIL import Image

from facemend import Model
from facemend.files.photos import read_photo
from facemend.web.outcome import write_outcome
from facemend.web.strokes import Stroke
from facemend.web.visit import Choices, Upload, Visit


@pytest.fixture
def take(tmp_path):
    def take(pixels, name="photo.png"):
        Image.fromarray(pixels).save(tmp_path / name, "PNG")
        return Upload.take(tmp_path / name, Model.bundled())

    return take


@pytest.fixture
def show(tmp_path_factory):
    def show(visit, uncertainty=False, **choices):
        folder = tmp_path_factory.mktemp("outcome")
        return write_outcome(
            folder, visit, Choices(**choices), zoomed=False, uncertainty=uncertainty
        )

    return show


def dot(x, y, width=12, erases=False):
    return Stroke(np.array([[x, y]], float), width, erases)


def pixels_of(path):
    return read_photo(path).pixels


def test_corrections_to_one_face_wait_while_another_is_chosen(take, show, pair):
    left, right = dot(127, 148), dot(384, 118)
    visit = Visit(Model.bundled(), take(pair), strokes=[left, right])
    photo, mask = map(pixels_of, show(visit, face=1).downloads)
    assert mask[118, 384]
    assert np.array_equal(photo[:, :256], pair[:, :256])
    assert pixels_of(show(visit).downloads[1])[[148, 118], [127, 384]].all()
    visit.undo(0)
    assert visit.strokes == [right]


def test_references_with_two_faces_point_to_the_control(take, show, pair, portrait):
    visit = Visit(Model.bundled(), take(pair), references=[take(portrait)])
    refused = show(visit)
    assert refused.downloads is None
    assert refused.notes[0].endswith("2 faces are to be filled: choose one under Face.")
    assert show(visit, face=0).downloads


def test_an_erased_mask_fills_nothing(take, show, censored):
    visit = Visit(Model.bundled(), take(censored), strokes=[dot(129, 100, 400, erases=True)])
    outcome = show(visit)
    assert outcome.downloads is None
    assert outcome.notes[0].startswith("The mask is empty")


def test_a_mask_over_the_whole_head_names_no_flag(take, show, censored):
    outcome = show(Visit(Model.bundled(), take(censored), strokes=[dot(129, 110, 230)]))
    assert outcome.notes == ["no face found around the mask: erase some of it."]


def test_uncertainty_colours_the_fill_alone(take, show, censored):
    visit = Visit(Model.bundled(), take(censored))
    plain, heated = (pixels_of(show(visit, uncertainty=u).after) for u in (False, True))
    change = np.abs(plain.astype(int) - heated).max(2)
    assert change[92:110, 94:164].mean() > 30
    assert change[200:].max() == 0


@pytest.mark.parametrize("name", ["deep.png", "no-extension"])
def test_a_deep_grey_photo_is_previewed_and_keeps_its_depth(take, show, censored, name):
    deep = censored[..., 1].astype(np.uint16) * 257
    outcome = show(Visit(Model.bundled(), take(deep, name)))
    assert np.abs(pixels_of(outcome.before)[..., 0] - deep / 257).mean() < 3
    restored = pixels_of(outcome.downloads[0])
    assert (restored.dtype, restored.shape) == (deep.dtype, deep.shape)
