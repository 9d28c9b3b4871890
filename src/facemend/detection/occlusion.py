"""What a detector found on one face."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facemend.geometry import regions
from facemend.geometry.regions import Box
from facemend.locate.face import LocatedFace

REACH = 0.55  # how far from a face's box its mesh can lie, in face sizes


@dataclass(frozen=True, eq=False)
class Occlusion:
    """Each mask covers `box`, the part of the picture that can matter to `face`.

    `kinds` has a mask for each kind that was found. A detector that does not tell kinds apart
    gives `unnamed` instead. `doubted` is what it cannot rule out: a wire bridge, an arm, a strap.
    """

    face: LocatedFace
    box: Box
    kinds: Mapping[str, NDArray] = field(default_factory=dict)
    unnamed: NDArray | None = None
    doubted: NDArray | None = None

    @property
    def landmarks(self) -> NDArray:
        """The face's, in `box`."""
        return self.face.landmarks - regions.corner(self.box)

    @cached_property
    def hidden(self) -> NDArray:
        """All that was found, whatever its kind."""
        hidden = np.zeros(regions.shape_of(self.box), bool)
        for mask in (*self.kinds.values(), self.unnamed):
            if mask is not None:
                hidden |= mask
        return hidden


def surround(face: LocatedFace, shape: tuple) -> Box:
    """The `box` of an occlusion of `face`, in a picture of `shape`."""
    x, y, width, height = face.box
    corners = np.array([[x, y], [x + width, y + height]])
    return regions.box_around(corners, REACH * max(width, height), shape)
