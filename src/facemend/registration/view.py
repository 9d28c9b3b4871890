"""One picture of a face, with the small upright crop in which pictures are compared."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.frame.mesh import MeshFrame
from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate.pose import BLANK
from facemend.registration.pyramid import FINEST, HEAD_SCALE, Pyramid

SIDE, FACE = 80, 44.0  # the crop's side and the face's size in it: it holds all that a fill reaches
WINDOW = np.s_[8:68, 10:70]  # of the crop: the head
SMOOTHING = 0.8  # of the crop, against aliasing and noise
BLACK = 12.0  # added before taking logarithms, or the noise in shadows would outweigh the face
MIN_SPREAD = 0.1  # in the crop: no landmark is surer

_TO_WINDOW = affine.resizing(FINEST, FINEST, *regions.corner(WINDOW))
_WINDOW_SIZE = (FINEST * regions.shape_of(WINDOW)[0],) * 2


@dataclass(frozen=True, eq=False)
class View:
    """`rgb` is the face's surroundings. All the other arrays are in the pixels of the crop."""

    frame: MeshFrame
    rgb: NDArray
    to_crop: NDArray  # from `rgb`
    colours: NDArray  # the logarithm of RGB
    clear: NDArray  # inside the picture, and not hidden
    landmarks: NDArray
    precision: NDArray  # each landmark's inverse variance; 0 if it is hidden
    pyramid: Pyramid
    number: int = 0  # of the frame, in a video

    @classmethod
    def of(
        cls, frame: MeshFrame, rgb: NDArray, hidden: NDArray, landmarks: NDArray, spread: NDArray
    ) -> "View":
        """All four arrays are in the pixels of `rgb`."""
        to_crop = affine.compose(_mean_shape_to_crop(frame), frame.align(landmarks))
        crop = affine.resample(rgb, to_crop, (SIDE, SIDE), BLANK).astype(np.float32)
        colours = cv2.log(cv2.GaussianBlur(crop, (3, 3), SMOOTHING) + np.float32(BLACK))
        covered = mask_in_crop(hidden, to_crop, outside=True)
        covered[[0, -1]] = covered[:, [0, -1]] = True  # so that nothing is claimed beyond the crop
        clear, points = ~grown(covered, 1), affine.apply(to_crop, landmarks)
        x, y = points.round().clip(0, SIDE - 1).astype(int).T
        precision = clear[y, x] / np.maximum(spread * affine.scale_of(to_crop), MIN_SPREAD) ** 2

        to_window = affine.compose(_TO_WINDOW, to_crop)
        grey = cv2.cvtColor(
            affine.resample(rgb, to_window, _WINDOW_SIZE, BLANK), cv2.COLOR_RGB2GRAY
        )
        pyramid = Pyramid(
            cv2.log(grey + np.float32(BLACK)),
            affine.resample(regions.levels(hidden), to_window, _WINDOW_SIZE, 255) > 0,
            frame.mesh,
            affine.apply(_TO_WINDOW, points),
        )
        return cls(frame, rgb, to_crop, colours, clear, points, precision, pyramid)

    @cached_property
    def grey(self) -> NDArray:
        return cv2.transform(self.colours, np.full((1, 3), 1 / 3, np.float32))

    @cached_property
    def head(self) -> NDArray:
        return regions.hull_mask(self.landmarks, (SIDE, SIDE), HEAD_SCALE)

    @property
    def whole(self) -> Box:
        return slice(0, self.rgb.shape[0]), slice(0, self.rgb.shape[1])

    def showing(self, box: Box, colours: NDArray) -> "View":
        """This view with `colours` in `box` of its `rgb`. Its crop stays as it was seen."""
        rgb = self.rgb.copy()
        rgb[box] = cv2.addWeighted(colours, 1, colours, 0, 0, dtype=cv2.CV_8U)  # rounds and clips
        return replace(self, rgb=rgb)

    def without(self, hidden: NDArray) -> "View":
        """This view with more of its crop `hidden`."""
        if not hidden.any():
            return self
        fine = self.pyramid.hidden | regions.resize_mask(hidden[WINDOW], _WINDOW_SIZE)
        pyramid = replace(self.pyramid, hidden=fine)
        return replace(self, clear=self.clear & ~grown(hidden, 1), pyramid=pyramid)

    def shrunk(self, size: float) -> "View":
        """This view with pixels of its own, halved for as long as the face stays about `size`."""
        small, to_small = affine.shrink(self.rgb, affine.scale_of(self.to_crop) * size / FACE)
        to_crop = affine.compose(self.to_crop, affine.invert(to_small))
        return replace(self, rgb=small.copy(), to_crop=to_crop)

    def spread_over(self, values: NDArray, box: Box) -> NDArray:
        """`values` of the crop, enlarged to `box` of `rgb`. Its edge goes on beyond it."""
        return affine.spread(values, self.to_crop, box)


def _mean_shape_to_crop(frame: MeshFrame) -> NDArray:
    """The face sits a little high: masks and scarves reach further than hats matter."""
    shape = frame.mean_shape
    scale = FACE / frame.size_of(shape)
    middle = (SIDE - 1) / 2 - np.array([0, 0.04 * FACE])
    return np.c_[scale * np.eye(2), middle - scale * (shape.min(0) + shape.max(0)) / 2]


def mask_in_crop(
    mask: NDArray, to_crop: NDArray, *, share: float = 0, outside: bool = False
) -> NDArray:
    """True where more than `share` of a pixel is True in `mask`."""
    return affine.resample(regions.levels(mask), to_crop, (SIDE, SIDE), 255 * outside) > 255 * share


def grown(mask: NDArray, radius: int) -> NDArray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    return cv2.dilate(mask.view(np.uint8), disc).view(bool)
