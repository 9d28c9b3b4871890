import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image

import facemend
from facemend.geometry import affine
from facemend.locate import scheme

PUPILS = np.array([[107.5, 101], [150.5, 103.5]])  # in the portrait


def pupil_error(face, matrix):
    """In shares of the distance between the pupils."""
    expected = affine.apply(matrix, PUPILS)
    return abs(face.landmarks[68:70] - expected).max() / np.linalg.norm(expected[0] - expected[1])


@pytest.mark.parametrize("scale", [0.53, 1, 2.2, 5, 11])
@pytest.mark.parametrize("roll", [-30, 0, 30])
def test_a_covered_face_is_found_at_any_size_and_roll(censored, scale, roll):
    matrix = cv2.getRotationMatrix2D((128, 110), roll, 1) * scale + [[0, 0, 150], [0, 0, 90]]
    side = round(256 * scale) + 300
    (face,) = facemend.detect(cv2.warpAffine(censored, matrix, (side, side))).faces
    assert pupil_error(face, matrix) < 0.15
    assert face.status == "occluded"


def test_a_face_that_fills_the_frame_is_found(portrait):
    crop = cv2.resize(portrait[78:168, 88:170], None, fx=4, fy=4)
    (face,) = facemend.detect(crop).faces
    assert pupil_error(face, affine.resizing(4, 4, 88, 78)) < 0.1
    assert face.status == "clean"


def test_every_face_of_a_crowd_is_found_once_largest_first(portrait):
    crowd = np.tile(portrait, (7, 7, 1))  # wider than one of the finder's tiles
    crowd[:512, :512] = cv2.resize(portrait, (512, 512))
    faces = facemend.detect(crowd).faces
    assert len(faces) == 49 - 3
    assert faces[0].box[2] > 1.8 * faces[1].box[2]


@pytest.mark.parametrize("name", ["coins", "page", "moon", "logo", "colorwheel", "checkerboard"])
def test_pictures_that_training_never_saw_have_no_face(name):
    picture = Image.fromarray(getattr(skimage.data, name)())
    assert facemend.detect(picture).faces == []


def test_the_mirror_table_pairs_up_the_mean_shape():
    shape = facemend.Model.bundled().mesh.shape
    np.testing.assert_array_equal(scheme.MIRROR[scheme.MIRROR], np.arange(84))
    np.testing.assert_allclose(shape[scheme.MIRROR] * [-1, 1] + [1, 0], shape, atol=0.005)
    assert (np.sign(shape[[0, 17, 36, 48, 68, 70, 82], 0] - 0.5) == -1).all()
