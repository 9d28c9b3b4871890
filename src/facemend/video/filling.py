"""One person's fills, frame after frame: remembered if they can be, guessed if not, and steady."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.geometry.membrane import inpaint
from facemend.geometry.regions import Box
from facemend.pipeline import Patch
from facemend.plan import Plan
from facemend.registration.alignment import Alignment
from facemend.registration.view import View, mask_in_crop
from facemend.video.guessing import Filled, Mend, carried, guessed
from facemend.video.recall import recall
from facemend.video.tracking import TrackedFace

# The last frame's share of a fill. Two guesses differ, and one gives way to the next in a sixth of
# a second at 30 a second. What is remembered must keep up with the face.
GUESS_INERTIA, RECALL_INERTIA = 0.8, 0.6
SEAM = 0.02  # in face sizes: over this, beyond the hole, a fill fades out
MIN_GUESS = 0.01  # of the face: a smaller gap in what is remembered is just smoothed over


class SteadyFill:
    """Call it for one face in frames that follow each other."""

    def __init__(self) -> None:
        self._last: Filled | None = None
        self._guess: Filled | None = None

    def __call__(self, face: TrackedFace, plan: Plan, mend: Mend) -> Patch:
        view, hole, size = face.view, plan.hole, plan.occlusion.face.size
        box = regions.box_of(hole.wanted, 2 * SEAM * size + 2)
        wanted, picture = hole.wanted[box], view.rgb[box].astype(np.float32)
        in_crop = mask_in_crop(hole.wanted, view.to_crop)

        recalled = recall(view, face.track.memory, in_crop, box)
        colours, share = recalled or (picture, np.zeros(wanted.shape, np.float32))
        if (gap := wanted & (share < 0.999)).any():
            known = _mix(colours, picture, (wanted & ~gap).astype(np.float32))
            colours = _mix(colours, self._guessed(view, plan, box, known, gap, mend), share)
        if self._last and face.link:
            colours = _steadied(colours, share, box, view, self._last, face.link)

        side = 2 * round(SEAM * size) + 1
        seam = np.minimum(2 * cv2.blur(wanted.astype(np.float32), (side, side)), 1)
        opacity = np.where(wanted, np.float32(1), seam * ~hole.unknown[box])
        colours = _mix(colours, picture, opacity)
        self._last = Filled(view.showing(box, colours), in_crop)
        return Patch(regions.within(plan.box, box), opacity > 0.01, colours, None)

    def _guessed(
        self, view: View, plan: Plan, box: Box, known: NDArray, gap: NDArray, mend: Mend
    ) -> NDArray:
        wanted, n_gap = plan.hole.wanted[box], np.count_nonzero(gap)
        if n_gap < np.count_nonzero(wanted) and n_gap < MIN_GUESS * plan.occlusion.face.size**2:
            return inpaint(known, gap | (plan.hole.unknown[box] & ~wanted))
        in_crop = mask_in_crop(gap, affine.from_box(view.to_crop, box))
        colours = carried(self._guess, view, in_crop, box) if self._guess else None
        if colours is None:
            colours = guessed(view, plan, box, known, gap, mend)
            self._guess = Filled(view.showing(box, colours), in_crop)
        return colours


def _steadied(
    colours: NDArray, remembered: NDArray, box: Box, view: View, last: Filled, link: Alignment
) -> NDArray:
    """`colours` mixed with the `last` frame's fill."""
    inertia = GUESS_INERTIA + (RECALL_INERTIA - GUESS_INERTIA) * remembered
    # The old fill fades beyond its edge, or a moving occluder would leave a trail of edges.
    near = np.minimum(2 * cv2.blur(link.pull(last.hole.astype(np.float32)), (3, 3)), 1)
    earlier = replace(link, target=view, source=last.view).render(box)
    return _mix(earlier, colours, inertia * view.spread_over(near, box))


def _mix(first: NDArray, second: NDArray, share: NDArray) -> NDArray:
    """`share` of `first`, and the rest of `second`."""
    return cv2.blendLinear(first, second, share, 1 - share)
