"""`detection=`, with and without a corrected mask."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import facemend
from facemend.errors import AmbiguousReferenceError, OptionError


@pytest.fixture(scope="module")
def pair(censored):
    """Two covered faces, so close that each lies in the other's surroundings."""
    smaller = cv2.resize(censored, None, fx=0.9, fy=0.9)
    return np.hstack([censored[:230, :184], smaller[:, 68:]])


@pytest.fixture(scope="module")
def found(pair):
    detection = facemend.detect(pair)
    assert [face.status for face in detection.faces] == ["occluded"] * 2
    return detection


@pytest.mark.parametrize("options", [{}, {"seed": 3}, {"method": "tu-lien"}])
def test_a_detection_gives_the_same_bytes_with_no_search(pair, found, options, monkeypatch):
    automatic = facemend.restore(pair, **options)
    monkeypatch.setattr("facemend.locate.finder.network", None)
    monkeypatch.setattr("facemend.locate.landmarker.network", None)
    for mask in (None, automatic.changed):
        again = facemend.restore(pair, detection=found, mask=mask, **options)
        assert_array_equal(again.image, automatic.image)
        assert_array_equal(again.changed, found.changed)


def test_a_stroke_on_one_face_leaves_the_other_as_it_was(pair, found):
    mask = found.changed.copy()
    mask[115:165, 110:175] = True
    before = facemend.restore(pair, detection=found).image
    after = facemend.restore(pair, detection=found, mask=mask).image
    assert_array_equal(after[:, 184:], before[:, 184:])
    assert (after != before)[115:165, 110:175].mean() > 0.8


def test_a_face_alone_is_filled_as_among_the_others(pair, found):
    together = facemend.restore(pair, detection=found).image
    alone = facemend.restore(pair, detection=found, select=1)
    assert alone.changed.any() and not alone.changed[:, :170].any()
    assert_array_equal(alone.image[:, 184:], together[:, 184:])


def test_a_face_wholly_under_the_mask_is_still_drawn(pair, found):
    mask = np.zeros(pair.shape[:2], bool)
    mask[55:185, 75:180] = True
    result = facemend.restore(pair, detection=found, mask=mask)
    assert [face.status for face in result.faces] == ["restored", "clean"]
    assert result.image[99:104, 104:111].mean() < result.image[120:128, 100:110].mean() - 25


def test_a_detections_choices_hold_unless_restore_makes_others(pair):
    detection = facemend.detect(pair, select=1, remove=[])
    assert all(face.occluders and not face.removed for face in detection.faces)
    assert not detection.changed.any() and not detection.mask.any()
    assert_array_equal(facemend.restore(pair, detection=detection).image, pair)
    result = facemend.restore(pair, detection=detection, remove="all")
    assert [face.status for face in result.faces] == ["skipped", "restored"]
    assert result.faces[1].removed == tuple(result.faces[1].occluders)


def test_a_detection_that_does_not_fit_is_refused(pair, found, crop_model):
    with pytest.raises(OptionError, match="346 x 230, and this one is 346 x 229"):
        facemend.restore(pair[1:], detection=found)
    with pytest.raises(OptionError, match="another model"):
        facemend.restore(pair, detection=found, model=crop_model)
    with pytest.raises(OptionError, match="boxes"):
        facemend.restore(pair, detection=found, boxes=[found.faces[0].box])
    with pytest.raises(OptionError, match="ndarray"):
        facemend.restore(pair, detection=found.mask)


def test_references_go_to_the_face_that_they_name(pair, found, portrait):
    plain = facemend.restore(pair, detection=found).image
    steered = facemend.restore(pair, detection=found, references={1: [portrait]}).image
    assert_array_equal(steered[:, :170], plain[:, :170])
    only = facemend.restore(pair, detection=found, references=[portrait], select=1).image
    assert_array_equal(steered[:, 184:], only[:, 184:])
    assert (steered != plain).any()
    with pytest.raises(AmbiguousReferenceError):
        facemend.restore(pair, detection=found, references=[portrait])
    with pytest.raises(OptionError, match="face 2, and this photo has faces 0 to 1"):
        facemend.restore(pair, detection=found, references={2: [portrait]})
