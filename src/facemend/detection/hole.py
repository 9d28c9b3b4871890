"""From the occluders that are removed to what is filled: their rims and shadows, up to the head."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.occlusion import Occlusion
from facemend.geometry import regions

# In face sizes, beyond an occluder: what goes with it, as a few of its pixels left at the rim would
# bleed over the whole fill. Sunglasses have wires, and a hand's edge is unsure; a mark's is plain.
RIM, RIMS = (
    0.018,
    {"sunglasses": 0.03, "hand": 0.026, "mask": 0.024, "spectacles": 0.012, "mark": 0.012},
)
MIN_RIM = 2  # pixels
REACH = 0.16  # how far from an occluder the detector's doubts and shadows are heeded
# What has this area, in face sizes squared, this far outside the head is an arm or a scarf.
RUN_ON, MIN_RUN_ON_AREA = 0.28, 0.004
HEAD_MARGIN = 0.025  # about the error of a hidden jaw's landmarks
RUNNING_ON = "mask", "hand", "object"
SPARED = "left_eye", "right_eye", "mouth"
MAX_SPARED_HIDDEN = 0.25  # of one of those: more, and it is drawn anew


@dataclass(frozen=True, eq=False)
class Hole:
    """Three masks of an occlusion's box.

    `wanted` is exactly what will change. `unknown` holds it, and is all that the fill must not
    see. `shaded` is the part of `wanted` that is only in an occluder's shadow.
    """

    wanted: NDArray
    unknown: NDArray
    shaded: NDArray

    @classmethod
    def empty(cls, shape: tuple) -> "Hole":
        return cls(*np.zeros((3, *shape), bool))

    def within(self, region: NDArray) -> "Hole":
        """This hole, changing nothing outside `region`."""
        return Hole(self.wanted & region, self.unknown, self.shaded & region)


def hole_of(occlusion: Occlusion, chosen: NDArray) -> Hole:
    """The `chosen` occluders with their rims and shadows. What is left is still unknown."""
    hole, size = Hole.empty(chosen.shape), occlusion.face.size
    beyond = _past_the_head(occlusion, chosen)
    chosen = chosen & ~beyond
    if not chosen.any():
        return hole
    box, kept = regions.box_of(chosen, REACH * size + MIN_RIM), occlusion.hidden & ~chosen
    distance = regions.distance_to(chosen[box])
    free = ~kept[box] & ~(_in_view(occlusion, chosen)[box] & (distance > 1))
    wanted = _rim(occlusion, chosen, box, distance)
    ours = free
    if kept.any():
        from_kept = regions.distance_to(kept)
        if beyond.any():  # or rims and doubts would fray the cut
            free &= _head(occlusion, HEAD_MARGIN * size)[box] | (from_kept[box] > REACH * size)
        ours = free & (distance < from_kept[box])
        hole.unknown[:] = (from_kept <= MIN_RIM) | chosen
    if occlusion.doubted is not None:
        wanted |= occlusion.doubted[box] & ours & (distance <= REACH * size)
    wanted &= free
    if occlusion.shadow is not None:
        hole.shaded[box] = occlusion.shadow[box] & ours & ~wanted & (distance <= REACH * size)
    hole.wanted[box] = wanted | hole.shaded[box]
    hole.unknown[box] |= hole.wanted[box]
    return hole


def _rim(occlusion: Occlusion, chosen: NDArray, box: regions.Box, distance: NDArray) -> NDArray:
    """In `box`, the chosen occluders grown by the rims of their kinds."""
    parts = {kind: mask[box] & chosen[box] for kind, mask in occlusion.kinds.items()}
    widths = {kind: RIMS.get(kind, RIM) for kind, part in parts.items() if part.any()}
    narrowest, size = min(widths.values(), default=RIM), occlusion.face.size
    grown = distance <= max(narrowest * size, MIN_RIM)
    for kind, width in widths.items():
        if width > narrowest:
            grown |= regions.distance_to(parts[kind]) <= width * size
    return grown


def _in_view(occlusion: Occlusion, chosen: NDArray) -> NDArray:
    """The eyes and lips that are not being replaced. No rim or shadow may cover them."""
    spared = np.zeros(chosen.shape, bool)
    for name, (box, feature) in occlusion.features.items():
        if name in SPARED and (chosen[box] & feature).sum() <= MAX_SPARED_HIDDEN * feature.sum():
            spared[box] |= feature
    return spared


def _past_the_head(occlusion: Occlusion, chosen: NDArray) -> NDArray:
    """The parts of an arm or scarf outside the head's outline. A fill could only smear them."""
    outside, size = occlusion.under(RUNNING_ON) & chosen, occlusion.face.size
    if not (outside.any() and len(occlusion.landmarks)):
        return np.zeros_like(outside)
    head, near = (_head(occlusion, margin * size) for margin in (HEAD_MARGIN, RUN_ON))
    outside &= ~head
    if np.count_nonzero(far := outside & ~near) < MIN_RUN_ON_AREA * size**2:
        return np.zeros_like(outside)
    count, parts = cv2.connectedComponents(outside.view(np.uint8))
    return (np.bincount(parts[far], minlength=count) >= MIN_RUN_ON_AREA * size**2)[parts]


def _head(occlusion: Occlusion, margin: float) -> NDArray:
    """The landmarks' hull, grown by `margin` pixels."""
    around = margin * np.exp(2j * np.pi * np.arange(16) / 16).view(float).reshape(-1, 1, 2)
    return regions.hull_mask((occlusion.landmarks + around).reshape(-1, 2), occlusion.hidden.shape)
