"""From log-odds in the network's small crop to masks with the picture's own edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate.pose import CROP_FACE
from facemend.mrf import ising

CloseUp = tuple[NDArray, NDArray]  # the log-odds of another crop, and the map from it to the first

MAX_FACE = 400.0  # a larger face is cut at half size: its occluder's edge is blurred anyway
ODDS_LIMIT = 8.0
SETTLED = 5.0  # log-odds that the picture never overrules, which spares the cut most pixels
# In log-odds, chosen on held-out faces: the weights of a pixel's colour and of a cut through flat
# colour. A squared colour difference under FLAT is noise and texture.
COLOUR_WEIGHT, EDGE_WEIGHT, FLAT = 1.3, 30.0, 50.0
NOISE_SHARE = 0.25  # of the median difference: in a grainy picture FLAT rises to this
# Brightness and two hues. Creases and shadows change the first, and a hand's edge the others too.
_TO_CONTRAST = np.array([[1.7], [7], [7]]) * [
    [0.299, 0.587, 0.114],
    [0.5, -0.419, -0.081],
    [-0.169, -0.331, 0.5],
]


@dataclass(frozen=True, eq=False)
class Scene:
    """`box` of a picture as `rgb`, which is smaller only if the face is very large."""

    rgb: NDArray
    box: Box
    from_crop: NDArray

    @classmethod
    def around(cls, rgb: NDArray, region: NDArray, to_crop: NDArray) -> "Scene | None":
        """The part of the picture under `region` of the crop, if there is one."""
        to_picture = affine.invert(to_crop)
        outline = regions.outline_of(region)
        box = regions.box_around(affine.apply(to_picture, outline), 1, rgb.shape)
        face = affine.scale_of(to_picture) * CROP_FACE
        small, to_small = affine.shrink(rgb[box], 0.6 * MAX_FACE / face)
        to_small = affine.compose(to_small, affine.resizing(1, 1, *regions.corner(box)))
        return (
            cls(small, box, affine.compose(to_small, to_picture))
            if min(small.shape[:2]) > 1
            else None
        )

    def hidden(self, odds: NDArray) -> NDArray:
        """The pixels of `rgb` that are hidden, given each one's log-odds of that."""
        evidence = odds + COLOUR_WEIGHT * _colour_odds(self._bins, odds > 0, odds <= 0)
        evidence[odds > SETTLED], evidence[odds < -SETTLED] = np.inf, -np.inf
        return ising.cut(-evidence, *self._edges)

    def enlarged(self, odds: NDArray, close_ups: Sequence[CloseUp] = ()) -> NDArray:
        """The crop's log-odds for each pixel of `rgb`, averaged with those of the close-ups."""
        odds, size = odds.clip(-ODDS_LIMIT, ODDS_LIMIT), self.rgb.shape[1::-1]
        total = first = cv2.warpAffine(odds, self.from_crop, size, borderValue=-ODDS_LIMIT)
        for closer, to_crop in close_ups:
            closer, matrix = (
                closer.clip(-ODDS_LIMIT, ODDS_LIMIT),
                affine.compose(self.from_crop, to_crop),
            )
            border = cv2.BORDER_TRANSPARENT
            total = total + cv2.warpAffine(closer, matrix, size, first.copy(), borderMode=border)
        return total / (1 + len(close_ups))

    def part(self, whole: NDArray, odds: NDArray) -> NDArray:
        """The pixels of `whole` that are of one kind, given the crop's log-odds of that kind."""
        odds, (right, down) = self.enlarged(odds), self._edges
        ours = odds > 0
        evidence = odds + COLOUR_WEIGHT * _colour_odds(self._bins, whole & ours, whole & ~ours)
        right, down = right * (whole[:, 1:] & whole[:, :-1]), down * (whole[1:] & whole[:-1])
        return ising.cut(np.where(whole, -evidence, 1), right, down)

    def in_box(self, mask: NDArray, box: Box) -> NDArray:
        """A mask of `rgb` as one of `box` of the picture."""
        if mask.shape != (shape := regions.shape_of(self.box)):
            mask = cv2.resize(regions.levels(mask), shape[::-1]) > 127
        return regions.moved(mask, self.box, box)

    @cached_property
    def _bins(self) -> NDArray:
        bins = (self.rgb >> 4).astype(np.uint16)
        return bins[..., 0] << 8 | bins[..., 1] << 4 | bins[..., 2]

    @cached_property
    def _edges(self) -> list[NDArray]:
        """The cost of a cut to the right of each pixel, and below it."""
        image = cv2.transform(self.rgb.astype(np.float32), _TO_CONTRAST)
        pairs = (image[:, 1:], image[:, :-1]), (image[1:], image[:-1])
        distances = [_squared_distance(a, b) for a, b in pairs]
        flat = max(FLAT, NOISE_SHARE * float(np.median(distances[0][::8, ::8])))
        return [EDGE_WEIGHT * flat / (flat + distance) for distance in distances]


def _squared_distance(first: NDArray, second: NDArray) -> NDArray:
    difference = cv2.subtract(first, second)
    return cv2.transform(difference * difference, np.ones((1, 3)))


def _colour_odds(bins: NDArray, ours: NDArray, theirs: NDArray) -> NDArray:
    """The log-odds that each pixel is one of `ours`, by how often each side has its colour."""
    with_us, with_them = (
        cv2.calcHist([bins], [0], side.view(np.uint8), [4096], [0, 4096]) for side in (ours, theirs)
    )
    return np.log((with_us + 2) / (with_them + 2)).clip(-4, 4).take(bins)
