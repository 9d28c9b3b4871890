"""The piecewise affine warp between a picture and the mean shape's frame."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.geometry import affine
from facemend.geometry.mesh import N_BORDER, Mesh
from facemend.geometry.regions import Box, box_around, levels

_NOWHERE = -1e4
_SLACK = 1e-7  # so that rounding leaves no pixel between two triangles


@kernel
def _rasterise(drawn: NDArray, source: NDArray, triangles: NDArray, out: NDArray) -> None:
    """For each pixel of a triangle of `drawn`, write the matching place in `source`."""
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ax, ay = drawn[a, 0], drawn[a, 1]
        bx, by, cx, cy = drawn[b, 0] - ax, drawn[b, 1] - ay, drawn[c, 0] - ax, drawn[c, 1] - ay
        area = bx * cy - by * cx
        if abs(area) < 1e-9:
            continue
        left, right = int(ax + min(0.0, bx, cx)), int(ax + max(0.0, bx, cx)) + 1
        top, bottom = int(ay + min(0.0, by, cy)), int(ay + max(0.0, by, cy)) + 1
        for y in range(max(top, 0), min(bottom, out.shape[0])):
            # Along the row the barycentric u and v are straight lines, which bound its span.
            u, du = (-ax * cy - (y - ay) * cx) / area, cy / area
            v, dv = ((y - ay) * bx + ax * by) / area, -by / area
            first, last = float(max(left, 0)), float(min(right, out.shape[1]) - 1)
            for level, slope in (u, du), (v, dv), (1 - u - v, -du - dv):
                if slope > 0:
                    first = max(first, (-_SLACK - level) / slope)
                elif slope < 0:
                    last = min(last, (-_SLACK - level) / slope)
                elif level < -_SLACK:
                    last = -1.0
            if first > last:
                continue
            for axis in range(2):
                to_b, to_c = source[b, axis] - source[a, axis], source[c, axis] - source[a, axis]
                start, step = source[a, axis] + u * to_b + v * to_c, du * to_b + dv * to_c
                for x in range(int(np.ceil(first)), int(last) + 1):
                    out[np.uint64(y), np.uint64(x), axis] = start + step * x


def pixel_map(
    drawn: NDArray, source: NDArray, triangles: NDArray, shape: tuple, outside: float = _NOWHERE
) -> NDArray:
    """A map for `cv2.remap` that shows the mesh at `source` as the mesh at `drawn`."""
    out = np.full((*shape, 2), outside, np.float32)
    _rasterise(np.ascontiguousarray(drawn), np.ascontiguousarray(source), triangles, out)
    return out


@dataclass(frozen=True, eq=False)
class Warp:
    """Between a picture, where the mesh lies at `vertices`, and a square frame of `side` pixels."""

    mesh: Mesh
    vertices: NDArray
    side: int

    @classmethod
    def onto(cls, mesh: Mesh, landmarks: NDArray, side: int) -> "Warp":
        return cls(mesh, mesh.extension @ landmarks, side)

    @cached_property
    def zoom(self) -> float:
        """Picture pixels to a frame pixel."""
        return affine.scale_of(affine.fit_similarity(self.mesh.in_frame(self.side), self.vertices))

    def box(self, shape: tuple) -> Box:
        """The part of a picture of `shape` that the mesh covers."""
        return box_around(self.vertices, 2, shape)

    def to_frame(self, image: NDArray, hidden: NDArray | None = None) -> tuple[NDArray, NDArray]:
        """`image` (uint8) in the frame, and which of its pixels are unknown.

        Those are the pixels beyond the picture, and all that a `hidden` pixel has any part in.
        """
        rows, columns = box = self.box(image.shape)
        hidden = np.zeros(image[box].shape[:2], bool) if hidden is None else hidden[box]
        scale = 1 / self.zoom
        small, to_small = affine.shrink(image[box], scale)
        hidden, _ = affine.shrink(levels(hidden), scale)
        source = affine.apply(to_small, self.vertices - (columns.start, rows.start))
        where = pixel_map(
            self.mesh.in_frame(self.side), source, self.mesh.triangles, (self.side,) * 2
        )
        texture = cv2.remap(small, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return texture, cv2.remap(hidden, where, None, cv2.INTER_LINEAR, borderValue=255) > 1

    def places(self) -> NDArray:
        """Each frame pixel's place in the picture."""
        shape = (self.side,) * 2
        return pixel_map(self.mesh.in_frame(self.side), self.vertices, self.mesh.triangles, shape)

    def from_frame(self, box: Box, step: int = 1) -> tuple[NDArray, NDArray]:
        """Each pixel's place in the frame, and whether it has one, for `box` shrunk by `step`."""
        rows, columns = box
        where = pixel_map(
            affine.apply(
                affine.resizing(1 / step, 1 / step, columns.start, rows.start), self.vertices
            ),
            self.mesh.in_frame(self.side),
            self.mesh.triangles,
            ((rows.stop - rows.start) // step, (columns.stop - columns.start) // step),
        )
        return where, where[..., 0] > _NOWHERE

    def from_picture(self, other: "Warp", shape: tuple, softness: float = 0) -> NDArray:
        """A map for `sample` that shows the picture of `other` as this one, which has `shape`.

        `softness`, in pixels, rounds off the kinks at the triangles' edges.
        """
        step = max(round(self.zoom), 1)
        coarse = shape[0] // step + 3, shape[1] // step + 3  # with a border, to interpolate within
        drawn = affine.apply(affine.resizing(1 / step, 1 / step, -step, -step), self.vertices)
        # Beyond the mesh the map is affine, so only what bends is drawn and smoothed.
        straight = affine.fit_affine(drawn[-N_BORDER:], other.vertices[-N_BORDER:])
        bends = other.vertices - affine.apply(straight, drawn)
        where = pixel_map(drawn, bends, self.mesh.triangles, coarse, outside=0)
        if softness:
            where = cv2.GaussianBlur(where, (0, 0), softness / step)
        columns, rows = (np.arange(n, dtype=np.float32)[:, None] for n in coarse[::-1])
        across, down, shift = straight.T.astype(np.float32)
        where += (columns * across + shift).reshape(1, -1, 2) + (rows * down)[:, None]
        return affine.enlarge(where, step, (shape[0] + step, shape[1] + step))[step:, step:]


def sample(frame: NDArray, where: NDArray) -> NDArray:
    """The values of `frame` at the places that `from_frame` gave."""
    return cv2.remap(frame, where, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
