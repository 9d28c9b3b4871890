"""Faces that are moved by a known field of motion, which is none of the alignment's own modes."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import facemend
from facemend.geometry import affine, regions
from facemend.registration.alignment import align, blended
from facemend.registration.view import FACE, SIDE, View
from facemend.video.consensus import agreed
from facemend.video.memory import Memory

EYE, NOSE = np.s_[88:116, 92:124], np.s_[104:136, 108:148]


@pytest.fixture(scope="module")
def points(portrait):
    return facemend.detect(portrait).faces[0].landmarks


def turn(x, y):
    dome = np.exp(-((x - 128) ** 2 + (y - 120) ** 2) / 45**2)
    return 1 + 3 * dome, 2 * dome - 1


def sniff(x, y):
    """The nose moves with one brow, as it does in nobody else."""
    parts = np.exp(-((x - 128) ** 2 + (y - 126) ** 2) / 16**2)
    return 0 * x, 2.5 * (parts + np.exp(-((x - 150) ** 2 + (y - 92) ** 2) / 16**2))


def seen(photo, points, field=turn, amount=0, hole=None, misread=0):
    """A view of the moved face with its `hole` blanked, and where its landmarks truly are."""
    y, x = np.indices(photo.shape[:2], np.float32)
    across, down = field(x, y)
    rgb = cv2.remap(photo, x - amount * across, y - amount * down, cv2.INTER_CUBIC)
    truth = points
    for _ in range(8):
        truth = points + amount * np.transpose(field(*truth.T))
    hidden = np.zeros(photo.shape[:2], bool)
    if hole:
        hidden[hole], rgb[hole] = True, (0, 0, 255)
    read = truth + np.random.default_rng(0).normal(0, misread, truth.shape)
    frame = facemend.Model.bundled().frame
    return View.of(frame, rgb, hidden, read, np.full(len(points), 1.5)), truth


def miss(alignment, truth, part):
    placed = affine.apply(affine.invert(alignment.target.to_crop), alignment.landmarks)
    return np.linalg.norm(placed - truth, axis=1)[part].mean()


def test_pixels_place_a_hidden_eye_better_than_landmarks_do(portrait, points):
    source, _ = seen(portrait, points)
    target, truth = seen(portrait, points, turn, 1, EYE, misread=1.5)
    by_pixels, by_landmarks = align(target, source), align(target, source, ())
    assert miss(by_pixels, truth, np.r_[36:42]) < min(0.3, miss(by_landmarks, truth, np.r_[36:42]))
    assert by_pixels.likeness > 0.99


def test_a_persons_habits_tell_how_a_hidden_part_has_moved(portrait, points):
    memory = Memory()
    for number, amount in enumerate((0, -0.5, 0.5)):
        view = replace(seen(portrait, points, sniff, amount)[0], number=3 * number)
        memory.add(view, np.zeros((SIDE, SIDE), bool), ())
    source, (target, truth) = memory.keyframes[0].view, seen(portrait, points, sniff, 1, NOSE)
    known, unknown = (align(target, source, habits=each) for each in (memory.habits(), None))
    assert miss(known, truth, np.r_[30:36]) < 0.6 * miss(unknown, truth, np.r_[30:36])


def test_what_is_rendered_has_the_targets_light(portrait, points):
    lit = np.uint8(portrait * np.linspace(0.4, 1, 256)[:, None] * [1, 0.9, 0.8])
    (source, _), (target, _) = seen(portrait, points), seen(lit, points, hole=NOSE)
    assert np.abs(align(target, source).render(NOSE) - lit[NOSE]).mean() < 2


def test_views_that_disagree_in_the_hole_blend_to_one_sharp_nose(portrait, points):
    (source, _), (target, _) = seen(portrait, points), seen(portrait, points, hole=NOSE)
    right = align(target, source)
    astray = np.outer(target.precision == 0, [0.03 * FACE, 0])
    layers = [replace(right, landmarks=right.landmarks + way * astray) for way in (-1, 1)]
    halves, box = [np.full((SIDE, SIDE), 0.5, np.float32)] * 2, regions.grown(NOSE, -6, (256, 256))
    errors = [
        np.abs(blended(each, halves, box) - portrait[box]).mean()
        for each in (agreed(layers, [1, 1]), layers)
    ]
    assert errors[0] < 0.6 * errors[1]
