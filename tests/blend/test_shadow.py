import cv2
import numpy as np

from facemend.blend.blenders import seamless
from facemend.detection.hole import Hole
from facemend.fill.filler import Fill, HiddenFace
from facemend.locate.face import Shape

WHOLE = np.s_[0:200, 0:200]


def lifted(strap):
    """Skin with pores, an occluder over rows 60 to 90, and its shadow down to row 130."""
    pores = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 9, (200, 200)), (0, 0), 0.7)
    skin = 150 + pores[..., None].repeat(3, 2)
    rows = np.arange(200)[:, None].repeat(200, 1)
    photo = skin * np.interp(rows, [60, 90, 130], [1, 0.5, 1])[..., None]
    photo[60:90] = 0
    photo[110:114, :100] *= 1 - strap
    wanted = (rows >= 60) & (rows < 130)
    shape = Shape(np.array([[0.0, 0], [199, 0], [100, 199]]), np.ones(3, bool), np.zeros(3))
    face = HiddenFace(
        photo.round().astype(np.uint8), shape, Hole(wanted, wanted, wanted & (rows >= 90))
    )
    return skin, seamless(face, Fill(WHOLE, np.full(skin.shape, 150, np.float32), None, 1), grain=0)


def test_a_shadow_goes_and_the_skin_under_it_stays():
    skin, colours = lifted(strap=0)
    assert abs(colours[90:130].mean((1, 2)) - 150).max() < 3
    assert np.corrcoef(colours[100:128].ravel(), skin[100:128].ravel())[0, 1] > 0.8


def test_a_strap_in_the_shadow_is_not_taken_for_skin():
    _, colours = lifted(strap=0.7)
    assert abs(colours[104:120, :100].mean((1, 2)) - 150).max() < 6
