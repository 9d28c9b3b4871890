"""Filling a hole from the views in which the person's own face showed there."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import regions
from facemend.geometry.regions import Box
from facemend.video.alignment import Alignment, align
from facemend.video.memory import Keyframe, Memory
from facemend.video.missed import look_for_missed
from facemend.video.view import View, grown

COPIED_LIKENESS = 0.75  # below it a guess is as near the truth, and the face may be another's
FEATHER = 1.2  # in the crop: over how far one view gives way to another
SAME_THING = 0.05  # in logarithms: a view that differs less from an occluder shows it too
WORN = 0.3  # of the frames: what is found in more of them is no false alarm


def recall(view: View, memory: Memory, hole: NDArray, box: Box) -> tuple[NDArray, NDArray] | None:
    """The remembered colours of `box` in `view.rgb`, and each pixel's share that is remembered.

    `hole` is in the crop.
    """
    layers = []
    for keyframe, weight in _checked_choice(view, memory, hole):
        alignment = align(view, keyframe.view)
        trusted = alignment.pull(regions.levels(keyframe.trusted)) > 127
        worn = trusted & hole & (memory.time_hidden() > WORN)
        if alignment.likeness >= COPIED_LIKENESS and not _shows_occluder(alignment, worn):
            soft = cv2.GaussianBlur(trusted.astype(np.float32), (0, 0), FEATHER)
            layers.append((alignment, (2 * soft - 0.8).clip(0, 1), weight))
    if not layers:
        return None
    weights = [soft**3 * np.float32(weight) + np.float32(1e-12) for _, soft, weight in layers]
    total = sum(weights)
    colours = np.zeros((*regions.shape_of(box), 3), np.float32)
    for (alignment, _, _), weight in zip(layers, weights):
        colours += alignment.render(box) * view.spread_over(weight / total, box)[..., None]
    return colours, view.spread_over(np.maximum.reduce([soft for _, soft, _ in layers]), box)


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
