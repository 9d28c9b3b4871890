from dataclasses import replace

import cv2
import numpy as np
import pytest

import facemend
from facemend import plan
from facemend.geometry import regions
from facemend.locate.face import LocatedFace

ZOOM = 4.3


@pytest.fixture(scope="module")
def large(found, stroke, points):
    """A large face with sunglasses, their shadow, a hair-thin scratch and a finger on a lens."""

    def zoomed(mask):
        return cv2.resize(regions.levels(mask), None, fx=ZOOM, fy=ZOOM)[:-1, :-2] > 127

    finger = zoomed(stroke(points[45] + [28, 0], points[45] + [40, 60], 16))
    lenses = zoomed(stroke(points[36], points[45], 50)) & ~finger
    scratch = np.zeros_like(lenses)
    scratch[round(ZOOM * points[57, 1]) + 42, 700:1000] = True
    shadow = zoomed(stroke(points[36] + [0, 20], points[45] + [0, 20], 50))
    return replace(
        found(sunglasses=lenses, hand=finger, mark=scratch, shadow=shadow),
        face=LocatedFace.at(ZOOM * points),
        box=np.s_[0 : lenses.shape[0], 0 : lenses.shape[1]],
    )


@pytest.mark.parametrize("remove", ["auto", "all", frozenset(["hand"]), frozenset(["mask"])])
def test_a_large_face_gets_the_hole_that_its_own_pixels_would_give(large, remove, monkeypatch):
    frame = facemend.Model.bundled().frame
    gone, hole = plan.hole_for(frame, large, remove)
    monkeypatch.setattr(plan, "PLANNED_FACE", 10_000)
    true_gone, true_hole = plan.hole_for(frame, large, remove)

    assert np.array_equal(gone, true_gone)
    assert np.array_equal(hole.wanted & large.hidden, gone)
    assert not (hole.wanted > hole.unknown).any() and not (hole.shaded > hole.wanted).any()
    for ours, theirs in (hole.wanted, true_hole.wanted), (hole.shaded, true_hole.shaded):
        assert (regions.distance_to(theirs)[ours] <= 0.01 * large.face.size).all()
        assert (regions.distance_to(~theirs)[~ours] <= 0.01 * large.face.size).all()


@pytest.mark.parametrize("step", [2, 3, 5])
def test_pooling_misses_no_pixel(step):
    mask = np.random.default_rng(0).random((31, 44)) < 0.05
    padded = np.pad(mask, [(0, -n % step) for n in mask.shape])
    squares = padded.reshape(len(padded) // step, step, -1, step).any((1, 3))
    assert np.array_equal(regions.pooled(mask, step), squares)
