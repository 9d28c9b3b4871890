"""Real detail, from the person's references, the face's other side, or generated donors."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from facemend.fill.canvas import FACE_SIZES
from facemend.fill.choice import LEFT_PAINTED, choose
from facemend.fill.donors import Donors
from facemend.fill.filler import Fill, HiddenFace, Reference
from facemend.fill.finish import Finish
from facemend.fill.graft import Grafts
from facemend.fill.patches import patches_of
from facemend.fill.shape import likeness
from facemend.fill.sources import MIRROR, REFERENCE, Source, mirror_image
from facemend.frame import texture
from facemend.frame.mesh import MeshFrame
from facemend.locate import scheme

MIN_DONOR_FACE = 400  # pixels; on a smaller face the painter alone looks better
MIN_LIKENESS = 0.85  # of a source's shape to ours: the far cheek of a turned head would streak
MIN_REFERENCE_SIZE = 0.9  # of the size at which the face is painted
MIN_MIRRORED = 4  # hidden landmarks of eyes and lips whose twins are in view


def can_mirror(frame: MeshFrame, face: HiddenFace) -> bool:
    points, seen = face.shape.landmarks, face.shape.visible
    if len(seen) != scheme.N_POINTS or (~seen & seen[scheme.MIRROR])[36:70].sum() < MIN_MIRRORED:
        return False
    return likeness(frame, points, Reference(face.rgb, points[scheme.MIRROR] * [-1, 1])) > 0


def _needs_donors(frame: MeshFrame, face: HiddenFace) -> bool:
    if face.references:  # a stranger's eyes must not replace the person's, however sharp
        return False
    if frame.size_of(face.shape.landmarks) < MIN_DONOR_FACE:
        return False
    return not all(face.shape.visible[patch.core].all() for patch in patches_of(frame)[0])


def _has_detail_for(frame: MeshFrame, landmarks: NDArray, reference: Reference) -> bool:
    """Whether it can add to what the painter made of it, and would neither blur nor streak that."""
    painted = min(frame.size_of(landmarks), FACE_SIZES[1])
    sharp = frame.size_of(reference.landmarks) >= MIN_REFERENCE_SIZE * painted
    return sharp and likeness(frame, landmarks, reference) >= MIN_LIKENESS


def transplanted(
    frame: MeshFrame, face: HiddenFace, fill: Fill, painted: Reference, share: float
) -> Fill:
    """`fill` with a `share` of the detail of the sources that fit `painted`, all of the face."""
    landmarks, seen = face.shape.landmarks, face.shape.visible
    mirrored = can_mirror(frame, face)
    references = [r for r in face.references if _has_detail_for(frame, landmarks, r)]
    donors = Donors.bundled() if _needs_donors(frame, face) else None
    if not (references or mirrored or donors):
        return fill
    finish = Finish.of(frame, Reference(face.rgb, landmarks, face.hole.unknown))
    own = [Source(photo, Finish.of(frame, photo), REFERENCE) for photo in references]
    own += [Source(mirror_image(face), finish, MIRROR)] if mirrored else []
    labels = choose(frame, painted, own, donors, finish, face.seed)

    grafts, (patches, shares) = Grafts.onto(frame, landmarks, fill, finish), patches_of(frame)
    planes = grafts.planes.copy()
    for label in sorted(set(labels) - {LEFT_PAINTED}):
        source = donors.source(label - len(own)) if donors and label >= len(own) else own[label]
        chosen = np.equal(labels, label)
        # A stranger's colour must not go beside the person's own other eye, or half a lip.
        in_view = any(p.feature and seen[p.core].any() for p, c in zip(patches, chosen) if c)
        grafts.add_to(planes, source, share * shares[chosen].sum(0), source.kind.own or not in_view)
    return replace(fill, rgb=texture.to_rgb(planes))
