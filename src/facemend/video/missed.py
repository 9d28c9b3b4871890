"""Finding what the detector missed of an occluder, by comparing a frame with the bare face.

The detector sees one frame, and often misses a blurred finger, or a hand of the face's own colour.
One such frame flashes, and would also be copied into the frames around it.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import regions
from facemend.geometry.membrane import inpaint
from facemend.locate import scheme
from facemend.registration.alignment import MIN_LIKENESS, OPPONENTS, ROUGH, Alignment, align
from facemend.registration.view import View, grown
from facemend.video.masks import pieces_touching
from facemend.video.memory import CALM, MARGIN, Keyframe, Memory

FOREIGN = 0.08  # in logarithms: a patch that differs more from the bare face is something else
UNUSUAL = 2.0  # times the median difference, which grows as the head turns and the light moves
SAME_COLOUR, N_SAMPLES = 0.06, 100  # of the occluder, in logarithms
SLACK = 0.25  # of the range of the bare face around a pixel, as no alignment is exact
N_NEIGHBOURS = 2  # frames on either side whose occluders make one likelier here
NEIGHBOURS_WEIGHT = 0.8  # of the evidence that is needed


def look_for_missed(keyframe: Keyframe, memory: Memory) -> NDArray:
    """What was missed in `keyframe`, which is looked for once and then no longer trusted."""
    if keyframe.calm >= CALM:
        return np.zeros_like(keyframe.going)
    if keyframe.missed is None:
        missed = _skipped(keyframe, memory) | _find(keyframe, memory)
        # What only lines the edge of a known occluder is the wavering of that edge.
        missed &= grown(missed & ~grown(keyframe.going, 2), 2)
        keyframe.missed = missed
        keyframe.view = keyframe.view.without(missed)
        keyframe.trusted = keyframe.trusted & ~grown(missed, MARGIN + 1)
    return keyframe.missed


def _skipped(keyframe: Keyframe, memory: Memory) -> NDArray:
    """What is hidden just before and just after, but not now."""
    before, after = np.zeros((2, *keyframe.going.shape), bool)
    for each in memory.around(keyframe.view.number, N_NEIGHBOURS):
        (before if each.view.number < keyframe.view.number else after)[each.going] = True
    return before & after & ~keyframe.going


def _find(keyframe: Keyframe, memory: Memory) -> NDArray:
    view = keyframe.view
    plates = [align(view, plate.view, ROUGH) for plate in memory.clean_plates(view)]
    plates = [plate for plate in plates if plate.likeness >= MIN_LIKENESS]
    if not plates:
        return np.zeros_like(keyframe.going)
    keyframe.landmarks = np.mean([plate.landmarks for plate in plates], 0)
    nearest = memory.around(view.number, keyframe.calm + N_NEIGHBOURS)
    seeds = np.logical_or.reduce([each.going for each in nearest])
    beside = np.mean(
        [each.going for each in memory.around(view.number, N_NEIGHBOURS)], 0, np.float32
    )

    head = grown(view.head, 2)
    evidence = np.minimum.reduce([_strangeness(plate) for plate in plates])
    around = memory.around(view.number, keyframe.calm + CALM)
    evidence[head] *= (2 - _gap_to_occluder(view.colours[head], around) / SAME_COLOUR).clip(0, 1)
    evidence += NEIGHBOURS_WEIGHT * beside
    evidence[keyframe.going] = 2
    # Eyes and lips change by themselves, so what surrounds them must be hidden too.
    evidence = np.minimum(evidence, inpaint(evidence, _moving_parts(view) & ~keyframe.going))
    foreign = (cv2.GaussianBlur(evidence, (0, 0), 0.8) > 1) & head
    foreign = ~grown(~grown(foreign | keyframe.going, 2), 2)

    return (
        pieces_touching(foreign, seeds) & (view.clear | grown(keyframe.going, 2)) & ~keyframe.going
    )


def _strangeness(plate: Alignment) -> NDArray:
    """How unlike the plate each pixel is, from 0 to 2. Over 1 it is foreign."""
    bare, difference = plate.pull(plate.source.grey), plate.difference()
    contrast = cv2.morphologyEx(bare, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    usual = float(np.median(difference[plate.target.clear & plate.target.head]))
    limit = max(FOREIGN, UNUSUAL * usual) + SLACK * contrast
    return np.minimum(difference / limit, 2) * plate.shown


def _gap_to_occluder(colours: NDArray, keyframes: list[Keyframe]) -> NDArray:
    """How far each of `colours` is from the nearest that the occluders in `keyframes` have."""
    samples = np.concatenate([k.view.colours[~grown(~k.going, 1)] for k in keyframes])
    if not len(samples):
        return np.full(len(colours), np.inf, np.float32)
    samples = samples[:: 1 + len(samples) // N_SAMPLES] @ OPPONENTS.T
    distances, _ = cv2.batchDistance(
        colours @ OPPONENTS.T, samples, cv2.CV_32F, normType=cv2.NORM_L1, K=1
    )
    return distances[:, 0]


def _moving_parts(view: View) -> NDArray:
    parts = scheme.LEFT_EYE, scheme.RIGHT_EYE, scheme.MOUTH
    masks = [regions.hull_mask(view.landmarks[part], view.clear.shape) for part in parts]
    return grown(np.logical_or.reduce(masks), 2)
