"""A graft: a fill takes all that is fine from a source, and keeps its own light and tint."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.fill.filler import Fill
from facemend.fill.finish import Finish
from facemend.fill.patches import THUMBNAIL, features_of
from facemend.fill.sources import Source, warped
from facemend.frame import texture
from facemend.frame.mesh import MeshFrame
from facemend.geometry import affine, regions
from facemend.geometry.filters import smooth

BLACK = 16.0  # added to both sides of a ratio of light, so that noise in the dark has no say
FAINT_COLOUR = 4.0  # in grey levels: a source with less colour than this has none to give
MAX_SATURATION = 1.3  # the most by which a source's colour is raised to ours
EVEN_SKIN = 0.65  # how far the skin's colour is evened out
GAINS = 0.55, 1.2  # by which a source's skin may be made smoother or rougher
# In face sizes. Sharp photos measure up to this, by what their edges happen to be.
SHARP = 1 / 200
MIN_BLUR = 0.45  # pixels; less does nothing
MIN_SHARE = 0.04  # a patch's share fades for ever, and is cut off here
FEATHER = 0.01  # in face sizes: how gradually a graft ends where its source is hidden


@dataclass(frozen=True, eq=False)
class Grafts:
    """Grafts onto a fill. `planes` are its brightness and colour, before any graft."""

    frame: MeshFrame
    landmarks: NDArray
    planes: NDArray
    zoom: float
    finish: Finish
    places: NDArray  # in a thumbnail, of every `step`th pixel
    step: int

    @classmethod
    def onto(cls, frame: MeshFrame, landmarks: NDArray, fill: Fill, finish: Finish) -> "Grafts":
        """`fill` is of a face at `landmarks`, whose visible part has that `finish`."""
        step = min(max(round(frame.size_of(landmarks) / THUMBNAIL), 1), *fill.rgb.shape[:2])
        places, _ = frame.warp(landmarks, THUMBNAIL).from_frame(fill.box, step)
        landmarks = landmarks - regions.corner(fill.box)
        return cls(frame, landmarks, texture.to_planes(fill.rgb), fill.zoom, finish, places, step)

    def add_to(self, planes: NDArray, source: Source, shares: NDArray, coloured: bool) -> None:
        """Add to `planes` what `source` changes, by its `shares` of a thumbnail's pixels."""
        shares = ((shares - MIN_SHARE) / (1 - MIN_SHARE)).clip(0)
        features = features_of(self.frame)
        maps = cv2.merge([shares if source.kind.own else shares * features, features])
        maps = cv2.remap(maps, self.places, None, cv2.INTER_LINEAR)
        if not maps[..., 0].any():
            return
        small = regions.box_of(maps[..., 0] > 0, 1)
        rows, columns = (slice(self.step * s.start, self.step * s.stop) for s in small)
        ours, placed = self.planes[rows, columns], self.landmarks - regions.corner((rows, columns))
        maps, size = affine.enlarge(maps[small], self.step, ours.shape), self.frame.size_of(placed)
        pixels, seen = warped(self.frame, source.picture, placed, ours.shape[:2])
        theirs, gain = texture.to_planes(pixels), 1.0
        blur = size * np.sqrt(max(self.finish.blur**2 - max(source.finish.blur, SHARP) ** 2, 0))
        if blur > MIN_BLUR:
            theirs = smooth(theirs, blur)
        if source.kind.own:
            seen &= regions.hull_mask(placed, seen.shape)
            maps[..., 0] *= (2 * smooth(seen.astype(np.float32), FEATHER * size) - 1).clip(0) * seen
            theirs = _completed(theirs, seen, ours)
        if blur <= MIN_BLUR:
            gain = np.clip(self.finish.roughness / source.finish.roughness, *GAINS)
        broad, near = (max(size * cut, 0.7 * self.zoom) for cut in source.kind.cuts)
        corner, maps = (rows.start, columns.start), np.ascontiguousarray(maps)
        mine, other = (_with_lights(values, broad, near) for values in (ours, theirs))
        _swap(planes, corner, mine, other, maps, float(gain), bool(coloured))


def _with_lights(planes: NDArray, broad: float, near: float) -> tuple:
    """`planes`, their broad blur, and their brightness's near one, each contiguous."""
    lights = smooth(planes, broad), smooth(cv2.extractChannel(planes, 0), near)
    return tuple(np.ascontiguousarray(values) for values in (planes, *lights))


def _completed(theirs: NDArray, seen: NDArray, ours: NDArray) -> NDArray:
    """`theirs` with `ours` wherever it is not `seen`, so that nothing there bleeds into it."""
    level, mine = (cv2.mean(planes, seen.view(np.uint8))[0] + 1 for planes in (theirs, ours))
    return cv2.copyTo(theirs, seen.view(np.uint8), np.float32(level / mine) * ours)


@kernel
def _swap(
    planes: NDArray,
    corner: tuple,
    ours: tuple,
    theirs: tuple,
    maps: NDArray,
    gain: float,
    coloured: bool,
) -> None:
    """Our light times their contrast: broad on features, and on skin fine and scaled.

    Their colour is turned and scaled as a complex number to be ours on average. So teeth stay
    white, and a grey photo stays grey.
    """
    (mine, my_broad, my_near), (other, their_broad, their_near) = ours, theirs
    black, one = np.float32(BLACK), np.float32(1)
    out = planes[corner[0] :, corner[1] :]
    for y in range(maps.shape[0]):
        for x in range(maps.shape[1]):
            share, feature, level = maps[y, x, 0], maps[y, x, 1], other[y, x, 0] + black
            if share == 0:
                continue
            own = max(mine[y, x, 0] + black, black)
            on_feature = (my_broad[y, x, 0] + black) * level / (their_broad[y, x, 0] + black)
            contrast = np.float32(gain) * (level / (their_near[y, x] + black) - one)
            on_skin = (my_near[y, x] + black) * (one + contrast)
            new = on_skin + feature * (on_feature - on_skin)
            old = complex(mine[y, x, 1], mine[y, x, 2])
            colour = old * min(new / own, one)  # brightening in a dark pixel's own hue would glow
            # The painter's glints are pale, and would be stains once their brightness has gone.
            even = complex(my_broad[y, x, 1], my_broad[y, x, 2])
            colour += EVEN_SKIN * (one - feature) * (even - colour)
            if coloured:
                usual = complex(their_broad[y, x, 1], their_broad[y, x, 2])
                power = usual.real**2 + usual.imag**2 + 1e-6
                tint = even * usual.conjugate() / power
                tint /= max(np.sqrt(tint.real**2 + tint.imag**2) / MAX_SATURATION, 1)
                trust = feature * power / (power + FAINT_COLOUR**2)
                colour += trust * (tint * complex(other[y, x, 1], other[y, x, 2]) - colour)
            out[y, x, 0] += share * (new - own)
            out[y, x, 1] += share * (colour.real - old.real)
            out[y, x, 2] += share * (colour.imag - old.imag)
