"""From log-odds in the network's small crop to masks with the picture's own edges."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate.pose import CROP_FACE
from facemend.mrf import ising

MAX_FACE = 400.0  # a larger face is cut at half size: its occluder's edge is blurred anyway
ODDS_LIMIT = 8.0  # so that the picture can still overrule the network
# In log-odds, chosen on held-out faces: the weights of a pixel's colour and of a cut through flat
# colour. A squared colour difference under FLAT is noise and texture.
COLOUR_WEIGHT, EDGE_WEIGHT, FLAT = 1.3, 6.0, 600.0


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
        outline = cv2.convexHull(cv2.findNonZero(region.view(np.uint8))).reshape(-1, 2)
        box = regions.box_around(affine.apply(to_picture, outline), 1, rgb.shape)
        face = affine.scale_of(to_picture) * CROP_FACE
        small, to_small = affine.shrink(rgb[box], 0.6 * MAX_FACE / face)
        to_small = affine.compose(to_small, affine.resizing(1, 1, *regions.corner(box)))
        return (
            cls(small, box, affine.compose(to_small, to_picture))
            if min(small.shape[:2]) > 1
            else None
        )

    def hidden(self, odds: NDArray, close_up: tuple[NDArray, NDArray] | None = None) -> NDArray:
        """The pixels of `rgb` that are hidden, given the crop's log-odds of that.

        `close_up` is the log-odds of a second crop, and the map from it to the first.
        """
        odds = self._enlarged(odds)
        if close_up:
            closer = close_up[0].clip(-ODDS_LIMIT, ODDS_LIMIT)
            matrix, border = affine.compose(self.from_crop, close_up[1]), cv2.BORDER_TRANSPARENT
            closer = cv2.warpAffine(
                closer, matrix, odds.shape[::-1], odds.copy(), borderMode=border
            )
            odds = (odds + closer) / 2
        evidence = odds + COLOUR_WEIGHT * _colour_odds(self._bins, odds > 0, odds <= 0)
        return ising.cut(-evidence, *self._edges)

    def part(self, whole: NDArray, odds: NDArray) -> NDArray:
        """The pixels of `whole` that are of one kind, given the crop's log-odds of that kind."""
        odds, (right, down) = self._enlarged(odds), self._edges
        ours = odds > 0
        evidence = odds + COLOUR_WEIGHT * _colour_odds(self._bins, whole & ours, whole & ~ours)
        right, down = right * (whole[:, 1:] & whole[:, :-1]), down * (whole[1:] & whole[:-1])
        return ising.cut(np.where(whole, -evidence, 1), right, down)

    def in_box(self, mask: NDArray, box: Box) -> NDArray:
        """A mask of `rgb` as one of `box` of the picture."""
        if mask.shape != (shape := regions.shape_of(self.box)):
            mask = cv2.resize(regions.levels(mask), shape[::-1]) > 127
        return regions.moved(mask, self.box, box)

    def _enlarged(self, odds: NDArray) -> NDArray:
        odds, size = odds.clip(-ODDS_LIMIT, ODDS_LIMIT), self.rgb.shape[1::-1]
        return cv2.warpAffine(odds, self.from_crop, size, borderValue=-ODDS_LIMIT)

    @cached_property
    def _bins(self) -> NDArray:
        bins = (self.rgb >> 4).astype(np.uint16)
        return bins[..., 0] << 8 | bins[..., 1] << 4 | bins[..., 2]

    @cached_property
    def _edges(self) -> list[NDArray]:
        """The cost of a cut to the right of each pixel, and below it."""
        image = self.rgb.astype(np.float32)
        pairs = (image[:, 1:], image[:, :-1]), (image[1:], image[:-1])
        return [EDGE_WEIGHT * FLAT / (FLAT + _squared_distance(a, b)) for a, b in pairs]


def _squared_distance(first: NDArray, second: NDArray) -> NDArray:
    difference = cv2.subtract(first, second)
    return cv2.transform(difference * difference, np.ones((1, 3)))


def _colour_odds(bins: NDArray, ours: NDArray, theirs: NDArray) -> NDArray:
    """The log-odds that each pixel is one of `ours`, by how often each side has its colour."""
    with_us, with_them = (np.bincount(bins[side], minlength=4096) for side in (ours, theirs))
    return np.log((with_us + 2) / (with_them + 2)).clip(-4, 4).astype(np.float32)[bins]
