"""One view laid over another: how alike the two are, and the one in the light of the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.geometry.membrane import inpaint
from facemend.geometry.regions import Box
from facemend.registration.fitting import fitted, pulled
from facemend.registration.motion import N_RIGID, modes_of
from facemend.registration.pyramid import smoothed
from facemend.registration.view import BLACK, FACE, SIDE, View, grown

ROUGH, EXACT = (1, 1, 2), (1, 1, 2, 2, 3)  # the zoom of each step of a fit
AGREED_ZOOM, AGREED_BAND = 2, (0.7, 2.0)  # any finer, and noise would decide the agreement
STRONG_EDGE = 0.05  # in logarithms: a stronger one counts for no more
SOFTNESS = 0.8  # in the crop: enough to take the mesh's corners out of lips and lids
DETAIL_BLUR = 1.5  # in the crop: people differ most in what is finer than this
PATCH_BLUR = 2.0  # over which likeness is judged
MIN_SHARED = 0.15  # of the head: less tells neither where a face is nor whose
MIN_LIKENESS = 0.6  # below it the two views cannot be compared
N_REWEIGHTINGS, LIGHT_NOISE = 3, 0.03  # of the robust fit of the light
MAX_RELIGHT = 0.08  # in logarithms, off an even slope: more is a shadow, or an edge that moved

# From the logarithms of RGB to brightness, red against green and yellow against blue.
OPPONENTS = np.array([[0.25, 0.25, 0.25], [1, -1, 0], [0.25, 0.25, -0.5]], np.float32)
# A level, and slopes down and across, each scaled by how much of it is expected.
_PLANE = np.c_[np.full(SIDE**2, 2), np.indices((SIDE, SIDE)).reshape(2, -1).T / 11 - 3.5]
_PLANE = _PLANE.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Alignment:
    """`source` laid over `target`. The arrays are in the crop of `target`."""

    target: View
    source: View
    landmarks: NDArray  # the source's

    @cached_property
    def where(self) -> NDArray:
        """Each pixel's place in the crop of `source`."""
        ours, theirs = (
            self.source.frame.warp(points, SIDE)
            for points in (self.landmarks, self.source.landmarks)
        )
        return np.ascontiguousarray(ours.from_picture(theirs, (SIDE, SIDE), SOFTNESS))

    @cached_property
    def shown(self) -> NDArray:
        """Where the source is clear."""
        return self.pull(regions.levels(self.source.clear)) == 255

    @cached_property
    def shared(self) -> NDArray:
        """Well inside what both show."""
        return ~grown(~(self.target.clear & self.shown), 1)

    @cached_property
    def likeness(self) -> float:
        """Of what both show: 1 is identical, 0 unrelated or too little to tell.

        It is the median of the local correlations, which one changed part does not lower.
        """
        shared = self.shared & self.target.head
        if np.count_nonzero(shared) < max(MIN_SHARED * np.count_nonzero(self.target.head), 1):
            return 0.0
        pair = cv2.merge([self.target.grey, self.pull(self.source.grey, cv2.INTER_CUBIC)])
        first, second = cv2.split(pair - smoothed(pair, shared, DETAIL_BLUR))
        squares = cv2.merge([(first - second) ** 2, first**2 + second**2])
        pooled = smoothed(squares, shared, PATCH_BLUR).reshape(-1, 2)
        unlike, energy = pooled[np.flatnonzero(shared)[::2]].T + 1e-9
        order = np.argsort(ratios := unlike / energy)
        weights = np.sqrt(energy[order]).cumsum()  # flat skin is all noise, and tells nobody apart
        return 1 - float(ratios[order[weights.searchsorted(weights[-1] / 2)]])

    @cached_property
    def agreement(self) -> float:
        """The correlation of all the fine contrast that both show, which any change lowers."""
        theirs, moves = self.source.pyramid[AGREED_ZOOM], self.landmarks - self.source.landmarks
        ours = pulled(self.target.pyramid[AGREED_ZOOM], theirs, AGREED_ZOOM * moves)
        # Beside a hole, the light was taken out of each by other pixels. Now it is by the same.
        shared, pair = ~np.isnan(ours), np.nan_to_num(cv2.merge([ours, theirs.detail]))
        fine, coarse = (smoothed(pair, shared, sigma)[shared] for sigma in AGREED_BAND)
        first, second = np.tanh((fine - coarse) / STRONG_EDGE).T
        if len(first) < MIN_SHARED * AGREED_ZOOM**2 * np.count_nonzero(self.source.head):
            return 0.0
        return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))

    @cached_property
    def light(self) -> tuple[NDArray, NDArray]:
        """The change of the colours: the plane that fits most of the head, and what is left."""
        change = self.target.colours - self.pull(self.source.colours)
        index = np.flatnonzero(self.shared & self.target.head)[::5]
        basis, values = _PLANE[index], change.reshape(-1, 3)[index]
        residual = values - values.sum(0) / max(len(index), 1)
        for _ in range(N_REWEIGHTINGS):
            weighted = basis.T / (np.einsum("pc,pc->p", residual, residual) / 3 + LIGHT_NOISE**2)
            slope = np.linalg.solve(weighted @ basis + np.eye(3, dtype="f4"), weighted @ values)
            residual = values - basis @ slope
        even = (_PLANE @ slope).reshape(change.shape)
        return even, change - even

    def difference(self) -> NDArray:
        """How far each pixel is from the source, in logarithms, beyond an even slope of light."""
        # A hand is often as bright as the face, and seldom quite its colour.
        sizes = np.abs(cv2.transform(self.light[1], OPPONENTS))
        return cv2.transform(sizes, np.ones((1, 3), np.float32))

    def pull(self, values: NDArray, interpolation: int = cv2.INTER_LINEAR) -> NDArray:
        """`values` of the source's crop, in the target's. They are 0 beyond it."""
        return cv2.remap(values, self.where, None, interpolation)  # type: ignore[call-overload]

    def places(self, box: Box) -> NDArray:
        """For each pixel of `box` in the target's `rgb`, its place in the source's."""
        in_source = cv2.transform(self.where, affine.invert(self.source.to_crop))
        return self.target.spread_over(in_source, box)

    def moved(self, box: Box) -> NDArray:
        """The source's `rgb`, on `box` of the target's."""
        rgb, places = self.source.rgb, self.places(box)
        return cv2.remap(rgb, places, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)

    def render(self, box: Box) -> NDArray:
        """The source, moved onto `box` of the target's `rgb` and relit. It is float32."""
        return blended([self], [np.ones((SIDE, SIDE), np.float32)], box)


def align(
    target: View,
    source: View,
    zooms: Sequence[int] = EXACT,
    *,
    freedom: float = 1.0,
    habits: NDArray | None = None,
) -> Alignment:
    """`freedom` scales all motion that is not rigid. `habits` are more modes, the person's own."""
    modes = FACE * modes_of(source.frame)
    modes[..., N_RIGID:] *= freedom
    if habits is not None:
        modes = np.dstack([modes, habits])
    return Alignment(target, source, fitted(target, source, modes, zooms))


def blended(layers: list[Alignment], shares: list[NDArray], box: Box) -> NDArray:
    """The sources of `layers` on `box` of their one target, relit. Their `shares` add up to 1."""
    target, known = layers[0].target, [s * layer.shared for layer, s in zip(layers, shares)]
    total = np.sum(known, 0)
    left = np.zeros_like(target.colours)
    for layer, share in zip(layers, known):
        cv2.accumulateProduct(layer.light[1], _thrice(share / (total + np.float32(1e-9))), left)
    # What an even slope leaves of the change of light runs smoothly under what is hidden.
    local = inpaint(smoothed(left.clip(-MAX_RELIGHT, MAX_RELIGHT), total, DETAIL_BLUR), total < 0.5)
    colours = np.full((*regions.shape_of(box), 3), -BLACK, np.float32)
    for layer, share in zip(layers, shares):
        gain = target.spread_over(cv2.exp(layer.light[0] + local) * _thrice(share), box)
        cv2.accumulateProduct(layer.moved(box) + np.float32(BLACK), gain, colours)
    return colours


def _thrice(plane: NDArray) -> NDArray:
    return cv2.merge([plane] * 3)
