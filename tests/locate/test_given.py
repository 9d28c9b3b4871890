"""Other detectors' points."""

import numpy as np
import pytest

import facemend
from facemend.errors import LandmarkError

FIVE = np.array([[107.5, 101], [150.5, 103.5], [128, 126], [106, 141], [148, 143]])


@pytest.fixture(scope="module")
def truth(portrait):
    return facemend.detect(portrait).faces[0].landmarks


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.parametrize("count", [5, 68, 84])
def test_given_points_detect_as_an_automatic_run_does(
    censored, truth, count, tmp_path, write_landmarks
):
    write_landmarks(tmp_path / "face.pts", FIVE if count == 5 else truth[:count])
    found = facemend.detect(censored, landmarks=tmp_path / "face.pts")
    assert abs(found.faces[0].landmarks - truth).mean() < 2
    automatic = facemend.detect(censored)
    assert overlap(found.mask, automatic.mask) > 0.95
    assert overlap(found.changed, automatic.changed) > 0.8  # its doubts vary with the crop


def test_68_points_are_kept_and_the_others_added(portrait, truth):
    (face,) = facemend.detect(portrait, landmarks=truth[:68]).faces
    np.testing.assert_array_equal(face.landmarks[:68], truth[:68])
    assert np.linalg.norm(face.landmarks[68:] - truth[68:], axis=1).max() < 4


def test_five_points_find_a_face_that_is_upside_down(portrait, truth):
    (face,) = facemend.detect(portrait[::-1, ::-1], landmarks=[255 - FIVE]).faces
    assert abs(255 - face.landmarks - truth).mean() < 2 and abs(face.roll) > 170


def test_five_points_place_a_face_that_cannot_be_seen(portrait, truth):
    mask = np.zeros((256, 256), bool)
    mask[50:190, 70:190] = True
    (face,) = facemend.restore(portrait, mask=mask, landmarks=FIVE).faces
    assert face.status == "restored" and abs(face.landmarks - truth).mean() < 8


@pytest.mark.parametrize("order", [[1, 0, 2, 4, 3], [1, 0, 2, 3, 4], [2, 0, 1, 3, 4], [0] * 5])
def test_five_points_in_another_order_are_refused(portrait, order):
    with pytest.raises(LandmarkError, match="left first"):
        facemend.detect(portrait, landmarks=FIVE[order])


def test_yaw_and_roll_have_their_signs(portrait, truth):
    turned = truth.copy()
    turned[27:36, 0] += 20
    assert 15 < facemend.detect(portrait, landmarks=turned).faces[0].yaw < 25
    clockwise = np.c_[255 - truth[:, 1], truth[:, 0]]
    assert 85 < facemend.detect(np.rot90(portrait, -1), landmarks=clockwise).faces[0].roll < 98
