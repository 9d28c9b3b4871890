from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image

import facemend
from facemend.geometry import affine
from facemend.locate import finder, landmarker, scheme, search
from facemend.locate.pose import Pose
from facemend.locate.pyramid import Pyramid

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


@pytest.mark.parametrize("roll", [50, 90, 135, 180, 225, 270])
def test_a_face_is_found_at_any_roll(censored, over_eyes, roll):
    matrix = cv2.getRotationMatrix2D((128, 128), -roll, 1)
    found = facemend.detect(cv2.warpAffine(censored, matrix, (256, 256)))
    (face,) = found.faces
    assert pupil_error(face, matrix) < 0.15
    assert abs((face.roll - roll + 180) % 360 - 180) < 8
    bar = cv2.warpAffine(over_eyes.view(np.uint8), matrix, (256, 256)) > 0
    assert (found.mask & bar).sum() > 0.8 * (found.mask | bar).sum()


def test_a_large_photo_on_its_side_gives_its_small_faces_too(portrait):
    photo = np.full((1100, 1800, 3), 90, np.uint8)
    photo[:768, :768] = cv2.resize(portrait, (768, 768))
    photo[800:960, 1400:1560] = cv2.resize(portrait, (160, 160), interpolation=cv2.INTER_AREA)
    assert [round(face.roll / 90) for face in facemend.detect(np.rot90(photo)).faces] == [-1, -1]


def test_a_box_on_an_upside_down_face_is_read_the_right_way_up(portrait):
    (face,) = facemend.detect(portrait[::-1, ::-1], boxes=[(78, 85, 98, 105)]).faces
    assert pupil_error(face, np.array([[-1, 0, 255.0], [0, -1, 255]])) < 0.15


def test_a_face_24_pixels_wide_is_found_in_a_small_photo(censored):
    photo = np.full((300, 400, 3), 90, np.uint8)
    photo[100:168, 200:268] = cv2.resize(censored, (68, 68), interpolation=cv2.INTER_AREA)
    (face,) = facemend.detect(photo).faces
    assert (
        pupil_error(face, affine.resizing(68 / 256, 68 / 256, -200 * 256 / 68, -100 * 256 / 68))
        < 0.2
    )
    assert face.status == "occluded"


def test_two_heads_cheek_to_cheek_are_two_faces(portrait):
    pair = np.hstack([portrait[:, :170], portrait[:, 169::-1]])
    found = facemend.detect(pair)
    noses = sorted(face.landmarks[30, 0] for face in found.faces)
    np.testing.assert_allclose(noses, [128, 211], atol=5)
    assert not found.changed.any()


def test_a_box_on_no_face_is_skipped_unless_a_mask_comes_with_it(portrait):
    photo, box = skimage.data.astronaut()[250:], [(100, 60, 100, 100)]
    result = facemend.restore(photo, boxes=box)
    assert (result.faces[0].status, result.faces[0].reason) == ("skipped", "no face in this box")
    assert result.faces[0].score < 0.1 and not result.changed.any()
    mask = np.zeros(photo.shape[:2], bool)
    mask[90:120, 110:190] = True
    for hint in ({"boxes": box}, {"detection": result}):
        assert facemend.restore(photo, mask=mask, **hint).faces[0].status == "restored"


def test_the_score_falls_as_less_of_the_face_can_be_seen(portrait, censored):
    mostly_hidden = censored.copy()
    mostly_hidden[125:175, 85:170] = 0
    blurred = cv2.GaussianBlur(mostly_hidden, (0, 0), 3)
    box = [(80, 70, 100, 105)]
    scores = [facemend.detect(p, boxes=box).faces[0].score for p in (portrait, censored, blurred)]
    assert scores[0] > 0.8 and scores[0] > scores[1] + 0.01 and scores[1] > scores[2] + 0.1


def test_a_mirrored_photo_gives_the_mirrored_landmarks(censored):
    ours, theirs = (facemend.detect(p).faces[0].landmarks for p in (censored, censored[:, ::-1]))
    assert abs(theirs[scheme.MIRROR] * [-1, 1] + [255, 0] - ours).mean() < 0.8


def test_a_box_far_off_the_face_is_followed_to_it(portrait):
    (face,) = facemend.detect(portrait, boxes=[(88, 75, 140, 140)]).faces
    assert abs(face.landmarks - facemend.detect(portrait).faces[0].landmarks).mean() < 0.8


def test_a_face_half_out_of_the_picture_is_not_the_largest(portrait):
    whole = facemend.detect(portrait).faces[0].landmarks
    cut_off = 1.1 * whole - [150, 0]
    first, _ = facemend.detect(portrait, landmarks=[cut_off, whole]).faces
    np.testing.assert_array_equal(first.landmarks, whole)


def test_a_doubtful_reading_gives_way_to_the_face_at_another_quarter_turn(portrait):
    (true,) = search.find_faces(portrait)
    upside_down = 2 * true.landmarks.mean(0) - true.landmarks
    wrong = replace(true, landmarks=upside_down, spread=np.full(84, 0.05 * true.pose.size))
    assert abs(search._right_way_up(portrait, wrong).landmarks - true.landmarks).mean() < 1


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


@pytest.mark.parametrize("scale", [1, 0.55, 0.2, 0.001])
def test_the_pyramid_gives_what_shrinking_the_picture_gives(portrait, scale):
    picture = portrait[:255, :203]
    for ours, theirs in zip(Pyramid(picture).shrunk(scale), affine.shrink(picture, scale)):
        np.testing.assert_array_equal(ours, theirs)


def test_a_close_up_corrects_a_pose_and_sees_no_face_beside_it(portrait):
    true, pyramid = search.find_faces(portrait)[0].pose, Pyramid(portrait)
    rough = Pose(true.x + 14, true.y - 8, 1.2 * true.size, true.roll + 0.25)
    odds, pose = finder.close_up(pyramid, rough)
    assert odds > search.MIN_CLOSE_UP_ODDS and pose.gap_to(true) < 0.6 * rough.gap_to(true)
    assert finder.close_up(pyramid, Pose(35, 200, 60, 0)).odds < search.MIN_CLOSE_UP_ODDS


def test_clutter_is_turned_down_before_its_landmarks_are_read(portrait, monkeypatch):
    photo = np.tile(skimage.data.coffee(), (3, 3, 1))
    photo[:256, :256] = portrait
    network, readings = landmarker.network, []
    monkeypatch.setattr(landmarker, "network", lambda name: readings.append(name) or network(name))
    assert len(search.find_faces(photo)) == 1
    assert len(readings) < len(finder.candidates(Pyramid(photo))) / 2


def test_a_face_a_twelfth_the_size_of_a_very_large_one_is_found(portrait):
    photo = np.full((2400, 2700, 3), 90, np.uint8)
    photo[:, :2400], photo[:200, 2500:] = (cv2.resize(portrait, (n, n)) for n in (2400, 200))
    large, small = facemend.detect(photo).faces
    assert large.box[2] > search.SIZE_RANGE * finder.SMALLEST_FACE
    assert pupil_error(small, affine.resizing(200 / 256, 200 / 256, -2500 * 256 / 200)) < 0.15


def test_a_face_is_read_again_where_a_failed_reading_points(portrait, monkeypatch):
    (true,) = search.find_faces(portrait)
    failures = [replace(true, turn_odds=np.full(4, -6.0))]
    monkeypatch.setattr(
        search,
        "read_crop",
        lambda *view: failures.pop() if failures else landmarker.read_crop(*view),
    )
    too_large = finder.Candidate(2.0, replace(true.pose, size=1.25 * true.pose.size))
    (face,) = search._first(Pyramid(portrait), too_large)
    assert not failures and face.pose.gap_to(true.pose) < 0.05
