"""From the occluders that are removed to what is filled: their rims and shadows, up to the head."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.head import head_mask, past_the_head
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
MAX_GAP = 0.002  # in face sizes squared: a smaller island in a hole would be left as a speck
SPARED = "left_eye", "right_eye", "mouth"
MAX_SPARED_HIDDEN = 0.25  # of one of those: more, and it is drawn anew


@dataclass(frozen=True, eq=False)
class Hole:
    """Masks of an occlusion's box.

    `wanted` is exactly what will change. `unknown` holds it, and is all that the fill must not
    see. `shaded` is the part of `wanted` that is only in an occluder's shadow. `staying` is the
    occluders that will still be seen, if there are any.
    """

    wanted: NDArray
    unknown: NDArray
    shaded: NDArray
    staying: NDArray | None = None

    @classmethod
    def empty(cls, shape: tuple) -> "Hole":
        return cls(*np.zeros((3, *shape), bool))

    def within(self, region: NDArray) -> "Hole":
        """This hole, changing nothing outside `region`."""
        return Hole(self.wanted & region, self.unknown, self.shaded & region, self.staying)


def hole_of(occlusion: Occlusion, chosen: NDArray) -> Hole:
    """The `chosen` occluders with their rims and shadows. What is left is still unknown."""
    hole, size = Hole.empty(chosen.shape), occlusion.face.size
    beyond = past_the_head(occlusion, chosen)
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
            head = head_mask(occlusion.landmarks - regions.corner(box), size, free.shape)
            free &= head | (from_kept[box] > REACH * size) | (distance < from_kept[box] / 3)
        ours = free & (distance < from_kept[box])
        hole = replace(hole, unknown=(from_kept <= MIN_RIM) | chosen, staying=kept)
    if occlusion.doubted is not None:
        wanted |= occlusion.doubted[box] & ours & (distance <= REACH * size)
    _fill_gaps(wanted, MAX_GAP * size**2)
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


def _fill_gaps(mask: NDArray, max_area: float) -> None:
    edges, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    for edge in edges:
        if cv2.contourArea(edge) < max_area:
            cv2.fillPoly(mask.view(np.uint8), [edge], 1)


def _in_view(occlusion: Occlusion, chosen: NDArray) -> NDArray:
    """The eyes and lips that are not being replaced. No rim or shadow may cover them."""
    spared = np.zeros(chosen.shape, bool)
    for name, (box, feature) in occlusion.features.items():
        if name in SPARED and (chosen[box] & feature).sum() <= MAX_SPARED_HIDDEN * feature.sum():
            spared[box] |= feature
    return spared
