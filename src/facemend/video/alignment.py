"""Laying one view of a face over another, by what both show, and judging if it is one person.

The warp is an affine map, a dome (which turns the head) and a grid of Gaussian bumps. It is fitted
to the landmarks and then to the pixels by Gauss-Newton, as in Lucas and Kanade's method. Hidden
pixels have no say, so the warp runs smoothly under an occluder.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.geometry.membrane import inpaint
from facemend.geometry.regions import Box
from facemend.video.view import BLACK, FACE, SIDE, View, grown

N_STEPS = 4
N_BUMPS = 5  # along each side
# How far each part of the warp is expected to move a pixel of the crop.
SHIFT, STRETCH, TURN, BUMP = 2.0, 2.0, 3.0, 0.3
ONE_FRAME = 0.022  # of that, but for a shift, a roll or a change of size: what one frame brings
# Neighbouring pixels and landmarks err together, so this many count as one.
PIXELS_AS_ONE, LANDMARKS_AS_ONE = 2.0, 16.0
NOISE = 0.03  # of the log intensity: no two frames agree more closely
LIGHT_BLUR = 3.0  # in the crop: what is smoother than this is put down to the light
DETAIL_BLUR = 1.5  # and people differ most in what is finer than this
PATCH_BLUR = 2.0  # over which likeness is judged
MIN_SHARED = 0.15  # of the head: less tells neither where a face is nor whose
MIN_LIKENESS = 0.6  # below it the two views cannot be compared
N_REWEIGHTINGS, LIGHT_NOISE = 3, 0.03  # of the robust fit of the light
MAX_RELIGHT = 0.08  # in logarithms, off an even slope: more is a shadow, or an edge that moved

_MIDDLE = np.array([0, -0.06 * FACE]) + (SIDE - 1) / 2  # of the face, as Pose.to_crop places it
_AXES = (1, 0), (0, 1)
# From the logarithms of RGB to brightness, red against green and yellow against blue.
OPPONENTS = np.array([[0.25, 0.25, 0.25], [1, -1, 0], [0.25, 0.25, -0.5]], np.float32)


@dataclass(frozen=True, eq=False)
class Alignment:
    """`source` laid over `target`. The arrays are in the crop of `target`."""

    target: View
    source: View
    where: NDArray  # each pixel's place in the crop of `source`
    likeness: float  # of what both show: 1 is identical, 0 unrelated or too little to tell

    def pull(self, values: NDArray, interpolation: int = cv2.INTER_LINEAR) -> NDArray:
        """`values` of the source's crop, in the target's. They are 0 beyond it."""
        return _pull(values, self.where, interpolation)

    def shown(self) -> NDArray:
        """Where the source is clear."""
        return _shown(self.source, self.where)

    def difference(self) -> NDArray:
        """How far each pixel is from the source, in logarithms, beyond an even slope of light."""
        change = self._change()
        change -= self._even_light(change, self._shared())
        # A hand is often as bright as the face, and seldom quite its colour.
        return cv2.transform(np.abs(cv2.transform(change, OPPONENTS)), np.ones((1, 3), np.float32))

    def render(self, box: Box) -> NDArray:
        """The source, moved onto `box` of the target's `rgb` and relit. It is float32."""
        in_source = cv2.transform(self.where, affine.invert(self.source.to_crop))
        places = self.target.spread_over(in_source, box)
        moved = cv2.remap(
            self.source.rgb, places, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE
        )
        gain = cv2.exp(self._light())
        return (moved + np.float32(BLACK)) * self.target.spread_over(gain, box) - np.float32(BLACK)

    def _change(self) -> NDArray:
        return self.target.colours - self.pull(self.source.colours)

    def _shared(self) -> NDArray:
        return _shared(self.target, self.source, self.where)

    def _light(self) -> NDArray:
        """How the light has changed, in logarithms. It runs smoothly under what is hidden."""
        change, shared = self._change(), self._shared()
        even = self._even_light(change, shared)
        local = cv2.split((change - even).clip(-MAX_RELIGHT, MAX_RELIGHT))
        return even + inpaint(cv2.merge([*map(_smoother(shared, DETAIL_BLUR), local)]), ~shared)

    def _even_light(self, change: NDArray, shared: NDArray) -> NDArray:
        """The plane that fits most of `change` on the head."""
        index = np.flatnonzero(shared & self.target.head)[::5]
        plane = _grid()[1][:, :3]
        basis, values = plane[index], change.reshape(-1, 3)[index]
        residual = values - values.sum(0) / max(len(index), 1)
        for _ in range(N_REWEIGHTINGS):
            weighted = basis.T / (np.square(residual).mean(1) + LIGHT_NOISE**2)
            slope = np.linalg.solve(weighted @ basis + np.eye(3, dtype="f4"), weighted @ values)
            residual = values - basis @ slope
        return (plane @ slope).reshape(change.shape)


def align(target: View, source: View) -> Alignment:
    prior, pull_of_landmarks = _landmark_terms(target, source)
    if abs(target.number - source.number) == 1:
        prior += _stiffness()
    motion = np.linalg.solve(prior, pull_of_landmarks)
    where = _warp(motion)
    shared = _shared(target, source, where) & target.head
    if shared.sum() < MIN_SHARED * target.head.sum():
        return Alignment(target, source, where, 0.0)
    index = np.flatnonzero(shared)[::2]
    basis, smooth = _grid()[1].take(index, axis=0), _smoother(shared, LIGHT_BLUR)
    for _ in range(N_STEPS):
        # A linear filter would blur the source, and pull lines at the edge of a hole askew.
        moved = _pull(source.grey, where, cv2.INTER_CUBIC)
        change = target.grey - moved
        residual = (change - smooth(change)).take(index)
        both = target.grey + moved
        both -= smooth(both)
        slopes = (cv2.Sobel(both, -1, *order, scale=1 / 16) for order in _AXES)
        jacobian = np.hstack([basis * slope.take(index)[:, None] for slope in slopes])
        weighted = jacobian.T * _confidence(residual)
        normal = weighted @ jacobian
        pull = pull_of_landmarks + normal @ motion + weighted @ residual
        motion = np.linalg.solve(prior + normal, pull)
        where = _warp(motion)
    likeness = _likeness(target.grey, _pull(source.grey, where, cv2.INTER_CUBIC), shared)
    return Alignment(target, source, where, likeness)


def shared_precision(first: NDArray, second: NDArray) -> NDArray:
    """The inverse variance of each landmark's move from one view to the other."""
    return first * second / (first + second + 1e-9)


def _basis(points: NDArray) -> NDArray:
    """How much each of the warp's terms moves each of `points`, for a coefficient of 1."""
    x, y = ((points - _MIDDLE) / (FACE / 2)).T
    dome = np.exp(-1.5 * x**2 - y**2)
    centres = np.linspace(-1, 1, N_BUMPS)
    across, down = (np.exp(-(((v[:, None] - centres) * (N_BUMPS - 1) / 2) ** 2)) for v in (x, y))
    bumps = (across[:, None] * down[..., None]).reshape(len(points), -1)
    return np.c_[np.full_like(x, SHIFT), STRETCH * x, STRETCH * y, TURN * dome, BUMP * bumps]


@cache
def _grid() -> tuple[NDArray, NDArray]:
    points = np.indices((SIDE, SIDE), np.float32)[::-1].reshape(2, -1).T
    return np.ascontiguousarray(points), _basis(points).astype(np.float32)


@cache
def _stiffness() -> NDArray:
    """From one frame to the next a face is all but rigid, and any freedom would show as jitter."""
    n_terms = _grid()[1].shape[1]
    matrix = np.eye(2 * n_terms)
    matrix[[0, n_terms], [0, n_terms]] = 0
    # Across, the terms are 1, x, y and so on; then down. These pairs scale and roll the face.
    for first, second, sign in ((1, n_terms + 2, 1), (2, n_terms + 1, -1)):
        matrix[first, second] = matrix[second, first] = -sign
    return matrix / ONE_FRAME**2


def _warp(motion: NDArray) -> NDArray:
    grid, basis = _grid()
    return (grid + basis @ motion.reshape(2, -1).T.astype(np.float32)).reshape(SIDE, SIDE, 2)


def _landmark_terms(target: View, source: View) -> tuple[NDArray, NDArray]:
    """The normal equations of the landmarks that both show, and of keeping the warp small."""
    basis = _basis(target.landmarks)
    weighted = basis.T * shared_precision(target.precision, source.precision) / LANDMARKS_AS_ONE
    n_terms = basis.shape[1]
    normal = np.eye(2 * n_terms)
    normal[:n_terms, :n_terms] = normal[n_terms:, n_terms:] = np.eye(n_terms) + weighted @ basis
    return normal, (weighted @ (source.landmarks - target.landmarks)).T.ravel()


def _confidence(residual: NDArray) -> NDArray:
    """Each pixel's inverse variance. Those that disagree, as in a blink, count for little."""
    variance = (1.5 * float(np.median(np.abs(residual)))) ** 2 + NOISE**2
    return 1 / (PIXELS_AS_ONE * (variance + residual**2 / 4))


def _likeness(first: NDArray, second: NDArray, shared: NDArray) -> float:
    """The median of the local correlations, which one changed part does not lower."""
    smooth, pool = _smoother(shared, DETAIL_BLUR), _smoother(shared, PATCH_BLUR)
    first, second = first - smooth(first), second - smooth(second)
    unlike, energy = (
        pool(v)[shared][::2] + 1e-9 for v in ((first - second) ** 2, first**2 + second**2)
    )
    weights = np.sqrt(energy)  # flat skin is all noise, and tells nobody apart
    return 1 - float(np.quantile(unlike / energy, 0.5, weights=weights, method="inverted_cdf"))


def _pull(values: NDArray, where: NDArray, interpolation: int = cv2.INTER_LINEAR) -> NDArray:
    return cv2.remap(values, where, None, interpolation)  # type: ignore[call-overload]


def _shown(source: View, where: NDArray) -> NDArray:
    return _pull(regions.levels(source.clear), where) == 255


def _shared(target: View, source: View, where: NDArray) -> NDArray:
    return ~grown(~(target.clear & _shown(source, where)), 1)


def _smoother(mask: NDArray, sigma: float) -> Callable[[NDArray], NDArray]:
    """A Gaussian blur of one plane that takes in only the pixels of `mask`."""
    size, weights = (2 * round(2 * sigma) + 1,) * 2, mask.astype(np.float32)
    total = cv2.GaussianBlur(weights, size, sigma) + np.float32(1e-6)
    return lambda plane: cv2.GaussianBlur(plane * weights, size, sigma) / total
