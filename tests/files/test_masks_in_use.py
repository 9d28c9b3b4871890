"""Masks as people make them, through `restore`."""

import cv2
import numpy as np
import pytest

import facemend
from facemend.errors import MaskError


def test_a_soft_strokes_own_layer_leaves_none_of_its_paint(portrait, over_eyes):
    layer = cv2.GaussianBlur(over_eyes * np.uint8(255), (0, 0), 4)
    opacity = layer[..., None] / 255
    white, black = (
        facemend.restore(
            np.rint(portrait * (1 - opacity) + paint * opacity).astype(np.uint8), mask=layer
        )
        for paint in (255, 0)
    )
    assert np.array_equal(white.image, black.image)


@pytest.mark.parametrize("boxes", [None, [(80, 70, 95, 95)]])
@pytest.mark.parametrize(
    "occluder", [np.s_[70:170, 80:175], np.s_[150:]], ids=["inside", "to the edges"]
)
def test_an_inverted_mask_is_named_with_or_without_a_box(portrait, occluder, boxes):
    mask = np.ones(portrait.shape[:2], bool)
    mask[occluder] = False
    with pytest.raises(MaskError, match="looks inverted"):
        facemend.restore(portrait, mask=mask, boxes=boxes)
