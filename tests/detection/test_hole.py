import cv2
import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

import facemend
from facemend.detection.head import head_mask
from facemend.detection.hole import hole_of
from facemend.detection.occlusion import Occlusion
from facemend.geometry import regions
from facemend.locate import scheme
from facemend.locate.face import LocatedFace
from facemend.plan import hole_for


def down(mask, rows):
    return np.roll(mask, rows, 0)


@pytest.fixture(scope="module")
def lenses(stroke, points):
    return stroke(points[68], points[69], 50)


def test_sunglasses_get_a_wider_rim_than_a_mark(found, lenses):
    distance = distance_transform_edt(~lenses)
    widths = {
        kind: distance[hole_of(found(**{kind: lenses}), lenses).wanted].max()
        for kind in ("sunglasses", "mark")
    }
    assert 2 <= widths["mark"] < 4 < widths["sunglasses"] < 10


def test_each_kind_keeps_its_own_rim_beside_another(found, stroke, points, lenses):
    scratch = stroke(points[7], points[9], 4)
    apart = hole_of(found(sunglasses=lenses), lenses), hole_of(found(mark=scratch), scratch)
    together = hole_of(found(sunglasses=lenses, mark=scratch), lenses | scratch)
    np.testing.assert_array_equal(together.wanted, apart[0].wanted | apart[1].wanted)


def test_a_doubted_wire_goes_and_a_doubt_far_away_does_not(found, stroke, points, lenses):
    wire, mole = stroke(points[68], points[68] - [42, 0], 2), stroke(points[8], points[8], 6)
    hole = hole_of(found(sunglasses=lenses, doubted=wire | mole), lenses)
    assert hole.wanted[wire].all()
    assert not hole.wanted[mole].any()


def test_a_shadow_is_changed_and_marked_as_only_shaded(found, lenses):
    shadow = down(lenses, 18) & ~lenses
    plain = hole_of(found(sunglasses=lenses), lenses)
    hole = hole_of(found(sunglasses=lenses, shadow=shadow), lenses)
    np.testing.assert_array_equal(hole.wanted, plain.wanted | shadow)
    np.testing.assert_array_equal(hole.shaded, shadow & ~plain.wanted)
    assert hole.shaded.sum() > 1000


def test_what_is_kept_keeps_its_shadow_and_is_hidden_from_the_fill(found, stroke, points, lenses):
    hand = down(lenses, 62)
    shadow = (down(hand, -3) | down(hand, 9)) & ~hand
    hole = hole_of(found(sunglasses=lenses, hand=hand, shadow=shadow), lenses)
    assert not hole.shaded.any()
    assert not hole.wanted[hand].any()
    assert hole.unknown[hand | hole.wanted].all()


@pytest.mark.parametrize("kind", ["mask", "spectacles"])
def test_eyes_in_view_are_never_repainted(found, stroke, points, kind):
    eyes = regions.hull_mask(points[scheme.LEFT_EYE], (400, 400))
    eyes |= regions.hull_mask(points[scheme.RIGHT_EYE], (400, 400))
    under = stroke(points[41] + [-20, 13], points[46] + [20, 13], 20)
    everywhere = np.ones_like(eyes)
    hole = hole_of(found(**{kind: under}, doubted=down(under, -10), shadow=everywhere), under)
    assert not (hole.wanted & eyes).any()
    assert hole.wanted[down(under, -10) & ~eyes].all()


@pytest.mark.parametrize("kind", ["hand", "mask", "object"])
def test_an_arm_is_cut_along_the_outline_of_the_head(found, stroke, points, kind):
    arm, head = stroke(points[62], [330, 399], 60), regions.hull_mask(points, (400, 400))
    hole = hole_of(found(**{kind: arm}, doubted=down(arm, -12)), arm)
    assert hole.wanted[arm & (distance_transform_edt(head) > 1)].all()
    assert distance_transform_edt(~head)[hole.wanted].max() < 3
    assert hole.unknown[arm].all()
    np.testing.assert_array_equal(hole.staying, arm > hole.wanted)


def test_fingertips_and_straps_just_past_the_head_go_whole(found, stroke, points):
    hand = stroke(points[62], points[14] + [20, 0], 24)
    mask = stroke(points[48], points[54], 50) | stroke(points[48], points[2] - [60, 0], 4)
    assert hole_of(found(hand=hand), hand).wanted[hand].all()
    assert hole_of(found(mask=mask), mask).wanted[mask].all()


def test_a_long_strap_goes_whole(found, stroke, points):
    mask = stroke(points[48], points[54], 50) | stroke(points[48], [0, 200], 7)
    assert hole_of(found(mask=mask), mask).wanted[mask].all()


def test_a_finger_along_the_jaw_leaves_no_sliver_beside_the_arm(found, stroke, points):
    head = regions.hull_mask(points, (400, 400))
    arm = stroke(points[54], [399, points[54, 1]], 70)
    rows, columns = np.indices(head.shape)
    finger = (abs(distance_transform_edt(~head) - distance_transform_edt(head)) < 6) & (
        (rows > points[54, 1]) & (columns > points[7, 0])
    )
    wanted = hole_of(found(hand=arm | finger), arm | finger).wanted
    assert wanted[finger & (distance_transform_edt(~arm) > 15)].all()
    assert not wanted[arm & (distance_transform_edt(~head) > 12)].any()


def test_an_arm_on_a_large_face_is_cut_to_the_pixel(points):
    points, size = 5 * points, (2000, 2000)
    arm = cv2.line(np.zeros(size, np.uint8), (1000, 1250), (1650, 1999), 1, 300).view(bool)
    found = Occlusion(LocatedFace.at(points), np.s_[0:2000, 0:2000], {"hand": arm})
    gone, hole = hole_for(facemend.Model.bundled().frame, found, "all")
    np.testing.assert_array_equal(gone, arm & head_mask(points, found.face.size, size))
    np.testing.assert_array_equal(hole.wanted & arm, gone)
    np.testing.assert_array_equal(hole.staying, arm > gone)


def test_no_speck_is_left_inside_a_hole(found, stroke, points, lenses):
    speck = stroke(points[68] - [0, 40], points[68] - [0, 40], 5)
    hole = hole_of(found(sunglasses=lenses, doubted=down(lenses, -25) & ~speck), lenses)
    assert hole.wanted[speck].all()
