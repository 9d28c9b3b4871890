"""A fill, from the model's frame into the picture: no seam, no leftover rim, and the same grain."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.geometry.membrane import inpaint
from facemend.geometry.regions import Box
from facemend.geometry.warp import NoWarp, Warp, sample
from facemend.methods.grain import add_grain

# A rim pixel further than this from the fill, in grey levels, is an edge or a leftover of the
# occluder, and must not bleed inward.
MAX_SEAM = 20.0
LEFTOVER = 30.0  # a doubted pixel this far from the reconstruction is filled too
# All but the grain is as smooth as the frame, so a large face is blended at a fraction of its
# size: with about this many pixels to a frame pixel, or more.
OVERSAMPLING = 1.4


@dataclass(frozen=True, eq=False)
class Hole:
    """What must be filled, and the larger region whose pixels are not believed.

    If `doubted`, the rest of that region is kept unless it disagrees with the reconstruction.
    """

    wanted: NDArray
    unknown: NDArray
    doubted: bool


@dataclass(frozen=True, eq=False)
class Mended:
    """The fill of one face: `rgb` (0 to 255) and `error` (0 to 1) hold where `filled` is True."""

    box: Box
    filled: NDArray
    rgb: NDArray
    error: NDArray


def blend(
    rgb: NDArray, hole: Hole, frame: NDArray, warp: Warp | NoWarp, landmarks: NDArray | None
) -> Mended:
    """Warp `frame` (RGB and error) back; with `landmarks`, match it to the rim and the skin."""
    box = regions.box_of(hole.unknown if hole.doubted else hole.wanted, margin=2 + warp.zoom)
    small, to_small = affine.shrink(rgb[box], OVERSAMPLING / warp.zoom)
    step, size = round(1 / to_small[0, 0]), rgb[box].shape[1::-1]

    def enlarged(values: NDArray) -> NDArray:
        if step == 1:
            return values
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, to_small, size, None, flags, cv2.BORDER_REPLICATE)

    where, covered = warp.from_frame(box, step)
    frame = sample(frame, where)
    colours, filled = cv2.cvtColor(frame, cv2.COLOR_RGBA2RGB), hole.wanted[box]
    if landmarks is not None:
        seam = cv2.subtract(small, colours, dtype=cv2.CV_32F)
        if hole.doubted:
            leftovers = enlarged(_leftovers(seam, colours, warp.zoom / step)) > 127
            filled = filled | (hole.unknown[box] & leftovers)
        inside = affine.shrink(regions.levels(filled), 1 / step)[0] > 0
        colours += inpaint(seam.clip(-MAX_SEAM, MAX_SEAM, out=seam), inside | ~covered)
    colours = enlarged(colours)
    if landmarks is not None:
        add_grain(colours, box, rgb, hole.unknown, landmarks, warp.zoom)
    filled = filled & (enlarged(regions.levels(covered)) == 255)
    return Mended(box, filled, colours, enlarged(cv2.extractChannel(frame, 3)))


def _leftovers(residual: NDArray, colours: NDArray, zoom: float) -> NDArray:
    """255 where the picture is unlike the reconstruction: a missed rim, strap or shadow."""
    limit = np.full(3, LEFTOVER * (cv2.mean(colours)[1] + 30) / 160)  # less on a dark face
    unlike = cv2.bitwise_not(cv2.inRange(residual, -limit, limit))
    return cv2.dilate(unlike, np.ones((2 * round(zoom) + 1,) * 2, np.uint8))
