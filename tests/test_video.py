"""Tracking and steadiness, on a face that moves a whole number of pixels in each noisy frame."""

from dataclasses import replace

import numpy as np
import pytest
import skimage.data

import facemend
from facemend import video
from facemend.errors import OptionError
from facemend.video import HOLD_FRAMES, SEARCH_EVERY, SteadyRestorer

BAR = np.s_[90:114, 88:170]  # black in `censored`
STEP = 3


def frame(picture, number):
    noise = np.random.default_rng(number).normal(0, 2, picture.shape)
    return (np.roll(picture, STEP * number, axis=1) + noise).round().clip(0, 255).astype(np.uint8)


def under_the_bar(images):
    return np.array([np.roll(x, -STEP * n, axis=1)[BAR] for n, x in enumerate(images)], float)


def test_the_fill_follows_the_face_with_half_the_flicker(portrait, censored):
    frames, restorer = [frame(censored, number) for number in range(12)], SteadyRestorer()
    images, masks = zip(*map(restorer, frames))
    steady = under_the_bar(images)
    separate = under_the_bar([facemend.restore(each).image for each in frames])
    assert np.abs(np.diff(steady, axis=0)).mean() < np.abs(np.diff(separate, axis=0)).mean() / 2
    assert np.abs(steady - portrait[BAR]).mean() < 1.15 * np.abs(separate - portrait[BAR]).mean()
    for before, after, changed in zip(frames, images, masks):
        assert np.array_equal(before[~changed], after[~changed])


def test_a_fill_outlasts_a_missed_face_but_not_for_long(censored, monkeypatch):
    restorer = SteadyRestorer()
    images = [restorer(frame(censored, 0))[0]]

    def miss(image, **options):
        nothing = np.zeros(image.shape[:2], bool)
        return replace(found, image=image.copy(), changed=nothing, faces=[])

    found = facemend.restore(censored)
    monkeypatch.setattr(video, "restore", miss)
    images += [restorer(frame(censored, number))[0] for number in range(1, HOLD_FRAMES + 3)]
    brightness = under_the_bar(images).mean(axis=(1, 2, 3))
    assert brightness[2] == pytest.approx(brightness[0], rel=0.1)
    assert brightness[-1] < 3


@pytest.mark.parametrize("scene", ["uncovered", "cut"])
def test_no_fill_lingers_once_the_occluder_has_gone(portrait, censored, scene):
    restorer = SteadyRestorer()
    restorer(frame(censored, 0))
    picture = portrait if scene == "uncovered" else skimage.data.coffee()[:256, :256]
    image, _ = restorer(after := frame(picture, 1))
    assert np.abs(image[BAR] - after[BAR].astype(int)).mean() < 3


def test_the_fill_keeps_up_with_the_light(censored):
    restorer = SteadyRestorer()
    bright, dim = (restorer((censored * gain).astype(np.uint8))[0] for gain in (1, 0.9))
    assert dim[BAR].mean() / bright[BAR].mean() == pytest.approx(0.9, abs=0.03)


def test_a_second_face_is_picked_up_and_both_are_followed(censored):
    restorer, width = SteadyRestorer(), censored.shape[1]
    restorer(np.hstack([censored, np.full_like(censored, 128)]))
    for _ in range(SEARCH_EVERY + 1):
        image, _ = restorer(np.hstack([censored, censored]))
    assert min(image[BAR].mean(), image[:, width:][BAR].mean()) > 80


def test_sixteen_bit_frames_are_treated_as_eight_bit_ones(censored):
    shallow, deep = SteadyRestorer(), SteadyRestorer()
    for number in range(2):
        expected, _ = shallow(frame(censored, number))
        image, _ = deep(frame(censored, number) * np.uint16(257))
    assert image.dtype == np.uint16
    assert np.abs(image[BAR] / 257 - expected[BAR]).mean() < 1


@pytest.mark.parametrize("options", [{"select": [0]}, {"mask": "mask.png"}, {"boxes": [(0,) * 4]}])
def test_options_for_stills_are_refused(options):
    with pytest.raises(OptionError, match="video"):
        SteadyRestorer(**options)
