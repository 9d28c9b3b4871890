"""One face in one frame, with the small upright crop in which frames are compared."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.occlusion import Occlusion
from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate.pose import BLANK

SIDE, FACE = 80, 44.0  # the crop's side and the face's size in it: it holds all that a fill reaches
SMOOTHING = 0.8  # of the crop, against aliasing and noise
BLACK = 16.0  # added before taking logarithms, or the noise in shadows would outweigh the face
HEAD_SCALE = 1.1  # of the outline: the hairline and the jaw's edge move with the face
KEPT_FACE = 640.0  # a remembered face is halved until it is smaller than this


@dataclass(frozen=True, eq=False)
class View:
    """`rgb` is the face's surroundings. All the other arrays are in the pixels of the crop."""

    number: int  # of the frame
    rgb: NDArray
    to_crop: NDArray  # from `rgb`
    colours: NDArray  # the logarithm of RGB
    clear: NDArray  # inside the frame, and not hidden
    landmarks: NDArray
    precision: NDArray  # each landmark's inverse variance; 0 if it is hidden

    @classmethod
    def of(cls, number: int, rgb: NDArray, occlusion: Occlusion, hidden: NDArray) -> "View":
        face, box = occlusion.face, occlusion.box
        assert face.pose
        from_frame = face.pose.to_crop(SIDE, FACE)
        to_crop = affine.compose(from_frame, shift(box))
        crop = affine.resample(rgb[box], to_crop, (SIDE, SIDE), BLANK).astype(np.float32)
        colours = cv2.log(cv2.GaussianBlur(crop, (3, 3), SMOOTHING) + np.float32(BLACK))
        hidden = mask_in_crop(hidden, to_crop, outside=True)
        hidden[[0, -1]] = hidden[:, [0, -1]] = True  # so that nothing is claimed beyond the crop
        clear = ~grown(hidden, 1)
        landmarks = affine.apply(from_frame, face.landmarks)
        spread = np.maximum(face.spread * affine.scale_of(to_crop), 0.1)
        x, y = landmarks.round().clip(0, SIDE - 1).astype(int).T
        return cls(number, rgb[box], to_crop, colours, clear, landmarks, clear[y, x] / spread**2)

    @cached_property
    def grey(self) -> NDArray:
        return cv2.transform(self.colours, np.full((1, 3), 1 / 3, np.float32))

    @cached_property
    def head(self) -> NDArray:
        middle = self.landmarks.mean(0)
        return regions.hull_mask(middle + HEAD_SCALE * (self.landmarks - middle), (SIDE, SIDE))

    @property
    def whole(self) -> Box:
        return slice(0, self.rgb.shape[0]), slice(0, self.rgb.shape[1])

    def showing(self, box: Box, colours: NDArray) -> "View":
        """This view with `colours` in `box` of its `rgb`. Its crop stays as it was seen."""
        rgb = self.rgb.copy()
        rgb[box] = np.rint(colours.clip(0, 255))
        return replace(self, rgb=rgb)

    def without(self, hidden: NDArray) -> "View":
        """This view with more of its crop `hidden`."""
        return replace(self, clear=self.clear & ~grown(hidden, 1))

    def add_to(self, occlusion: Occlusion, kind: str | None, hidden: NDArray) -> Occlusion:
        """`occlusion`, with `hidden` of the crop as more of `kind`, or of what has no name."""
        large = (self.spread_over(regions.levels(hidden), self.whole) > 64) & ~occlusion.hidden
        if kind is None:
            return replace(occlusion, unnamed=large | occlusion.hidden)
        return replace(
            occlusion, kinds={**occlusion.kinds, kind: large | occlusion.kinds.get(kind, False)}
        )

    def kept(self) -> "View":
        """This view with pixels of its own, so that the frame can go."""
        scale = affine.scale_of(self.to_crop) * KEPT_FACE / FACE
        small, to_small = affine.shrink(self.rgb, 0.6 * scale)
        to_crop = affine.compose(self.to_crop, affine.invert(to_small))
        return replace(self, rgb=small.copy(), to_crop=to_crop)

    def spread_over(self, values: NDArray, box: Box) -> NDArray:
        """`values` of the crop, enlarged to `box` of `rgb`. Its edge goes on beyond it."""
        matrix, size = affine.compose(self.to_crop, shift(box)), regions.shape_of(box)[::-1]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, matrix, size, None, flags, cv2.BORDER_REPLICATE)


def by_kind(occlusion: Occlusion) -> list[tuple[str | None, NDArray]]:
    """Each kind's mask. The kind is None for a detector that names none."""
    return [*occlusion.kinds.items()] if occlusion.unnamed is None else [(None, occlusion.unnamed)]


def shift(box: Box) -> NDArray:
    """The map from `box` to the picture that it is in."""
    return np.c_[np.eye(2), regions.corner(box)]


def mask_in_crop(
    mask: NDArray, to_crop: NDArray, *, share: float = 0, outside: bool = False
) -> NDArray:
    """True where more than `share` of a pixel is True in `mask`."""
    return affine.resample(regions.levels(mask), to_crop, (SIDE, SIDE), 255 * outside) > 255 * share


def pieces_touching(mask: NDArray, seeds: NDArray) -> NDArray:
    """The connected pieces of `mask` that have a pixel in `seeds`."""
    count, pieces = cv2.connectedComponents(mask.view(np.uint8))
    return mask & (np.bincount(pieces[seeds], minlength=count) > 0).take(pieces.astype(np.intp))


def grown(mask: NDArray, radius: int) -> NDArray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    return cv2.dilate(mask.view(np.uint8), disc).view(bool)
