"""Treating an occluder as one thing over all the frames in which it passes."""

from dataclasses import replace

import numpy as np

from facemend.detection.choice import removed
from facemend.detection.kinds import Removal
from facemend.detection.occlusion import Occlusion
from facemend.geometry import affine, regions
from facemend.locate import scheme
from facemend.registration.view import grown
from facemend.video.masks import pieces_touching, with_more
from facemend.video.memory import CALM
from facemend.video.missed import look_for_missed
from facemend.video.tracking import TrackedFace

OUTLINE_SCALE = 1.03  # a little of what lies behind the jaw is remembered too
_STAYING = "staying"  # a kind that no `remove` names


def with_missed(face: TrackedFace) -> TrackedFace:
    """`face`, with what the detector missed as more of the nearest occluder in time."""
    keyframes = face.track.memory.around(face.view.number, CALM)
    missed = look_for_missed(keyframes[0], face.track.memory)
    kinds = [kind for each in keyframes for kind in each.kinds]
    if not (missed.any() and kinds):
        return face
    occlusion = with_more(face.occlusion, kinds[0], grown(missed, 1), face.view)  # and its blur
    return replace(face, occlusion=occlusion, view=face.view.without(missed))


def with_own_outline(face: TrackedFace) -> TrackedFace:
    """`face` with its hidden outline as remembered, which is where an arm will be cut."""
    keyframe, located = face.track.memory.around(face.view.number, 0)[0], face.occlusion.face
    if keyframe.landmarks is None:
        return face
    middle = keyframe.landmarks.mean(0)
    own = middle + OUTLINE_SCALE * (keyframe.landmarks - middle)
    own = affine.apply(affine.invert(face.view.to_crop), own) + regions.corner(face.occlusion.box)
    hidden = scheme.OUTLINE[face.view.precision[scheme.OUTLINE] == 0]
    points = located.landmarks.copy()
    points[hidden] = own[hidden]
    return replace(face, occlusion=replace(face.occlusion, face=replace(located, landmarks=points)))


def lasting_choice(face: TrackedFace, remove: Removal) -> tuple[Occlusion, Removal]:
    """What to plan with, so that a hand does not pop in and out.

    In a photo, "auto" leaves a hand that is off the eyes, nose and mouth. Here it also goes while
    it nears them and while it leaves.
    """
    occlusion, keyframes = face.occlusion, face.track.memory.around(face.view.number, CALM)
    if remove != "auto" or not occlusion.kinds:
        return occlusion, remove
    chosen = removed(occlusion, remove).copy()
    for kind, mask in occlusion.kinds.items():
        path = [each.going for each in keyframes if kind in each.kinds]
        if path and (mask > chosen).any():
            path_here = face.view.spread_over(regions.levels(np.any(path, 0)), face.view.whole)
            chosen |= pieces_touching(mask, path_here > 127)
    going = {kind: mask & chosen for kind, mask in occlusion.kinds.items()}
    kinds = {**going, _STAYING: occlusion.hidden > chosen}
    return replace(occlusion, kinds=kinds), frozenset(going)
