"""Following each person from frame to frame.

There is no face recognition here. A face continues a track only if it lies near it and, where
both show skin, looks all but identical to it. In doubt a new track starts, which knows nothing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from facemend.detection.choice import removed
from facemend.detection.kinds import WORN, Removal
from facemend.detection.neighbours import outline
from facemend.detection.occlusion import Occlusion
from facemend.frame.mesh import MeshFrame
from facemend.locate.face import LocatedFace
from facemend.locate.given import MIN_FACE
from facemend.locate.landmarker import read_face
from facemend.locate.pose import Pose
from facemend.pipeline import Pipeline
from facemend.registration.alignment import ROUGH, Alignment, align
from facemend.registration.view import View, mask_in_crop
from facemend.threads import serial_blas
from facemend.video.holding import Holder
from facemend.video.masks import by_kind
from facemend.video.memory import Memory

# Held-out people in the same pose, place and light have a likeness of at most about 0.9. One
# person in two frames in a row has 0.95 or more.
SAME_PERSON = 0.94
SEARCH_EVERY = 5  # frames between searches for new faces
# For how long a face is followed that the searches do not find, as under a large hand: if only one
# search ever found it, and if several did.
UNCONFIRMED_FRAMES = 15, 90
LOST_FRAMES = 60  # for how long a person who is out of sight may come back with their memory
YOUNG_FRAMES = 10  # for how long a new track is compared with those lost nearby
N_COMPARED = 2  # the most tracks that one face is compared with, among the live and among the lost
HEAD_SCALE = 1.4  # of a neighbour's outline, to take in their hair
ONE_FRAME = 0.15  # of the usual motion between two views: what one frame brings
A_WHILE = 0.5  # and what may be put down to a time out of sight: more would liken strangers
KEPT_FACE = 384.0  # pixels: a remembered face is halved if it stays about this large
NEAR = 1.5  # in face sizes


@dataclass(eq=False)
class Track:
    """One person, as last seen."""

    pose: Pose
    view: View
    born: int
    confirmed: int  # the last frame in which a search found the face
    memory: Memory = field(default_factory=Memory)
    holder: Holder = field(default_factory=Holder)


@dataclass(frozen=True, eq=False)
class TrackedFace:
    """`link` lays the person's face in the frame before over this one."""

    track: Track
    occlusion: Occlusion
    view: View
    link: Alignment | None


@dataclass(frozen=True, eq=False)
class Frame:
    number: int
    pixels: NDArray
    rgb: NDArray
    faces: list[TrackedFace]


class Tracker:
    """Call it with each frame in turn, for its faces, largest first."""

    def __init__(self, pipeline: Pipeline, remove: Removal) -> None:
        self._pipeline, self._remove = pipeline, remove
        self._tracks: list[Track] = []
        self._number = -1
        self._searched = 0

    def __call__(self, rgb: NDArray) -> list[TrackedFace]:
        return self.remember(self.find(rgb), [])

    @serial_blas()
    def find(self, rgb: NDArray) -> list[TrackedFace]:
        """The first half of a call. It touches no memory, so frames may be filled meanwhile."""
        self._number += 1
        self._tracks = [t for t in self._tracks if self._number - t.view.number <= LOST_FRAMES]
        live = [track for track in self._tracks if track.view.number == self._number - 1]
        faces = []
        if live and self._number - self._searched < SEARCH_EVERY:
            faces = self._match(rgb, [], live)
        # With a face lost, as at a cut, nothing is known of where the faces are.
        if not live or len(faces) < len(live):
            self._searched = self._number
            faces = self._match(rgb, self._pipeline.locate(rgb), live)
        return faces

    @serial_blas()
    def remember(self, faces: list[TrackedFace], earlier: Sequence[Frame]) -> list[TrackedFace]:
        """The second half. A new face is also added to the `earlier` frames that show it."""
        faces = [face if face.link else self._traced_back(face, earlier) for face in faces]
        return _by_size([self._advance(face, faces) for face in faces])

    def _traced_back(self, face: TrackedFace, earlier: Sequence[Frame]) -> TrackedFace:
        """Follow a new `face` backwards, while no other is near. It comes back with its link."""
        trail = [face]
        for frame in reversed(earlier):
            pose = _pose(trail[0].occlusion.face)
            if any(_distance(_pose(f.occlusion.face), pose) < NEAR for f in frame.faces):
                break
            if not (located := _face_near(frame.rgb, pose)):
                break
            (occlusion,) = self._pipeline.detect(frame.rgb, [located])
            view = self._view(frame.rgb, occlusion, frame.number)
            link = align(trail[0].view, view, ROUGH, freedom=ONE_FRAME)
            if link.likeness < SAME_PERSON:
                break
            trail[:1] = TrackedFace(face.track, occlusion, view, None), replace(trail[0], link=link)
        for each in trail[:-1]:
            frame = earlier[each.view.number - self._number]
            frame.faces[:] = _by_size([*frame.faces, self._advance(each, [])])
        return trail[-1]

    def _match(
        self, rgb: NDArray, found: list[LocatedFace], live: list[Track]
    ) -> list[TrackedFace]:
        """The `found` faces, and those that are still where a `live` track left them."""
        faces = found + self._followed(rgb, found, live)
        occlusions = self._pipeline.detect(rgb, faces)
        views = [self._view(rgb, each, self._number) for each in occlusions]
        pairs = [
            (index, track, align(view, track.view, ROUGH, freedom=ONE_FRAME))
            for index, view in enumerate(views)
            for track in _nearest(live, _pose(faces[index]))
        ]
        matched: dict[int, TrackedFace] = {}
        for index, track, link in sorted(pairs, key=lambda pair: -pair[2].likeness):
            taken = index in matched or any(face.track is track for face in matched.values())
            if link.likeness >= SAME_PERSON and not taken:
                matched[index] = TrackedFace(track, occlusions[index], views[index], link)
        for index, face in enumerate(found):
            if index not in matched:
                track = Track(_pose(face), views[index], self._number, self._number)
                matched[index] = TrackedFace(track, occlusions[index], views[index], None)
            matched[index].track.confirmed = self._number
        return list(matched.values())

    def _view(self, rgb: NDArray, occlusion: Occlusion, number: int) -> View:
        frame, hidden = self._pipeline.model.frame, self._foreign(occlusion)
        assert isinstance(frame, MeshFrame)
        view = View.of(
            frame, rgb[occlusion.box], hidden, occlusion.landmarks, occlusion.face.spread
        )
        return replace(view, number=number)

    def _foreign(self, occlusion: Occlusion) -> NDArray:
        """All that hides the face, but for what is worn and stays: that is remembered with it."""
        hidden = occlusion.hidden
        for kind in occlusion.kinds.keys() & WORN:
            hidden = hidden & ~occlusion.kinds[kind] | removed(occlusion, self._remove)
        return hidden

    def _followed(
        self, rgb: NDArray, found: list[LocatedFace], live: list[Track]
    ) -> list[LocatedFace]:
        faces: list[LocatedFace] = []

        def is_new(pose: Pose) -> bool:
            return not any(pose.overlaps(_pose(other)) for other in (*found, *faces))

        for track in live:
            patience = UNCONFIRMED_FRAMES[track.confirmed > track.born]
            if self._number - track.confirmed <= patience and is_new(track.pose):
                face = _face_near(rgb, track.pose)
                if face and is_new(_pose(face)):
                    faces.append(face)
        return faces

    def _advance(self, face: TrackedFace, faces: list[TrackedFace]) -> TrackedFace:
        track = face.track
        occlusion, view = track.holder.hold(face.occlusion, face.view, face.link)
        if face.link is None:
            self._tracks.append(track)
        track.pose, track.view = _pose(occlusion.face), view.shrunk(KEPT_FACE)
        going = removed(occlusion, self._remove)
        kinds = tuple(kind for kind, mask in by_kind(occlusion) if (mask & going).any())
        heads = np.zeros(going.shape, bool)
        for other in faces:
            if other is not face:
                heads |= outline(other.occlusion.face, occlusion.box, HEAD_SCALE)
        going, heads = (mask_in_crop(mask, view.to_crop) for mask in (going, heads))
        if self._number - track.born < YOUNG_FRAMES:
            self._reunite(track, track.view.without(heads))
        track.memory.add(track.view, going, kinds)
        # The others may have been there since the last search.
        track.memory.disown(heads, view.number, SEARCH_EVERY if self._newcomer(faces) else 0)
        return replace(face, occlusion=occlusion, view=view)

    def _newcomer(self, faces: list[TrackedFace]) -> bool:
        return any(face.track.born == self._number for face in faces)

    def _reunite(self, track: Track, view: View) -> None:
        """Give a new track the memory of a lost one that shows the same person as `view`."""
        lost = [other for other in self._tracks if other.view.number < min(track.born, view.number)]
        for other in _nearest(lost, track.pose):
            link = align(view, other.memory.nearest(view), ROUGH, freedom=A_WHILE)
            if link.likeness >= SAME_PERSON:
                other.memory.absorb(track.memory)
                track.memory = other.memory
                self._tracks.remove(other)
                return


def _pose(face: LocatedFace) -> Pose:
    assert face.pose  # a face that was found has our own landmarks
    return face.pose


def _face_near(rgb: NDArray, pose: Pose) -> LocatedFace | None:
    face = LocatedFace.of(read_face(rgb, pose))
    pose = _pose(face)
    inside = 0 <= pose.x < rgb.shape[1] and 0 <= pose.y < rgb.shape[0]
    return face if inside and face.size >= MIN_FACE else None


def _by_size(faces: list[TrackedFace]) -> list[TrackedFace]:
    return sorted(faces, key=lambda face: -face.occlusion.face.size)


def _distance(other: Pose, pose: Pose) -> float:
    return math.hypot(other.x - pose.x, other.y - pose.y) / pose.size


def _nearest(tracks: list[Track], pose: Pose) -> list[Track]:
    near = [track for track in tracks if _distance(track.pose, pose) < NEAR]
    return sorted(near, key=lambda track: _distance(track.pose, pose))[:N_COMPARED]
