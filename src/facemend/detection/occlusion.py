"""What a detector found on one face."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facemend.geometry import regions
from facemend.geometry.regions import Box
from facemend.locate import scheme
from facemend.locate.face import LocatedFace

REACH = 0.55  # how far from a face's box its mesh can lie, in face sizes


@dataclass(frozen=True, eq=False)
class Occlusion:
    """Each mask covers `box`, the part of the picture that can matter to `face`.

    `kinds` has a mask for each kind that was found. A detector that does not tell kinds apart
    gives `unnamed` instead. `doubted` is what it cannot rule out: a wire bridge, an arm, a strap.
    `shadow` is the skin that the occluders darken.
    """

    face: LocatedFace
    box: Box
    kinds: Mapping[str, NDArray] = field(default_factory=dict)
    unnamed: NDArray | None = None
    doubted: NDArray | None = None
    shadow: NDArray | None = None

    @property
    def landmarks(self) -> NDArray:
        """The face's, in `box`."""
        return self.face.landmarks - regions.corner(self.box)

    @cached_property
    def hidden(self) -> NDArray:
        """All that was found, whatever its kind."""
        return self.under(self.kinds) if self.unnamed is None else self.unnamed

    def under(self, kinds: Iterable[str]) -> NDArray:
        """All that was found of `kinds`."""
        hidden = np.zeros(regions.shape_of(self.box), bool)
        for kind in self.kinds.keys() & kinds:
            hidden |= self.kinds[kind]
        return hidden

    @cached_property
    def features(self) -> dict[str, tuple[Box, NDArray]]:
        """Each eye, the nose and the mouth as a part of `box` and a mask of that part.

        There are none if the landmarks are in a scheme that we do not know.
        """
        points, features = self.landmarks, {}
        for name, part in scheme.REGIONS.items() if len(points) in (68, scheme.N_POINTS) else ():
            box = regions.box_around(points[part], 1, regions.shape_of(self.box))
            outline = points[part] - regions.corner(box)
            features[name] = box, regions.hull_mask(outline, regions.shape_of(box))
        return features


def surround(face: LocatedFace, shape: tuple) -> Box:
    """The `box` of an occlusion of `face`, in a picture of `shape`."""
    x, y, width, height = face.box
    corners = np.array([[x, y], [x + width, y + height]])
    return regions.box_around(corners, REACH * max(width, height), shape)
