import cv2
import numpy as np
import pytest

import facemend
from facemend.detection.occlusion import Occlusion
from facemend.locate.face import LocatedFace

SIDE = 400


@pytest.fixture(scope="session")
def points():
    """The mean face, about 200 pixels wide, in the middle of a square of `SIDE`."""
    shape = facemend.Model.bundled().frame.mean_shape
    return (shape - shape.mean(0)) * 200 / np.ptp(shape[:, 0]) + SIDE / 2


@pytest.fixture(scope="session")
def stroke():
    def draw(start, end, width):
        start, end = (np.round(point).astype(int).tolist() for point in (start, end))
        return cv2.line(np.zeros((SIDE, SIDE), np.uint8), start, end, 1, width).view(bool)

    return draw


@pytest.fixture(scope="session")
def found(points):
    """An occlusion of the mean face, from the masks of its kinds."""

    def occlusion(doubted=None, shadow=None, **kinds):
        box = np.s_[0:SIDE, 0:SIDE]
        return Occlusion(LocatedFace.at(points), box, kinds, doubted=doubted, shadow=shadow)

    return occlusion
