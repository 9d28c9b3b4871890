"""The bundled network, from the caller's side, on things drawn over one portrait."""

import cv2
import numpy as np
import pytest

import facemend

EYES = (107, 101), (150, 104)
EYE_BAND = np.s_[98:107, 100:158]


def in_sunglasses(photo):
    photo = photo.copy()
    cv2.line(photo, (84, 97), (174, 102), (15, 15, 15), 2, cv2.LINE_AA)
    for eye in EYES:
        cv2.ellipse(photo, eye, (18, 14), 4, 0, 360, (25, 20, 20), -1, cv2.LINE_AA)
    return photo


def in_spectacles(photo):
    photo = photo.copy()
    for start, end in (((84, 97), (89, 98)), ((125, 100), (132, 100)), ((168, 102), (174, 102))):
        cv2.line(photo, start, end, (40, 25, 20), 2, cv2.LINE_AA)
    for eye in EYES:
        cv2.ellipse(photo, eye, (18, 13), 4, 0, 360, (40, 25, 20), 2, cv2.LINE_AA)
    return photo


def in_mask(photo):
    outline = [[86, 124], [128, 118], [170, 128], [160, 160], [126, 180], [95, 158]]
    return cv2.fillPoly(photo.copy(), [np.int32(outline)], (150, 195, 230), cv2.LINE_AA)


def scribbled(photo):
    zigzag = np.int32([[98, 78], [112, 66], [124, 80], [138, 66], [152, 82]])
    return cv2.polylines(photo.copy(), [zigzag], False, (0, 60, 255), 3, cv2.LINE_AA)


@pytest.mark.parametrize(
    "dress, kind",
    [
        (in_sunglasses, "sunglasses"),
        (in_spectacles, "spectacles"),
        (in_mask, "mask"),
        (scribbled, "mark"),
    ],
)
def test_the_kind_is_named(portrait, dress, kind):
    (face,) = facemend.detect(dress(portrait)).faces
    assert list(face.occluders) == [kind]
    assert face.removed == (() if kind == "spectacles" else (kind,))


def test_the_sunglasses_can_go_and_the_mask_stay(portrait):
    found = facemend.detect(in_sunglasses(in_mask(portrait)), remove=["sunglasses"])
    assert found.faces[0].occluders.keys() == {"sunglasses", "mask"}
    assert found.changed[EYE_BAND].all()
    assert not found.changed[130:].any()


def test_spectacles_go_on_request_and_the_eyes_behind_them_stay(portrait):
    photo = in_spectacles(portrait)
    changed = facemend.detect(photo, remove=["spectacles"]).changed
    assert changed[(photo.astype(int) - portrait).sum(2) < -150].mean() > 0.95
    for x, y in EYES:
        assert not changed[y - 1 : y + 2, x - 4 : x + 5].any()


def test_the_shadow_of_sunglasses_is_in_the_hole(portrait):
    lenses = np.float32((in_sunglasses(portrait) != portrait).any(2))
    darkness = 0.45 * cv2.GaussianBlur(np.roll(lenses, 6, 0), (0, 0), 1.5)
    photo = in_sunglasses((portrait * (1 - darkness[..., None])).astype(np.uint8))
    shadow = (darkness > 0.15) & (lenses == 0)
    with_it, without = (facemend.detect(p).changed for p in (photo, in_sunglasses(portrait)))
    assert with_it[shadow].mean() > 0.9 > without[shadow].mean()


@pytest.mark.parametrize("barred", [False, True])
def test_a_thin_bar_between_the_lenses_goes_and_bare_skin_there_stays(portrait, barred):
    photo, eyes = cv2.resize(portrait, None, fx=2, fy=2), 2 * np.array(EYES)
    for eye in eyes.tolist():
        cv2.ellipse(photo, eye, (32, 38), 4, 0, 360, (25, 20, 20), -1, cv2.LINE_AA)
    if barred:
        cv2.line(photo, *(eyes - np.r_[0, 35]).tolist(), (170, 140, 100), 1, cv2.LINE_AA)
    x, y = (eyes.mean(0) - np.r_[0, 35]).astype(int)
    assert facemend.detect(photo).changed[y, x] == barred
