"""Which of the network's findings to believe, and what to call them. All is in its crop."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.locate.landmarker import FRAMES, KIND_CELL, OPAQUE, Reading
from facemend.locate.pose import CROP_FACE, CROP_SIDE

SURE_ODDS, LIKELY_ODDS = 1.0, -1.5
# An occluder must surely cover this many pixels. Less is a mole, a glint or a strand of hair.
MIN_AREA = 0.004 * CROP_FACE**2
MIN_FRAME_AREA = 0.008 * CROP_FACE**2
# A blob is of one kind, unless the network is sure of another in this share of it.
SECOND_KIND_SHARE, SURE_KIND = 0.1, 0.9
RULED_OUT = -20.0  # log-odds
_ROWS, _COLUMNS = np.indices((CROP_SIDE, CROP_SIDE)).reshape(2, -1) // KIND_CELL
_CELLS = _ROWS * (CROP_SIDE // KIND_CELL) + _COLUMNS  # the one that holds each pixel


def occluders(reading: Reading) -> NDArray:
    """Where something opaque may hide the face: the blobs with enough of them surely on it."""
    odds = reading.hidden_odds
    count, blobs = cv2.connectedComponents((odds > LIKELY_ODDS).view(np.uint8))
    sure = np.bincount(blobs[reading.face & (odds > SURE_ODDS)], minlength=count)
    # Once something hides the face, its smaller parts count too: letters, or a second lens.
    enough = MIN_AREA / 8 if sure.sum() > 4 * MIN_AREA else MIN_AREA
    return (sure > enough).take(blobs.astype(np.intp))


def wears_spectacles(reading: Reading) -> bool:
    return bool(np.count_nonzero(reading.maps[FRAMES] > 0) >= MIN_FRAME_AREA)


def kinds(reading: Reading, believed: NDArray) -> dict[str, NDArray]:
    """For each kind among `believed`, each pixel's log-odds of being that kind and no other."""
    shares = np.exp(reading.kind_odds - reading.kind_odds.max(0))
    shares /= shares.sum(0)
    count, blobs = cv2.connectedComponents(believed.view(np.uint8))
    pixels = np.flatnonzero(believed)
    blob, votes = blobs.take(pixels), shares.reshape(len(shares), -1).take(_CELLS[pixels], 1)
    totals = np.array([np.bincount(blob, vote, count) for vote in votes])
    sure = np.array([np.bincount(blob, vote > SURE_KIND, count) for vote in votes])
    allowed = sure > np.maximum(SECOND_KIND_SHARE * totals.sum(0), 2 * MIN_AREA)
    allowed[totals.argmax(0), np.arange(count)] = True
    present = np.flatnonzero(allowed[:, 1:].any(1))
    if len(present) == 1:
        return {OPAQUE[present[0]]: np.zeros_like(reading.hidden_odds)}
    # The pixels around a blob go with it.
    blobs = np.where(believed, blobs, cv2.dilate(blobs.astype(np.uint16), np.ones((9, 9))))
    allowed[:, 0] = True
    return {
        OPAQUE[k]: np.where(
            allowed[k][blobs], cv2.resize(reading.kind_odds[k], blobs.shape), RULED_OUT
        )
        for k in present
    }
