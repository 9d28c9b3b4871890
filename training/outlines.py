"""Outlines of the sunglasses worn in the training photos, model-labelled by SAM 2."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate.pose import Pose
from training import faces

SEGMENTER = "facebook/sam2.1-hiera-tiny"
_SIDE, _FACE = 1024, 620.0  # SAM's input, and the face's size in it
_LENIENT = -1.0  # log-odds: SAM is unsure of wires and glints
_SPECK = 50  # pixels of the canvas
_MEAN, _SPREAD = np.float32([123.7, 116.3, 103.5]), np.float32([58.4, 57.1, 57.4])


def of_sunglasses(portraits: list[faces.Portrait]) -> NDArray:
    """For each portrait, how much of each pixel of its canvas the sunglasses cover (uint8)."""
    from transformers import Sam2Model  # slow to import, and needed once

    segmenter = Sam2Model.from_pretrained(SEGMENTER).eval()
    return np.array([_outline(segmenter, *portrait.read()) for portrait in portraits])


@torch.no_grad()
def _outline(segmenter: torch.nn.Module, image: NDArray, points: NDArray) -> NDArray:
    pose = Pose.of(points)
    view = pose.to_crop(_SIDE, _FACE)
    crop, points = affine.resample(image, view, (_SIDE, _SIDE), 128), affine.apply(view, points)
    left, right = points[68:70]
    # On a turned head the far lens stands out beyond the cheek.
    low = min(points[0, 0] - 0.05 * _FACE, left[0] - 0.28 * _FACE), left[1] - 0.18 * _FACE
    high = max(points[16, 0] + 0.05 * _FACE, right[0] + 0.28 * _FACE), right[1] + 0.22 * _FACE
    outwards = _FACE * np.array([0.07, 0])
    lenses = np.array([left, right, left - outwards, right + outwards]) + np.array(
        [0, 0.02 * _FACE]
    )
    with torch.autocast("cpu", torch.bfloat16):
        pixels = torch.from_numpy((crop - _MEAN) / _SPREAD).permute(2, 0, 1)[None]
        features = segmenter.get_image_embeddings(pixels)
    odds = segmenter(
        image_embeddings=[level.float() for level in features],
        input_boxes=torch.tensor([[[*low, *high]]]).float(),
        input_points=torch.tensor(np.vstack([lenses, points[[51, 75]]])).float()[None, None],
        input_labels=torch.tensor([[[1, 1, 1, 1, 0, 0]]]),
        multimask_output=False,
    ).pred_masks[0, 0, 0]
    cover = np.uint8(255) * (cv2.resize(odds.numpy(), (_SIDE, _SIDE)) > _LENIENT)
    to_canvas = pose.to_crop(faces.CANVAS_SIDE, faces.CANVAS_FACE)
    to_canvas = affine.compose(to_canvas, affine.invert(view))
    return tidied(affine.resample(cover, to_canvas, (faces.CANVAS_SIDE,) * 2, 0))


def tidied(cover: NDArray) -> NDArray:
    """`cover` without its specks and pinholes."""
    cover = cv2.morphologyEx(cover, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    for level in (0, 255):
        _, blobs, sizes, _ = cv2.connectedComponentsWithStats(
            np.uint8(abs(cover - np.int16(level)) > 127)
        )
        cover[(sizes[blobs, cv2.CC_STAT_AREA] < _SPECK) & (blobs > 0)] = level
    return cover
