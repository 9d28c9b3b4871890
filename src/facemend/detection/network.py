"""The default detector: the network's belief, snapped to the picture by an Ising cut."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection import belief
from facemend.detection.cut import ODDS_LIMIT, Scene
from facemend.detection.occlusion import Occlusion, surround
from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate.face import LocatedFace
from facemend.locate.landmarker import FRAMES, SHADOW, Reading

FAINT_ODDS = -3.2  # below it, doubt costs more good pixels than it catches bad ones
SHADOW_ODDS = -0.7  # lenient: skin that is wrongly taken for shaded keeps its texture
FRAME_ODDS = -1.0  # lenient: a wire is thinner than a pixel of the crop


def detect(rgb: NDArray, face: LocatedFace) -> Occlusion:
    """What hides `face` in the picture `rgb`."""
    box, reading = surround(face, rgb.shape), face.read(rgb)
    if not face.is_face:
        return Occlusion(face, box)
    believed = belief.occluders(reading)
    kinds = _snapped(rgb, reading, believed, box) if believed.any() else {}
    doubt = reading.hidden_odds - FAINT_ODDS
    if "sunglasses" in kinds:  # whose wires the network can take for spectacles
        doubt = np.maximum(doubt, reading.maps[FRAMES] - FRAME_ODDS)
    elif (frames := belief.spectacles(reading)).any():
        odds = np.where(frames, reading.maps[FRAMES] - FRAME_ODDS, -ODDS_LIMIT)
        mask = _above_zero(odds, reading, box)
        for other in kinds.values():
            mask &= ~other
        kinds["spectacles"] = mask
    if not kinds:
        return Occlusion(face, box)
    shadow = _above_zero(reading.maps[SHADOW] - SHADOW_ODDS, reading, box)
    return Occlusion(face, box, kinds, doubted=_above_zero(doubt, reading, box), shadow=shadow)


def _above_zero(odds: NDArray, reading: Reading, box: Box) -> NDArray:
    """Where in `box` of the picture the crop's `odds` are positive."""
    levels = cv2.convertScaleAbs(odds.clip(-4, 4), alpha=30, beta=128)
    to_crop = affine.compose(reading.to_crop, np.c_[np.eye(2), regions.corner(box)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(levels, to_crop, regions.shape_of(box)[::-1], flags=flags) > 128


def _snapped(rgb: NDArray, reading: Reading, believed: NDArray, box: Box) -> dict[str, NDArray]:
    """The mask of each kind in `box`, with its edges where the picture has them."""
    near = cv2.dilate(believed.view(np.uint8), np.ones((7, 7), np.uint8)).view(bool)
    scene = Scene.around(rgb, near, reading.to_crop)
    if scene is None:
        return {}
    hidden = scene.hidden(np.where(near, reading.hidden_odds, -ODDS_LIMIT))
    odds, masks = belief.kinds(reading, believed), {}
    while odds:
        kind, ours = odds.popitem()
        mask = scene.part(hidden, ours - np.max([*odds.values()], 0)) if odds else hidden
        if mask.any():
            masks[kind], hidden = scene.in_box(mask, box), hidden & ~mask
    return masks
