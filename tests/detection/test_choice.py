import numpy as np
import pytest

from facemend.detection.choice import removed
from facemend.detection.kinds import KINDS, removal

PLACES = {"eyes": (68, 69), "mouth": (48, 54), "chin": (7, 9), "forehead": (73, 77)}


@pytest.mark.parametrize(
    "kind, goes_from",
    [
        ("sunglasses", {"eyes"}),
        ("spectacles", set()),
        ("mask", {"eyes", "mouth"}),
        ("hand", {"eyes", "mouth"}),
        ("object", {"eyes", "mouth"}),
        ("mark", set(PLACES)),
    ],
)
@pytest.mark.parametrize("place", PLACES)
def test_auto_goes_by_the_kind_and_what_it_hides(found, stroke, points, kind, goes_from, place):
    mask = stroke(*points[list(PLACES[place])], 30)
    occlusion = found(**{kind: mask})
    np.testing.assert_array_equal(removed(occlusion, "auto"), mask & (place in goes_from))
    for remove in ("all", removal([kind])):
        np.testing.assert_array_equal(removed(occlusion, remove), mask)
    assert not removed(occlusion, removal(set(KINDS) - {kind})).any()


def test_of_two_hands_only_the_one_over_an_eye_goes(found, stroke, points):
    over_eye, at_chin = stroke(points[68], points[0], 30), stroke(points[7], points[9], 30)
    np.testing.assert_array_equal(removed(found(hand=over_eye | at_chin), "auto"), over_eye)


def test_a_bar_goes_whole_though_its_ends_pass_for_sunglasses(found, stroke, points):
    middle = stroke(points[36], points[45], 30)
    ends = stroke(points[0], points[16], 30) & ~middle
    assert removed(found(mark=middle, sunglasses=ends), "auto")[middle | ends].all()


def test_a_finger_that_grazes_the_lip_stays(found, stroke, points):
    finger = stroke(points[57] + [0, 7], points[8], 20)
    assert finger[round(points[57, 1]) - 1, round(points[57, 0])]
    assert not removed(found(hand=finger), "auto").any()


def test_a_hand_goes_with_its_other_fingers_and_what_it_holds(found, stroke, points):
    finger = stroke(points[68], points[3], 20)
    beside = stroke(points[3] + [0, 27], points[3] + [0, 50], 20)
    cup = stroke(points[3] - [0, 15], points[3] - [30, 15], 20) & ~finger
    assert not (np.roll(finger, 3, 0) & beside).any()
    assert removed(found(hand=finger | beside, object=cup), "auto")[beside | cup].all()
