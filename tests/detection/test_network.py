"""The steps after the network, on readings that are made up so that the truth is known."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from facemend.detection import network
from facemend.geometry import affine, regions
from facemend.locate.face import LocatedFace
from facemend.locate.landmarker import OPAQUE, Reading
from facemend.locate.pose import Pose

SKIN, BLUE, BLACK = (200, 150, 125), (90, 140, 220), (20, 20, 20)


@pytest.fixture
def detect(points, monkeypatch):
    """The kinds in a picture, given where the network thinks that things are."""
    to_crop = Pose.of(points).to_crop()

    def odds(mask, blur=1.0, view=to_crop):
        share = affine.resample(np.float32(mask), view, (128, 128), 0)
        return 12 * cv2.GaussianBlur(share, (0, 0), blur) - 6

    def run(picture, blur=1.0, floor=-6, frames=None, shadow=None, close=None, **kinds):
        nothing = np.zeros(picture.shape[:2], bool)
        hidden = np.any([nothing, *kinds.values()], 0)
        maps = [odds(nothing if mask is None else mask, blur) for mask in (hidden, frames, shadow)]
        maps[0] = np.maximum(maps[0], floor)

        def close_up(_, view):
            return SimpleNamespace(hidden_odds=odds(hidden if close is None else close, blur, view))

        monkeypatch.setattr(network, "read_crop", close_up)
        cells = [cv2.resize(odds(kinds.get(kind, nothing), 2), (32, 32)) for kind in OPAQUE]
        turns = np.array([9, -9, -9, -9])
        reading = Reading(points, np.ones(84), turns, np.array(maps), np.array(cells), to_crop)
        found, whole = network.detect(picture, LocatedFace.of(reading)), np.s_[0:400, 0:400]

        def moved(mask):
            return mask if mask is None else regions.moved(mask, found.box, whole)

        kinds = {kind: moved(mask) for kind, mask in found.kinds.items()}
        return replace(found, kinds=kinds, doubted=moved(found.doubted), shadow=moved(found.shadow))

    return run


def painted(*layers, noise=3):
    picture = np.full((400, 400, 3), SKIN, float)
    for mask, colour in layers:
        picture[mask] = colour
    picture += np.random.default_rng(0).normal(0, noise, picture.shape)
    return picture.clip(0, 255).astype(np.uint8)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def test_the_edge_snaps_to_the_picture(detect, stroke, points):
    true = stroke(points[48], points[54], 50)
    guess = np.roll(true, 3, 0)
    assert iou(guess, true) < 0.91
    assert iou(detect(painted((true, BLUE)), blur=2.5, mask=guess).kinds["mask"], true) > 0.99


def test_a_strap_that_the_network_doubts_is_known_by_the_colour_of_its_mask(detect, stroke, points):
    cloth, strap = stroke(points[48], points[54], 80), stroke(points[48], points[3], 8)
    found = detect(painted((cloth | strap, BLUE)), floor=-1, mask=cloth).kinds["mask"]
    assert iou(found, cloth | strap) > 0.99
    assert found[strap & ~cloth].mean() > 0.9


def test_the_cut_leaves_no_specks_in_a_noisy_picture(detect, stroke, points):
    true = stroke(points[48], points[54], 50)
    mask = detect(painted((true, (185, 140, 115)), noise=8), blur=4, hand=true).kinds["hand"]
    assert cv2.connectedComponents(mask.view(np.uint8), connectivity=4)[0] == 2
    assert cv2.connectedComponents((~mask).view(np.uint8), connectivity=4)[0] == 2


def test_sunglasses_that_touch_a_mask_are_parted_where_the_colour_changes(detect, stroke, points):
    lenses = stroke(points[68], points[69], 56)
    cloth = stroke(points[30] - [30, -12], points[30] + [30, 12], 90) & ~lenses
    slipped = np.roll(lenses, 3, 0) & (lenses | cloth) | lenses
    picture = painted((lenses, BLACK), (cloth, BLUE))
    kinds = detect(picture, sunglasses=slipped, mask=cloth & ~slipped).kinds
    assert (slipped & cloth).sum() > 200
    assert (kinds["sunglasses"] & cloth).sum() < 30
    assert iou(kinds["mask"], cloth) > 0.98


def test_a_logo_on_a_mask_is_part_of_the_mask(detect, stroke, points):
    cloth, logo = stroke(points[48], points[54], 100), stroke(points[62], points[62], 30)
    kinds = detect(painted((cloth, BLUE), (logo, BLACK)), mask=cloth & ~logo, object=logo).kinds
    assert list(kinds) == ["mask"]
    assert kinds["mask"][logo].all()


def test_a_mole_and_a_thing_beside_the_face_are_not_occluders(detect, stroke, points):
    mole, beside = stroke(points[82], points[82], 9), stroke([65, 150], [65, 250], 30)
    assert detect(painted((mole | beside, BLACK)), mark=mole | beside).kinds == {}


def test_a_small_piece_counts_once_the_face_is_surely_covered(detect, stroke, points):
    dot, bar = stroke(points[82], points[82], 12), stroke(points[48], points[54], 30)
    assert detect(painted((dot, BLACK)), mark=dot).kinds == {}
    assert detect(painted((dot | bar, BLACK)), mark=dot | bar).kinds["mark"][dot].mean() > 0.9


def test_a_frame_is_spectacles_alone_and_part_of_sunglasses_with_lenses(detect, stroke, points):
    lenses = stroke(points[68], points[69], 40)
    frame = stroke(points[68], points[69], 56) & ~lenses
    assert iou(detect(painted((frame, BLACK)), frames=frame).kinds["spectacles"], frame) > 0.7
    found = detect(painted((lenses, BLACK)), frames=frame, sunglasses=lenses)
    assert list(found.kinds) == ["sunglasses"]
    assert found.doubted[frame].mean() > 0.95


def test_faint_odds_count_at_the_ears_of_a_wearer_only(detect, stroke, points):
    cloth = stroke(points[48], points[54], 80)
    picture, (x, y) = painted((cloth, BLUE)), points[1].round().astype(int)
    worn, held = (detect(picture, floor=-4, **{kind: cloth}) for kind in ("mask", "object"))
    assert worn.doubted[y, x] and not held.doubted[y, x]
    assert not worn.doubted[y, 200]


def test_a_close_up_finds_the_part_of_a_hand_that_the_first_reading_missed(detect, stroke, points):
    palm, finger = stroke(points[48], points[54], 60), stroke(points[62], points[29], 20)
    picture, missed = painted((palm | finger, (190, 140, 115))), finger & ~palm
    mark = detect(picture, floor=-3, close=palm | finger, mark=palm).kinds["mark"]
    hand = detect(picture, floor=-3, close=palm | finger, hand=palm).kinds["hand"]
    assert mark[missed].mean() < 0.3 < 0.7 < hand[missed].mean()


def test_the_shadow_is_passed_on(detect, stroke, points):
    lenses = stroke(points[68], points[69], 40)
    shadow = np.roll(lenses, 20, 0) & ~lenses
    found = detect(painted((lenses, BLACK)), shadow=shadow, sunglasses=lenses)
    assert iou(found.shadow, shadow) > 0.8


@pytest.mark.parametrize("colour", [(240, 240, 240), BLACK, BLUE])
@pytest.mark.parametrize("side, out", [(0, -1), (16, 1)])
def test_a_strap_that_the_network_misses_is_followed(detect, stroke, points, colour, side, out):
    start = points[abs(side - 2)] - [15 * out, 0]
    cloth = stroke(start - [25 * out, -25], points[62], 70)
    strap = stroke(start - [10 * out, -10], points[side] + [20 * out, -20], 3) & ~cloth
    found = detect(painted((cloth, BLUE), (strap, colour)), mask=cloth).kinds["mask"]
    assert distance_transform_edt(~found)[strap].max() < 5  # within its rim
    assert distance_transform_edt(~(cloth | strap))[found].max() < 5


def test_neither_an_edge_nor_the_fold_of_an_ear_is_a_strap(detect, stroke, points):
    cloth = stroke(points[3] + [40, 0], points[13] - [40, 0], 70)
    hair = stroke(points[3] - [15, 0], points[0] - [30, 30], 60)
    fold = stroke(points[13] - [20, 0], points[16] + [15, 0], 3)
    picture = painted((hair, BLACK), (fold, (170, 115, 95)), (cloth, BLUE))
    assert iou(detect(picture, mask=cloth).kinds["mask"], cloth) > 0.995


def test_a_thin_arm_of_sunglasses_is_followed_to_the_ear(detect, stroke, points):
    lenses = stroke(points[68], points[69], 44)
    arm = stroke(points[68], points[0] - [22, 8], 2)
    found = detect(painted((lenses | arm, BLACK)), sunglasses=lenses).kinds["sunglasses"]
    assert distance_transform_edt(~found)[arm].max() < 5


def test_a_hand_as_bright_as_the_face_ends_where_the_hue_changes(detect, stroke, points):
    hand = stroke(points[48], points[54], 50)
    guess = np.roll(hand, 3, 0)
    picture = painted((np.s_[:], (197, 152, 123)), (hand, (204, 148, 117)), noise=0.5)
    assert iou(guess, hand) < 0.91
    assert iou(detect(picture, blur=3, hand=guess).kinds["hand"], hand) > 0.98
