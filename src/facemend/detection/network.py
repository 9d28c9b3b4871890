"""The default detector: the network's belief, snapped to the picture by an Ising cut."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.occlusion import Occlusion, surround
from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate import scheme
from facemend.locate.face import LocatedFace
from facemend.locate.landmarker import Reading
from facemend.locate.pose import CROP_FACE
from facemend.mrf import ising

KIND = "mark"  # the network does not tell kinds apart, and this one is always removed
MAX_FACE = 400.0  # a larger face is cut at half size: its occluder's edge is blurred anyway
# An occluder must surely cover this share of the face. Less is a mole, a glint or a strand of hair.
MIN_SHARE, SURE_ODDS = 0.004, 2.0
FAINT_ODDS = -2.8  # below it, doubt costs more good pixels than it catches bad ones
ODDS_LIMIT = 8.0  # so that the picture can still overrule the network
# In log-odds, chosen on held-out faces: the weights of the residual, of a pixel's colour and of a
# cut through flat colour. A squared colour difference under FLAT is noise and texture.
RESIDUAL_WEIGHT, COLOUR_WEIGHT, EDGE_WEIGHT, FLAT = 2.0, 1.3, 3.0, 600.0


def detect(rgb: NDArray, face: LocatedFace) -> Occlusion:
    """What hides `face` in the picture `rgb`."""
    box, reading = surround(face, rgb.shape), face.read(rgb)
    cut = _find_hidden(rgb, reading)
    if cut is None:
        return Occlusion(face, box)
    hidden = regions.moved(cut[1], cut[0], box)
    return Occlusion(face, box, {KIND: hidden}, doubted=_doubted(reading, box))


def _believed(reading: Reading) -> NDArray:
    """Where in the crop something may hide the face: the blobs with enough of them surely on it."""
    odds = reading.hidden_odds
    face = regions.hull_mask(affine.apply(reading.to_crop, reading.landmarks[:68]), odds.shape)
    face |= regions.hull_mask(
        affine.apply(reading.to_crop, reading.landmarks[scheme.OUTLINE]), odds.shape
    )
    count, blobs = cv2.connectedComponents((odds > -1).view(np.uint8))
    sure = np.bincount(blobs[face & (odds > SURE_ODDS)], minlength=count)
    # Once something hides the face, its smaller parts count too: letters, or a second lens.
    enough = MIN_SHARE * CROP_FACE**2
    return (sure > (enough / 8 if sure.sum() > 4 * enough else enough)).take(blobs.astype(np.intp))


def _doubted(reading: Reading, box: Box) -> NDArray:
    """In `box` of the picture, what the network cannot rule out: a wire bridge, an arm, a strap."""
    faint = regions.levels(reading.hidden_odds > FAINT_ODDS)
    to_crop = affine.compose(reading.to_crop, np.c_[np.eye(2), regions.corner(box)])
    size = box[1].stop - box[1].start, box[0].stop - box[0].start
    return cv2.warpAffine(faint, to_crop, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP) > 0


def _local_colour(image: NDArray, weight: NDArray, side: int) -> NDArray:
    """The mean colour nearby of the pixels that have `weight`."""
    weighted = cv2.merge([*(plane * weight for plane in cv2.split(image)), weight])
    sums = cv2.blur(weighted, (side, side))
    return cv2.divide(cv2.cvtColor(sums, cv2.COLOR_RGBA2RGB), cv2.merge([sums[..., 3] + 1e-6] * 3))


def _squared_distance(first: NDArray, second: NDArray) -> NDArray:
    difference = cv2.subtract(first, second)
    return cv2.transform(difference * difference, np.ones((1, 3)))


def _colour_odds(rgb: NDArray, odds: NDArray) -> NDArray:
    """The log-odds that each pixel is hidden, by how often the network says so of its colour."""
    bins = (rgb >> 4).astype(np.uint16)
    bins = bins[..., 0] << 8 | bins[..., 1] << 4 | bins[..., 2]
    hidden, visible = (np.bincount(bins[side], minlength=4096) for side in (odds > 0, odds <= 0))
    return np.log((hidden + 2) / (visible + 2)).clip(-4, 4).astype(np.float32)[bins]


def _find_hidden(rgb: NDArray, reading: Reading) -> tuple[Box, NDArray] | None:
    """A box of the picture and what is hidden in it, or None if the face is clean."""
    believed = _believed(reading)
    if not believed.any():
        return None
    near = cv2.dilate(believed.view(np.uint8), np.ones((7, 7), np.uint8)).view(bool)
    odds = np.where(near, reading.hidden_odds.clip(-ODDS_LIMIT, ODDS_LIMIT), -ODDS_LIMIT)
    to_picture = affine.invert(reading.to_crop)
    outline = cv2.convexHull(cv2.findNonZero(near.view(np.uint8))).reshape(-1, 2)
    box = regions.box_around(affine.apply(to_picture, outline), 1, rgb.shape)
    zoom = affine.scale_of(to_picture)
    small, to_small = affine.shrink(rgb[box], 0.6 * MAX_FACE / (zoom * CROP_FACE))
    if min(small.shape[:2]) < 2:
        return None
    to_small = affine.compose(to_small, affine.resizing(1, 1, *regions.corner(box)))
    from_crop, size = affine.compose(to_small, to_picture), small.shape[1::-1]
    zoom = affine.scale_of(from_crop)
    odds = cv2.warpAffine(odds, from_crop, size, borderValue=-ODDS_LIMIT)

    # Each side of the rim is reconstructed from its surer pixels, and a pixel joins the likelier.
    image, side = small.astype(np.float32), 2 * round(2.5 * zoom) + 1
    face, occluder = (
        _squared_distance(image, _local_colour(image, np.exp(sign * odds.clip(-3, 3)), side))
        for sign in (-1, 1)
    )
    evidence = odds + RESIDUAL_WEIGHT * (face - occluder) / (face + occluder + FLAT)
    evidence += COLOUR_WEIGHT * _colour_odds(small, odds)
    right, down = (
        EDGE_WEIGHT * FLAT / (FLAT + _squared_distance(a, b))
        for a, b in ((image[:, 1:], image[:, :-1]), (image[1:], image[:-1]))
    )
    hidden = ising.cut(-evidence, right, down)
    if small.shape != rgb[box].shape:
        hidden = cv2.resize(regions.levels(hidden), rgb[box].shape[1::-1]) > 127
    return (box, hidden) if hidden.any() else None
