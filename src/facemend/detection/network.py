"""The default detector: the network's belief, snapped to the picture by an Ising cut."""

from collections.abc import Set

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection import belief
from facemend.detection.bridge import between_lenses
from facemend.detection.cut import ODDS_LIMIT, CloseUp, Scene
from facemend.detection.kinds import WORN
from facemend.detection.occlusion import Occlusion, surround
from facemend.detection.straps import add_straps
from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate.face import LocatedFace
from facemend.locate.landmarker import FRAMES, SHADOW, Reading, read_crop
from facemend.locate.pose import CROP_FACE, CROP_SIDE

FAINT_ODDS = -3.2  # below it, doubt costs more good pixels than it catches bad ones
# The doubt that is added at the ears, and over what width in face sizes. Straps are easier to
# follow than arms, which pass through hair.
EAR_ODDS, EAR_WIDTH, EAR_WIDTH_FOR_MASK = 1.5, 0.36, 0.2
SLACK, HAND_SLACK = 3, 9  # pixels of the crop: how far the cut may go beyond what is believed
# Across and down, the first mirrored. Any closer, and the network no longer knows a face.
CLOSE_UP_ZOOMS = np.array([[-1.6, 1.6], [1.9, 1.9]])
SHADOW_ODDS = -1.6  # lenient: skin that is wrongly taken for shaded keeps its texture
FRAME_ODDS, FAINT_FRAME_ODDS = -1.0, -4.0  # lenient: a wire is thinner than a pixel of the crop


def detect(rgb: NDArray, face: LocatedFace) -> Occlusion:
    """What hides `face` in the picture `rgb`."""
    box, reading = surround(face, rgb.shape), face.read(rgb)
    if not face.is_face:
        return Occlusion(face, box)
    believed = belief.occluders(reading)
    kinds = _snapped(rgb, reading, believed, box) if believed.any() else {}
    if "sunglasses" not in kinds and belief.wears_spectacles(reading):
        frames = _above_zero(reading.maps[FRAMES] - FRAME_ODDS, reading, box)
        kinds["spectacles"] = frames & ~Occlusion(face, box, kinds).hidden
    if not kinds:
        return Occlusion(face, box)
    for kind, mask in kinds.items():
        add_straps(rgb, reading, kind, mask, box)
        for other in kinds.keys() - {kind}:
            mask &= ~kinds[other]
    doubted = _above_zero(_doubt(rgb, reading, kinds.keys()), reading, box)
    shadow = _above_zero(reading.maps[SHADOW] - SHADOW_ODDS, reading, box)
    return Occlusion(face, box, kinds, doubted=doubted, shadow=shadow)


def _doubt(rgb: NDArray, reading: Reading, kinds: Set[str]) -> NDArray:
    """Log-odds that are positive where a part of an occluder cannot be ruled out."""
    doubt = reading.hidden_odds - FAINT_ODDS
    if kinds & WORN:
        doubt += _at_the_ears(
            reading, EAR_WIDTH_FOR_MASK if kinds & WORN == {"mask"} else EAR_WIDTH
        )
    if "spectacles" in kinds:
        return np.maximum(doubt, reading.maps[FRAMES] - FAINT_FRAME_ODDS)
    if "sunglasses" in kinds:  # whose wires the network can take for spectacles
        doubt[between_lenses(rgb, reading)] = ODDS_LIMIT
        return np.maximum(doubt, reading.maps[FRAMES] - FRAME_ODDS)
    return doubt


def _at_the_ears(reading: Reading, width: float) -> NDArray:
    """The log-odds to add where straps and arms end, among hair and with little to show for it."""
    odds = np.zeros_like(reading.hidden_odds)
    for ear in affine.apply(reading.to_crop, reading.landmarks[[[0, 3], [16, 13]]]):
        top, lobe = ear.round().astype(int).tolist()
        cv2.line(odds, top, lobe, EAR_ODDS, round(width * CROP_FACE))
    return odds


def _above_zero(odds: NDArray, reading: Reading, box: Box) -> NDArray:
    """Where in `box` of the picture the crop's `odds` are positive."""
    above = np.zeros(regions.shape_of(box), bool)
    x, y, width, height = cv2.boundingRect((odds > 0).view(np.uint8))
    if not width:
        return above
    to_box = affine.invert(reading.to_crop)
    to_box[:, 2] -= regions.corner(box)
    corners = np.array([(u, v) for u in (x - 1, x + width) for v in (y - 1, y + height)])
    part = regions.box_around(affine.apply(to_box, corners), 0, above.shape)
    # Enlarging is many times faster than warping, and the odds have no finer detail to lose.
    factor, shape = max(int(affine.scale_of(to_box) / 2), 1), regions.shape_of(part)
    view = affine.compose(affine.resizing(1 / factor, 1 / factor, *regions.corner(part)), to_box)
    levels = cv2.convertScaleAbs(odds.clip(-4, 4), alpha=30, beta=128)
    levels = cv2.warpAffine(levels, view, [-(-n // factor) for n in shape[::-1]])
    np.greater(affine.enlarge(levels, factor, shape), 128, out=above[part])
    return above


def _close_ups(rgb: NDArray, reading: Reading, believed: NDArray) -> list[CloseUp]:
    """Enlarged readings of a hand, whose creases and gaps are too fine for the first crop."""
    x, y = affine.apply(reading.to_crop, reading.landmarks).T
    rows, columns = np.nonzero(believed)
    centre = np.array([columns.clip(x.min(), x.max()).mean(), rows.clip(y.min(), y.max()).mean()])
    views = [np.c_[np.diag(zoom), CROP_SIDE / 2 - zoom * centre] for zoom in CLOSE_UP_ZOOMS]
    return [
        (read_crop(rgb, affine.compose(view, reading.to_crop)).hidden_odds, affine.invert(view))
        for view in views
    ]


def _snapped(rgb: NDArray, reading: Reading, believed: NDArray, box: Box) -> dict[str, NDArray]:
    """The mask of each kind in `box`, with its edges where the picture has them."""
    odds, masks = belief.kinds(reading, believed), {}
    side = 2 * (HAND_SLACK if "hand" in odds else SLACK) + 1
    near = cv2.dilate(believed.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)
    scene = Scene.around(rgb, near, reading.to_crop)
    if scene is None:
        return {}
    close_ups = _close_ups(rgb, reading, believed) if "hand" in odds else []
    allowed = np.where(near, reading.hidden_odds, -ODDS_LIMIT)
    hidden = scene.hidden(scene.enlarged(allowed, close_ups))
    while odds:
        kind, ours = odds.popitem()
        mask = scene.part(hidden, ours - np.max([*odds.values()], 0)) if odds else hidden
        if mask.any():
            masks[kind], hidden = scene.in_box(mask, box), hidden & ~mask
    return masks
