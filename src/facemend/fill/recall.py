"""Recall: copying the hole from references that show this very pose and expression.

Another shot of one burst does, or the photo as it was before it was drawn on. Such a reference is
registered by the pixels in view, which are far more exact than landmarks, and is only relit.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.hole import Hole
from facemend.fill.filler import Fill, HiddenFace, Reference
from facemend.frame import texture
from facemend.frame.mesh import MeshFrame
from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.registration.alignment import Alignment, align
from facemend.registration.view import SIDE, View, grown

# The correlation of fine contrast, over the visible face, from which a reference is copied whole.
# On held-out people, another expression from the same sitting seldom reaches it.
MIN_AGREEMENT = 0.94
FREEDOM = 0.15  # of the motion between frames of a video: at one moment the face has hardly moved
SPREAD = 0.02  # in face sizes: the error of any landmark, which the pixels then put right
SAME_SURROUNDINGS = 9.0  # the mean difference in grey levels under which they are copied too
RECALLED_ERROR = 0.02  # the expected error of a copied pixel, from 0 to 1
MAX_RELIGHTING = 1.6  # a larger change of exposure is made first, or it would leave a step
_CUBIC_REACH = 2  # pixels


def recalled(frame: MeshFrame, face: HiddenFace) -> HiddenFace:
    """`face` with what its references show exactly made known, and the references best first."""
    if not face.references:
        return face
    photo = Reference(face.rgb, face.shape.landmarks, face.hole.unknown)
    ours, level = _view(frame, photo), _level(photo)
    size, found = frame.size_of(face.shape.landmarks), []
    for reference in face.references:
        small = _shrunk(reference, size / frame.size_of(reference.landmarks))
        if abs(np.log(gain := level / _level(small))) > np.log(MAX_RELIGHTING):
            small = replace(small, rgb=cv2.convertScaleAbs(small.rgb, alpha=gain))
        found.append((align(ours, _view(frame, small), freedom=FREEDOM), small, reference))
    found.sort(key=lambda each: -each[0].agreement)
    face = replace(face, references=tuple(reference for *_, reference in found))
    for alignment, small, _ in found:
        if alignment.agreement >= MIN_AGREEMENT and face.hole.wanted.any():
            face = _copied(face, small, alignment, regions.box_of(face.hole.wanted, 0.1 * size))
    return face


def laid_over(face: HiddenFace, rest: HiddenFace, guess: Fill | None) -> Fill:
    """The fill of `face`: what was recalled into `rest`, and the `guess` at what is left."""
    box = regions.box_of(face.hole.wanted, 2)
    rgb = rest.rgb if guess is None else rest.filled(guess.box, guess.rgb)
    error = np.full(rgb.shape[:2], RECALLED_ERROR, np.float32)
    if guess is not None and guess.error is not None:
        np.copyto(error[guess.box], guess.error, where=rest.hole.unknown[guess.box])
    return Fill(box, rgb[box].astype(np.float32), error[box], zoom=1.0)


def _hidden(picture: Reference) -> NDArray:
    return np.zeros(picture.rgb.shape[:2], bool) if picture.hidden is None else picture.hidden


def _level(picture: Reference) -> float:
    """The brightness of what is in view of its face."""
    seen = regions.hull_mask(picture.landmarks, picture.rgb.shape) & ~_hidden(picture)
    return cv2.mean(picture.rgb, seen.view(np.uint8))[1] + 0.5


def _shrunk(picture: Reference, scale: float) -> Reference:
    """Halved for as long as it would alias at `scale`."""
    rgb, to_small = affine.shrink(picture.rgb, scale)
    hidden = affine.shrink(regions.levels(_hidden(picture)), scale)[0] > 0
    return Reference(rgb, affine.apply(to_small, picture.landmarks), hidden)


def _view(frame: MeshFrame, picture: Reference) -> View:
    spread = np.full(len(picture.landmarks), SPREAD * frame.size_of(picture.landmarks))
    return View.of(frame, picture.rgb, _hidden(picture), picture.landmarks, spread)


def _seen(reference: Reference, alignment: Alignment, box: Box) -> NDArray:
    """Where in `box` the reference has clear pixels, within the crop that was registered."""
    clear = regions.levels(~grown(_hidden(reference), _CUBIC_REACH))
    seen = cv2.remap(clear, alignment.places(box), None, cv2.INTER_NEAREST)
    inside = np.pad(np.full((SIDE - 2, SIDE - 2), 255, np.uint8), 1)
    return (seen > 0) & (alignment.target.spread_over(inside, box) > 0)


def _copied(face: HiddenFace, reference: Reference, alignment: Alignment, box: Box) -> HiddenFace:
    hole, seen = face.hole, _seen(reference, alignment, box)
    placed = affine.apply(affine.invert(alignment.target.to_crop), alignment.landmarks)
    on_face = regions.hull_mask(placed - regions.corner(box), seen.shape)
    known = seen & ~hole.unknown[box]
    if not _coloured_alike(alignment.moved(box), face.rgb[box], known & on_face):
        return face
    relit = alignment.target.showing(box, alignment.render(box)).rgb[box]
    # A head moves against what is behind it, which must agree in its own right.
    around = known & ~on_face
    change = cv2.mean(cv2.absdiff(relit, face.rgb[box]), around.view(np.uint8))[1]
    if not (around.any() and change < SAME_SURROUNDINGS):
        seen &= on_face
    copied, rgb = np.zeros_like(hole.wanted), face.rgb.copy()
    copied[box] = seen & hole.unknown[box]
    cv2.copyTo(relit, copied[box].view(np.uint8), rgb[box])
    left = Hole(hole.wanted > copied, hole.unknown > copied, hole.shaded > copied, hole.staying)
    known = ~face.shape.visible & reference.visible
    landmarks = np.where(known[:, None], placed, face.shape.landmarks)
    shape = replace(face.shape, landmarks=landmarks, visible=face.shape.visible | known)
    return replace(face, rgb=rgb, hole=left, shape=shape)


def _coloured_alike(theirs: NDArray, ours: NDArray, region: NDArray) -> bool:
    """Light cannot turn a grey photo into a colour one, or back."""
    means = np.array([[cv2.mean(rgb, region.view(np.uint8))[:3] for rgb in (theirs, ours)]])
    first, second = (texture.colourfulness(mean[1:]) for mean in texture.to_planes(means)[0])
    return bool(region.any()) and abs(first - second) < 0.5
