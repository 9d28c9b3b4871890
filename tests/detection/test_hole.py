import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from facemend.detection.hole import hole_of
from facemend.geometry import regions
from facemend.locate import scheme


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
    assert hole.wanted[arm & head].all()
    assert distance_transform_edt(~head)[hole.wanted].max() < 7
    assert hole.unknown[arm].all()


def test_fingertips_and_straps_just_past_the_head_go_whole(found, stroke, points):
    hand = stroke(points[62], points[14] + [20, 0], 24)
    mask = stroke(points[48], points[54], 50) | stroke(points[48], points[2] - [60, 0], 4)
    assert hole_of(found(hand=hand), hand).wanted[hand].all()
    assert hole_of(found(mask=mask), mask).wanted[mask].all()
