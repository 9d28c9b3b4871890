"""Filling a hole from the views in which the person's own face showed there."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import regions
from facemend.geometry.regions import Box
from facemend.registration.alignment import Alignment, align, blended
from facemend.registration.view import View, grown
from facemend.video.consensus import agreed
from facemend.video.memory import CALM, Keyframe, Memory
from facemend.video.missed import look_for_missed

COPIED_LIKENESS = 0.5  # below it a guess is as near the truth
BEST_LIKENESS = 1.002  # a view counts for more as it nears this, which none reaches
FEATHER = 1.2  # in the crop: over how far one view gives way to another
SAME_THING = 0.05  # in logarithms: a view that differs less from an occluder shows it too
WORN = 0.3  # of the frames: what is found in more of them is no false alarm


def recall(view: View, memory: Memory, hole: NDArray, box: Box) -> tuple[NDArray, NDArray] | None:
    """The remembered colours of `box` in `view.rgb`, and each pixel's share that is remembered.

    `hole` is in the crop.
    """
    if not (chosen := _checked_choice(view, memory, hole)):
        return None
    habits, worn = memory.habits(), hole & (memory.time_hidden() > WORN)
    alignments = [align(view, keyframe.view, habits=habits) for keyframe, _ in chosen]
    layers, covers, weights = [], [], []
    for (keyframe, weight), layer in zip(chosen, agreed(alignments, [w for _, w in chosen])):
        trusted = layer.pull(regions.levels(keyframe.trusted)) > 127
        if layer.likeness >= COPIED_LIKENESS and not _shows_occluder(layer, trusted & worn):
            cover = (2 * cv2.GaussianBlur(trusted.astype("f4"), (0, 0), FEATHER) - 0.8).clip(0, 1)
            layers.append(layer)
            covers.append(cover)
            weights.append(
                cover**3
                * _off_the_head(view, keyframe)
                * (weight / math.sqrt(BEST_LIKENESS - layer.likeness))
                + 1e-12
            )
    if not layers:
        return None
    total = sum(weights)
    colours = blended(layers, [weight / total for weight in weights], box)
    return colours, view.spread_over(np.maximum.reduce(covers), box)


def _off_the_head(view: View, keyframe: Keyframe) -> NDArray:
    """1, but less beside the head while an occluder is about: it is often missed there."""
    head = cv2.blur(grown(view.head, 1).astype(np.float32), (3, 3))
    return np.maximum(head, np.float32(((keyframe.calm + 1) / (CALM + 1)) ** 2))


def _checked_choice(view: View, memory: Memory, hole: NDArray) -> list[tuple[Keyframe, float]]:
    """The memory's choice, made again for as long as a view in it proves to show less."""
    while True:
        chosen = memory.choose(view, hole)
        unchecked = [keyframe for keyframe, _ in chosen if keyframe.missed is None]
        if not any(look_for_missed(keyframe, memory).any() for keyframe in unchecked):
            return chosen


def _shows_occluder(alignment: Alignment, offered: NDArray) -> bool:
    """Whether the source has the same thing in the hole, which the detector then missed there."""
    under = offered & ~grown(alignment.target.clear, 2)
    return bool(under.any() and np.median(alignment.difference()[under]) < SAME_THING)
