"""Recall: copying the hole from references that show this very pose and expression.

Another shot of one burst does, or the photo as it was before it was drawn on. Such a reference is
registered by the pixels in view, which are far more exact than landmarks, and is only relit.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.hole import Hole
from facemend.fill.filler import Fill, HiddenFace, Reference
from facemend.fill.sources import warped
from facemend.frame import texture
from facemend.frame.mesh import MeshFrame
from facemend.geometry import affine, regions
from facemend.geometry.membrane import inpaint

TRACKED_FACE = 112.0  # the size in pixels at which faces are registered
N_CORNERS, MIN_CORNERS = 80, 12
BEND_REACH = 0.22  # in face sizes: how far a corner's own motion carries
# The correlation of fine contrast, over the visible face, from which a reference is copied whole.
# On held-out people, another expression from the same sitting stays below it.
MIN_AGREEMENT = 0.94
SAME_SURROUNDINGS = 9.0  # the mean difference in grey levels under which they are copied too
RECALLED_ERROR = 0.02  # the expected error of a copied pixel, from 0 to 1
BLACK = 12.0  # added to both sides of a ratio of light, so that noise in the dark has no say
LIGHT_FACE = 48.0  # the size in pixels at which light is compared


@dataclass(frozen=True, eq=False)
class Registered:
    """A reference, where its landmarks lie in our picture, and how well it agrees there."""

    reference: Reference
    landmarks: NDArray
    agreement: float


def recalled(frame: MeshFrame, face: HiddenFace) -> HiddenFace:
    """`face` with what its references show exactly made known, and the references best first."""
    if not face.references:
        return face
    ours = _View.of(frame, face)
    found = sorted((_register(ours, r) for r in face.references), key=lambda r: -r.agreement)
    face = replace(face, references=tuple(r.reference for r in found))
    for registered in found:
        if registered.agreement >= MIN_AGREEMENT and face.hole.wanted.any():
            face = _copied(frame, face, registered)
    return face


def laid_over(face: HiddenFace, rest: HiddenFace, guess: Fill | None) -> Fill:
    """The fill of `face`: what was recalled into `rest`, and the `guess` at what is left."""
    box = regions.box_of(face.hole.wanted, 2)
    rgb = rest.rgb if guess is None else rest.filled(guess.box, guess.rgb)
    error = np.full(rgb.shape[:2], RECALLED_ERROR, np.float32)
    if guess is not None and guess.error is not None:
        np.copyto(error[guess.box], guess.error, where=rest.hole.unknown[guess.box])
    return Fill(box, rgb[box].astype(np.float32), error[box], zoom=1.0)


def _contrast(rgb: NDArray, seen: NDArray) -> NDArray:
    """Fine contrast relative to the light nearby, as uint8, and flat where it is not `seen`."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32) + BLACK
    share = seen.astype(np.float32)
    light = cv2.blur(grey * share, (9, 9)) / (cv2.blur(share, (9, 9)) + 1e-3) + 1
    return cv2.convertScaleAbs(np.tanh(4 * (grey / light - 1)) * share, alpha=127, beta=128)


@dataclass(frozen=True, eq=False)
class _View:
    """A face as it is tracked: small, and `seen` only well inside what is known of it."""

    contrast: NDArray
    seen: NDArray
    corners: NDArray
    landmarks: NDArray
    weights: NDArray
    from_picture: NDArray

    @classmethod
    def of(cls, frame: MeshFrame, face: HiddenFace) -> "_View":
        points = face.shape.landmarks
        scale, side = TRACKED_FACE / frame.size_of(points), round(1.5 * TRACKED_FACE)
        centre = (points.min(0) + points.max(0)) / 2
        matrix = affine.resizing(scale, scale, *(centre - side / 2 / scale))
        contrast, seen = _viewed(face.rgb, face.hole.unknown, matrix, side)
        points = affine.apply(matrix, points)
        seen &= regions.hull_mask(points, seen.shape)
        corners = cv2.goodFeaturesToTrack(contrast, N_CORNERS, 0.01, 5, mask=seen.view(np.uint8))
        corners = np.empty((0, 1, 2), np.float32) if corners is None else corners
        return cls(contrast, seen, corners, points, face.shape.visible + 0.05, matrix)


def _viewed(
    rgb: NDArray, hidden: NDArray | None, matrix: NDArray, side: int
) -> tuple[NDArray, NDArray]:
    hidden = np.zeros(rgb.shape[:2], bool) if hidden is None else hidden
    seen = affine.resample(regions.levels(hidden), matrix, (side, side), 255) == 0
    contrast = _contrast(affine.resample(rgb, matrix, (side, side), 0), seen)
    return contrast, cv2.erode(seen.view(np.uint8), np.ones((7, 7), np.uint8)).view(bool)


def _register(ours: _View, reference: Reference) -> Registered:
    to_view = affine.fit_similarity(reference.landmarks, ours.landmarks, ours.weights)
    contrast, seen = _viewed(reference.rgb, reference.hidden, to_view, len(ours.seen))
    unmatched = Registered(reference, reference.landmarks, 0.0)
    if len(ours.corners) < MIN_CORNERS:
        return unmatched
    moved, status, _ = cv2.calcOpticalFlowPyrLK(
        ours.contrast, contrast, ours.corners, ours.corners.copy(), winSize=(11, 11), maxLevel=2
    )
    here, there = (corners[status.ravel() > 0, 0] for corners in (ours.corners, moved))
    if len(here) < MIN_CORNERS:
        return unmatched
    motion, agree = cv2.estimateAffinePartial2D(there, here, ransacReprojThreshold=1.5)
    if motion is None or agree.sum() < MIN_CORNERS:
        return unmatched
    here, there = here[agree.ravel() > 0], there[agree.ravel() > 0]

    def carried(points: NDArray) -> NDArray:
        """By the motion of all corners, and by what is left of that of the corners nearby."""
        distances = np.linalg.norm(points[:, None] - there, axis=2) / TRACKED_FACE
        nearness = np.exp(-0.5 * (distances / BEND_REACH) ** 2)
        bend = nearness @ (here - affine.apply(motion, there)) / (nearness.sum(1)[:, None] + 0.5)
        return affine.apply(motion, points) + bend

    theirs = affine.apply(to_view, reference.landmarks)
    placed = carried(theirs)
    fit, size = affine.fit_affine(theirs, placed), seen.shape[::-1]
    both = ours.seen & (cv2.warpAffine(regions.levels(seen), fit, size) == 255)
    agreement = _correlation(ours.contrast[both], cv2.warpAffine(contrast, fit, size)[both])
    return Registered(reference, affine.apply(affine.invert(ours.from_picture), placed), agreement)


def _correlation(first: NDArray, second: NDArray) -> float:
    first, second = first - np.float32(128), second - np.float32(128)
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1))


def _copied(frame: MeshFrame, face: HiddenFace, registered: Registered) -> HiddenFace:
    size, hole = frame.size_of(registered.landmarks), face.hole
    box = regions.box_of(hole.wanted, 0.1 * size)
    placed = registered.landmarks - regions.corner(box)
    theirs, seen = warped(frame, registered.reference, placed, regions.shape_of(box))
    on_face = regions.hull_mask(placed, seen.shape)
    known = seen & ~hole.unknown[box]
    if not _coloured_alike(theirs, face.rgb[box], known & on_face):
        return face
    relit = _relit(theirs, face.rgb[box], known & on_face, size)
    # A head moves against what is behind it, which must agree in its own right.
    around = known & ~on_face
    if (
        around.any()
        and cv2.mean(cv2.absdiff(relit, face.rgb[box]), around.view(np.uint8))[1]
        < SAME_SURROUNDINGS
    ):
        relit = _relit(theirs, face.rgb[box], known, size)
    else:
        seen &= on_face
    copied, rgb = np.zeros_like(hole.wanted), face.rgb.copy()
    copied[box] = seen & hole.unknown[box]
    cv2.copyTo(relit, copied[box].view(np.uint8), rgb[box])
    left = Hole(hole.wanted & ~copied, hole.unknown & ~copied, hole.shaded & ~copied)
    shape = face.shape
    known = ~shape.visible & registered.reference.visible
    landmarks = np.where(known[:, None], registered.landmarks, shape.landmarks)
    shape = replace(shape, landmarks=landmarks, visible=shape.visible | known)
    return replace(face, rgb=rgb, hole=left, shape=shape)


def _coloured_alike(theirs: NDArray, ours: NDArray, region: NDArray) -> bool:
    """Light cannot turn a grey photo into a colour one, or back."""
    means = np.array([[cv2.mean(rgb, region.view(np.uint8))[:3] for rgb in (theirs, ours)]])
    first, second = (texture.colourfulness(mean[1:]) for mean in texture.to_planes(means)[0])
    return bool(region.any()) and abs(first - second) < 0.5


def _relit(theirs: NDArray, ours: NDArray, known: NDArray, size: float) -> NDArray:
    """`theirs` in our light. The ratio of the two is smooth wherever it is not `known`."""
    step = affine.shrink_factor(known.shape, LIGHT_FACE / size)
    share = affine.shrink(regions.levels(known), 1 / step)[0] / np.float32(255)
    new, old = (
        affine.shrink(cv2.copyTo(rgb, known.view(np.uint8)), 1 / step)[0] + BLACK * share[..., None]
        for rgb in (ours, theirs)
    )
    unknown = share < min(0.5, share.max())
    light = affine.enlarge(inpaint((new + 1e-3) / (old + 1e-3), unknown), step, known.shape)
    return cv2.addWeighted(
        (theirs + np.float32(BLACK)) * light, 1, light, 0, -BLACK, dtype=cv2.CV_8U
    )
