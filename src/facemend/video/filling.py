"""One person's fills, frame after frame: remembered if they can be, guessed if not, and steady."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.hole import Hole
from facemend.geometry import regions
from facemend.geometry.membrane import inpaint
from facemend.pipeline import Patch
from facemend.plan import Plan
from facemend.video.recall import recall
from facemend.video.tracking import TrackedFace
from facemend.video.view import View, mask_in_crop

# The last frame's share of a fill. A guess shifts with every frame's noise, and settles in a sixth
# of a second at 30 a second. What is remembered only needs one view to give way to the next.
GUESS_INERTIA, RECALL_INERTIA = 0.8, 0.4
SEAM = 0.02  # in face sizes: over this, beyond the hole, what is remembered fades out
MIN_GUESS = 0.01  # of the face: a smaller gap in what is remembered is just smoothed over

Guess = Callable[[NDArray, Plan], Patch]


@dataclass(frozen=True, eq=False)
class Filled:
    """A face's surroundings as they came out, and where in its crop they were filled."""

    view: View
    hole: NDArray


def fill(
    rgb: NDArray, face: TrackedFace, plan: Plan, guess: Guess, last: Filled | None
) -> tuple[Patch, Filled]:
    """The new pixels of `face` in the frame `rgb`. `last` is its fill in the frame before."""
    view, hole, size = face.view, plan.hole, plan.occlusion.face.size
    box = regions.box_of(hole.wanted, 2 * SEAM * size + 2)
    wanted, picture = hole.wanted[box], view.rgb[box].astype(np.float32)
    in_crop = mask_in_crop(hole.wanted, view.to_crop)
    recalled = recall(view, face.track.memory, in_crop, box)
    colours, share = recalled or (picture, np.zeros(wanted.shape, np.float32))
    gap = wanted & (share < 1 - 1e-3)
    if gap.any():
        known = np.where(wanted[..., None], colours, picture)
        guessed = _guessed(rgb, plan, box, known, gap, guess)
        colours = _mix(colours, guessed, np.where(wanted, share, np.float32(1)))
    if last and face.link:
        inertia = GUESS_INERTIA + (RECALL_INERTIA - GUESS_INERTIA) * share
        # The old fill fades beyond its edge, or a moving occluder would leave a trail of edges.
        near = np.minimum(2 * cv2.blur(face.link.pull(last.hole.astype(np.float32)), (3, 3)), 1)
        earlier = replace(face.link, target=view, source=last.view).render(box)
        colours = _mix(earlier, colours, inertia * view.spread_over(near, box))

    side = 2 * round(SEAM * size) + 1
    seam = np.minimum(2 * cv2.blur(wanted.astype(np.float32), (side, side)), 1) * share
    opacity = np.where(wanted, np.float32(1), seam * ~hole.unknown[box])
    colours = _mix(colours, picture, opacity)
    output = view.rgb.copy()
    output[box] = np.rint(colours.clip(0, 255))
    patch = Patch(regions.within(plan.box, box), opacity > 0.01, colours, None)
    return patch, Filled(replace(view, rgb=output), in_crop)


def _guessed(
    rgb: NDArray, plan: Plan, box: regions.Box, known: NDArray, gap: NDArray, guess: Guess
) -> NDArray:
    """`known`, which covers `box` of the plan's box, with the method's guess in `gap`."""
    hole = plan.hole
    if (gap != hole.wanted[box]).any() and gap.sum() < MIN_GUESS * plan.occlusion.face.size**2:
        return inpaint(known, gap | (hole.unknown[box] & ~hole.wanted[box]))
    remembered = hole.wanted.copy()
    remembered[box] &= ~gap
    if remembered.any():
        rgb = rgb.copy()
        np.copyto(rgb[plan.box][box], known.clip(0, 255), "unsafe", remembered[box][..., None])
        rest = Hole(*(mask & ~remembered for mask in (hole.wanted, hole.unknown, hole.shaded)))
        plan = replace(plan, hole=rest)
    patch, guessed = guess(rgb, plan), known.copy()
    guessed[gap] = patch.rgb[patch.changed]
    return guessed


def _mix(first: NDArray, second: NDArray, share: NDArray) -> NDArray:
    """`share` of `first`, and the rest of `second`."""
    return cv2.blendLinear(first, second, share, 1 - share)
