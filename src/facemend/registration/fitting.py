"""Moving the mesh of one view until its pixels lie on those of another.

This is Lucas and Kanade's method, from coarse to fine, with the modes of `motion` as its unknowns.
Hidden pixels have no say, so under an occluder the mesh moves as the rest of the face suggests.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.registration.pyramid import Level
from facemend.registration.view import View

# Neighbouring pixels and landmarks err together, so this many count as one.
PIXELS_AS_ONE, LANDMARKS_AS_ONE = 4.0, 16.0
NOISE = 0.015  # of the log intensity: no two pictures agree more closely
# A patch this wide is doubted as a whole. One that disagrees is a blink, a shadow or background.
PATCH = 7


def fitted(target: View, source: View, modes: NDArray, zooms: Sequence[int]) -> NDArray:
    """Where the landmarks of `source` lie in the crop of `target`, after a step at each zoom.

    `modes` are in the pixels of the crop.
    """
    mesh, flat = source.frame.mesh, modes.reshape(-1, modes.shape[2])
    moves = (mesh.extension @ modes.reshape(len(modes), -1)).reshape(-1, flat.shape[1])
    weighted = flat.T * np.repeat(shared_precision(target.precision, source.precision), 2)
    prior = np.eye(flat.shape[1]) + weighted @ flat / LANDMARKS_AS_ONE
    pull = weighted @ (target.landmarks - source.landmarks).ravel() / LANDMARKS_AS_ONE
    amounts = np.linalg.solve(prior, pull)
    for zoom in zooms:
        theirs = source.pyramid[zoom]
        moved = pulled(target.pyramid[zoom], theirs, zoom * (modes @ amounts))
        both, residual = theirs.detail + moved, cv2.patchNaNs(theirs.detail - moved)
        doubt = _doubt(residual, ~np.isnan(moved))
        pushes, push = np.zeros_like(moves), np.zeros(len(moves))
        _normal_equations(theirs.places, mesh.triangles, both, residual, doubt, moves, pushes, push)
        # A level has zoom squared times the pixels, of which about 1 in zoom tells something new.
        normal = moves.T @ pushes * (zoom / PIXELS_AS_ONE)
        step = moves.T @ push / PIXELS_AS_ONE
        amounts = np.linalg.solve(prior + normal, pull + normal @ amounts + step)
    return source.landmarks + modes @ amounts


def pulled(target: Level, source: Level, moves: NDArray) -> NDArray:
    """The detail of `target` on the head of `source`, whose landmarks make `moves`. Else NaN."""
    vertices = source.mesh.extension @ (source.landmarks + moves)
    moved = np.full_like(source.detail, np.nan)
    _sample(source.places, vertices[source.mesh.triangles], target.detail, moved)
    return moved


def shared_precision(first: NDArray, second: NDArray) -> NDArray:
    """The inverse variance of each landmark's move from one view to the other."""
    return first * second / (first + second + 1e-9)


def _doubt(residual: NDArray, shared: NDArray) -> NDArray:
    """Each pixel's variance: that of its patch, that of the whole face, and the noise."""
    usual = cv2.norm(residual, cv2.NORM_L1) / max(int(np.count_nonzero(shared)), 1)
    squares, share = (cv2.blur(v, (PATCH, PATCH)) for v in (residual**2, shared.astype("f4")))
    return squares / (share + np.float32(1e-6)) + np.float32(usual**2 + NOISE**2)


@kernel
def _sample(places: NDArray, corners: NDArray, image: NDArray, out: NDArray) -> None:
    height, width = image.shape
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            code, v = places[row, column, 0], places[row, column, 1]
            if np.isnan(code):
                continue
            t = int(code + 0.5) // 2
            u = code - 2 * t
            x = (1 - u - v) * corners[t, 0, 0] + u * corners[t, 1, 0] + v * corners[t, 2, 0]
            y = (1 - u - v) * corners[t, 0, 1] + u * corners[t, 1, 1] + v * corners[t, 2, 1]
            if 0 <= x < width - 1 and 0 <= y < height - 1:
                i, j = int(y), int(x)
                top = image[i, j] + (x - j) * (image[i, j + 1] - image[i, j])
                bottom = image[i + 1, j] + (x - j) * (image[i + 1, j + 1] - image[i + 1, j])
                out[row, column] = top + (y - i) * (bottom - top)


@kernel
def _normal_equations(
    places: NDArray,
    triangles: NDArray,
    both: NDArray,
    residual: NDArray,
    doubt: NDArray,
    moves: NDArray,
    pushes: NDArray,
    push: NDArray,
) -> None:
    """With J the slope of the pixels by the vertices: J'J `moves` in `pushes`, and J'r in `push`.

    `both` is the sum of the two pictures, whose mean slope converges faster than either's.
    """
    sums, slopes = np.zeros((len(triangles), 6, 8), np.float32), np.zeros(8, np.float32)
    for y in range(1, both.shape[0] - 1):
        for x in range(1, both.shape[1] - 1):
            across, down = both[y, x + 1] - both[y, x - 1], both[y + 1, x] - both[y - 1, x]
            if np.isnan(both[y, x] + across + down):
                continue
            t = int(places[y, x, 0] + 0.5) // 2
            u, v = places[y, x, 0] - np.float32(2 * t), places[y, x, 1]
            for corner, share in enumerate((np.float32(1) - u - v, u, v)):
                slopes[2 * corner] = share * across / 4
                slopes[2 * corner + 1] = share * down / 4
            slopes[6] = residual[y, x]
            weight = np.float32(1) / doubt[y, x]
            for a in range(6):
                weighted = weight * slopes[a]
                for b in range(8):
                    sums[t, a, b] += weighted * slopes[b]
    for t in range(len(triangles)):
        for a in range(6):
            row = 2 * triangles[t, a // 2] + a % 2
            push[row] += sums[t, a, 6]
            for b in range(6):
                column, amount = 2 * triangles[t, b // 2] + b % 2, sums[t, a, b]
                for mode in range(moves.shape[1]):
                    pushes[row, mode] += amount * moves[column, mode]
