"""Where hidden landmarks go: to the person's own shape, a variant's, and a real mouth's."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from facemend.fill.filler import HiddenFace, Reference
from facemend.frame.frame import Frame
from facemend.geometry import affine, regions
from facemend.locate import scheme
from facemend.locate.face import Shape
from facemend.locate.pose import Pose

# Variances, in frames squared: how far a visible and a guessed landmark are believed when a
# reference is posed. The guesses err together, so they only hint at how the head is turned.
SEEN_NOISE, GUESSED_NOISE = 1e-5, 0.03
# The RMS distance of two shapes, in frames, up to which a reference counts in full, and at all.
LIKE_SHAPES = 0.04, 0.085
GUESSED_WEIGHT = 0.01  # theirs in placing the reference
PERSONAL = 0.85  # the share of a reference's shape that is the person's, and not that day's
VARIETY = 0.7  # of a full draw, which now and then is a caricature
# In face sizes: lips that are guessed closer than this are closed, and others part at least so far.
CLOSED_GAP, OPEN_GAP = 0.04, 0.055
SEEN_CLOSED_GAP = 0.022  # with some of the mouth in view, the guess is more than an average
LIP_MARGIN = 0.45  # of the mouth: the skin around it moves too
ABOVE_BROWS = 0.3  # of the nose's length: the landmarks follow the brows' middles
_UPPER_INNER, _LOWER_INNER = np.r_[61:64], np.r_[67:64:-1]
# The middles of the lips' edges, and each one's share of the motion as the mouth opens.
_LIPS = (_UPPER_INNER, -0.35), (np.r_[50:53], -0.2), (_LOWER_INNER, 0.65), (np.r_[58:55:-1], 0.5)


def _noise(shape: Shape, guessed: float) -> NDArray:
    return np.repeat(np.where(shape.visible, SEEN_NOISE, guessed)[:, None], 2, axis=1)


def likeness(frame: Frame, landmarks: NDArray, reference: Reference) -> float:
    """1 if the reference's head is turned as that of `landmarks` is, falling to 0 if it is not."""
    if not len(landmarks):
        return 1.0
    ours, theirs = (affine.apply(frame.align(p), p) for p in (landmarks, reference.landmarks))
    return float(np.interp(np.sqrt(np.square(ours - theirs).sum(1).mean()), LIKE_SHAPES, [1, 0]))


def posed(frame: Frame, shape: Shape, reference: Reference) -> NDArray:
    """The reference's landmarks, turned and smiling as far as those of `shape` say."""
    to_mean, space = frame.align(shape.landmarks), frame.shapes
    ours = affine.apply(to_mean, shape.landmarks)
    theirs, weights = reference.landmarks, np.where(shape.visible, 1, GUESSED_WEIGHT)
    theirs = affine.apply(affine.fit_similarity(theirs, ours, weights), theirs)
    theirs += space.denoise(ours - theirs + space.mean, _noise(shape, GUESSED_NOISE)) - space.mean
    if len(theirs) == scheme.N_POINTS and shape.visible[scheme.MOUTH].any():
        theirs[48:68] = ours[48:68]  # what is in view tells more of the expression
    elif len(theirs) == scheme.N_POINTS:
        own = reference.landmarks[48:68]  # it keeps its expression, as teeth cannot bend
        theirs[48:68] = affine.apply(affine.fit_similarity(own, theirs[48:68]), own)
    trust = PERSONAL * likeness(frame, shape.landmarks, reference) * reference.visible[:, None]
    return affine.apply(affine.invert(to_mean), ours + trust * (theirs - ours))


def steered_shape(frame: Frame, face: HiddenFace) -> NDArray:
    """The landmarks, with those that were guessed taken from the references and the seed."""
    shape = face.shape
    landmarks = shape.landmarks
    if shape.visible.all() or not shape.spread.any():
        return landmarks
    for reference in reversed(face.references):  # the first is the best, and has the last word
        theirs = posed(frame, replace(shape, landmarks=landmarks), reference)
        landmarks = np.where(shape.visible[:, None], landmarks, theirs)
    if face.seed is not None:
        draw = frame.shapes.draw(np.random.default_rng([face.seed, 0]))
        change = (draw - frame.shapes.denoise(draw, _noise(shape, 1))) * ~shape.visible[:, None]
        landmarks = landmarks + VARIETY * change @ affine.invert(frame.align(landmarks))[:, :2].T
    return landmarks


def _parted(points: NDArray, seen: NDArray, guessed: bool) -> NDArray:
    """How the lips' points must move for the mouth to be open or closed."""
    pose, change = Pose.of(points), np.zeros_like(points)
    down = np.array([-np.sin(pose.roll), np.cos(pose.roll)])
    gaps = (points[_LOWER_INNER] - points[_UPPER_INNER]) @ down
    known = seen[_LOWER_INNER] & seen[_UPPER_INNER]
    gap = gaps[known if known.any() else ~known].mean() / pose.size
    if gap < (CLOSED_GAP if guessed else SEEN_CLOSED_GAP):
        parting = -gaps
    else:
        parting = gaps * (max(OPEN_GAP / gap - 1, 0) if guessed else 0)
    for lip, share in _LIPS:
        change[lip] = share * parting[:, None] * down
    return change * ~seen[:, None]


def as_far_as_alike(reference: Reference, landmarks: NDArray) -> Reference:
    """`reference` with its forehead hidden, where that day's hair falls.

    So is its mouth, if that is open and ours closed, or the other way.
    """
    points, shape = reference.landmarks, reference.rgb.shape
    brows = points[17:27] + ABOVE_BROWS * (points[27] - points[33])
    hidden = ~regions.hull_mask(np.r_[points[:68], brows], shape)
    ours, theirs = (
        np.linalg.norm(p[_LOWER_INNER] - p[_UPPER_INNER], axis=1).mean() / Pose.of(p).size
        for p in (landmarks, points)
    )
    if abs(ours - theirs) >= max(SEEN_CLOSED_GAP, max(ours, theirs) / 2):
        hidden |= regions.hull_mask(points[scheme.MOUTH], shape, 1 + LIP_MARGIN)
    return replace(
        reference, hidden=hidden if reference.hidden is None else reference.hidden | hidden
    )


def committed(frame: Frame, face: HiddenFace) -> NDArray:
    """84 landmarks whose guessed mouth is open or closed, and whose eyes look the same way.

    A guess is an average, and the average of a smile and closed lips is like no real mouth.
    """
    shape, seen = face.shape, face.shape.visible
    if not shape.spread.any():
        return shape.landmarks
    shown = [r.visible for r in face.references if likeness(frame, shape.landmarks, r) > 0.5]
    guessed = not any(visible[60:68].any() for visible in (seen, *shown))
    points = shape.landmarks + _parted(shape.landmarks, seen, guessed)
    if seen[68] != seen[69]:
        centres = np.array([points[eye].mean(0) for eye in (scheme.LEFT_EYE, scheme.RIGHT_EYE)])
        points[68:70] = centres + (points[68:70] - centres)[seen[68:70]]
    return points
