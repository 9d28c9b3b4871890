"""Restoring a video: following each face, and keeping its fill steady.

Frames restored one by one flicker, as landmarks, mask and patches all shift with the noise. So each
face's last output is carried along by optical flow and mixed into the new fill.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.api import restore
from facemend.errors import OptionError
from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate.given import MIN_FACE
from facemend.pixels import as_rgb8
from facemend.result import Face

if TYPE_CHECKING:
    from facemend.files.video import Rewritten

MEMORY = 0.8  # the old fill's share of the new: it settles in a sixth of a second at 30 a second
HOLD_FRAMES = 6  # how long a fill outlasts a detector that lost sight of its occluder
SEARCH_EVERY = 5  # frames between searches for new faces, which is how late one can be noticed
MARGIN = 0.4  # beyond a face's box, in face sizes: room for its fill and its motion
FLOW_FACE = 96  # the size in pixels to which a face is shrunk for optical flow
MIN_CORNERS = 8  # fewer agreeing corners give no motion to trust
PATCH = 0.08  # in face sizes: frames are compared over this, as single pixels agree by chance
ALIKE = 0.05  # a patch that changed by less of the full scale shows the same thing, given noise


def restore_video(
    source: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    on_frame: Callable[[int, int], None] | None = None,
    **options: Any,
) -> "Rewritten":
    """Restore the video `source` into `path`, keeping its sound, timing and rotation.

    `options` are `restore`'s method, model, select (all or largest), references and seed.
    `on_frame(done, total)` is called after each frame.
    """
    from facemend.files.video import edit_video

    restorer = SteadyRestorer(**options)
    edit = partial(map, restorer)
    return edit_video(Path(source), Path(path), edit, overwrite=overwrite, on_frame=on_frame)


class SteadyRestorer:
    """Call it with each RGB(A) frame in turn; it returns the new frame and where that differs."""

    def __init__(self, **options: Any) -> None:
        if given := sorted(options.keys() & {"mask", "boxes", "landmarks"}):
            raise OptionError(f"faces move in a video: leave out {' and '.join(given)}")
        if options.get("select", "all") not in ("all", "largest"):
            raise OptionError("faces come and go in a video: select all or largest, not a number")
        self._options = options
        self._tracks: list[_Track] = []
        self._since_search = 0

    def __call__(self, frame: NDArray) -> tuple[NDArray, NDArray]:
        followed = [moved for track in self._tracks if (moved := track.follow(frame))]
        # With a face lost, as at a cut, nothing is known of where the faces are.
        known = followed and len(followed) == len(self._tracks)
        known = known and all(track.unseen == 0 for track in followed)
        self._since_search = self._since_search + 1 if known else SEARCH_EVERY
        boxes = None
        if self._since_search < SEARCH_EVERY:
            boxes = [track.face_box for track in followed]
        else:
            self._since_search = 0
        result = restore(frame, boxes=boxes, **self._options)

        image, changed = result.image, result.changed.copy()
        for track in followed:
            track.steady(image, result.changed, changed)
        self._tracks = []
        for face in result.faces:
            if not len(face.landmarks):  # a model for aligned crops has nothing to follow
                continue
            match = next((track for track in followed if track.is_at(face)), None)
            followed = [track for track in followed if track is not match]
            self._tracks.append(_Track.start(face.landmarks, frame, image, result.changed, match))
        self._tracks += [
            replace(
                _Track.start(track.landmarks, frame, image, result.changed, track),
                unseen=track.unseen + 1,
            )
            for track in followed
            if track.unseen < HOLD_FRAMES
        ]
        return image, changed


@dataclass(frozen=True, eq=False)
class _Track:
    """One face's surroundings, `box`, as they went in and came out of the last frame."""

    landmarks: NDArray
    box: Box
    raw: NDArray
    output: NDArray
    life: NDArray  # for how many more frames each pixel's fill may be held; 0 where there is none
    unseen: int = 0  # frames since the face was last found
    was_filled: NDArray | None = None  # once followed: where the last frame had a fill

    @classmethod
    def start(
        cls,
        landmarks: NDArray,
        frame: NDArray,
        image: NDArray,
        filled: NDArray,
        earlier: "_Track | None",
    ) -> "_Track":
        box = _surround(landmarks, frame.shape)
        life = filled[box] * np.uint8(HOLD_FRAMES + 1)
        if earlier:
            shift = np.c_[np.eye(2), regions.corner(earlier.box) - regions.corner(box)]
            life = np.maximum(life, _warp(earlier.life, shift, life.shape, cv2.INTER_NEAREST))
        return cls(landmarks, box, frame[box].copy(), image[box].copy(), life)

    @property
    def face_box(self) -> tuple[float, ...]:
        return *self.landmarks.min(0), *np.ptp(self.landmarks, axis=0)

    def is_at(self, face: Face) -> bool:
        distance = np.linalg.norm(face.landmarks.mean(0) - self.landmarks.mean(0))
        return bool(distance < _size(self.landmarks) / 2)

    def follow(self, frame: NDArray) -> "_Track | None":
        """This track moved onto `frame`, or None if its face is not there."""
        corner = regions.corner(self.box)
        motion = _motion(self.raw, frame[self.box], self.landmarks - corner, self.life > 0)
        if motion is None:
            return None
        landmarks = affine.apply(motion, self.landmarks - corner) + corner
        centre = landmarks.mean(0)
        inside = (centre >= 0).all() and (centre < frame.shape[1::-1]).all()
        if not inside or np.ptp(landmarks, axis=0).min() < MIN_FACE:
            return None
        shape = self.life.shape
        raw = _warp(self.raw, motion, shape, cv2.INTER_LINEAR)
        # Each frame resamples the fill again, which with a linear filter would soon blur it.
        output = _warp(self.output, motion, shape, cv2.INTER_CUBIC)
        life = _warp(self.life, motion, shape, cv2.INTER_NEAREST)
        was_filled = life > 0
        alike, gain = _compare(raw, frame[self.box], _patch(landmarks))
        # Where the picture has changed, the old fill may still steady a new one but is not held.
        life = np.where(alike, np.maximum(life, 1) - 1, 0).astype(np.uint8)
        output = cv2.addWeighted(output, gain, output, 0, 0)
        return _Track(landmarks, self.box, raw, output, life, self.unseen, was_filled)

    def steady(self, image: NDArray, filled: NDArray, changed: NDArray) -> None:
        """Mix the carried fill into `image`, where `restore` has `filled`, and mark `changed`."""
        if self.was_filled is None or not self.was_filled.any():
            return
        # The memory fades beyond the old fill, or a moving occluder would leave a trail of edges.
        near = cv2.blur(self.was_filled.astype(np.float32), _patch(self.landmarks))
        remembered = np.minimum(2 * near, 1) * np.float32(MEMORY)
        # A held fill fades over its last frames, so that it does not pop.
        held = np.minimum(self.life * np.float32(2 / HOLD_FRAMES), np.float32(1))
        shares = np.where(filled[self.box], remembered, held)
        mixed = shares > 0
        share, new = shares[mixed][:, None], image[self.box][..., :3]
        new[mixed] = np.rint(share * self.output[mixed][:, :3] + (1 - share) * new[mixed])
        changed[self.box] |= mixed


def _patch(landmarks: NDArray) -> tuple[int, int]:
    side = 2 * round(PATCH * _size(landmarks) / 2) + 1
    return side, side


def _size(landmarks: NDArray) -> float:
    return float(np.ptp(landmarks, axis=0).mean())


def _surround(landmarks: NDArray, shape: tuple) -> Box:
    return regions.box_around(landmarks, MARGIN * _size(landmarks), shape)


def _warp(pixels: NDArray, matrix: NDArray, shape: tuple, interpolation: int) -> NDArray:
    border = cv2.BORDER_CONSTANT if pixels.ndim == 2 else cv2.BORDER_REPLICATE
    return cv2.warpAffine(pixels, matrix, shape[1::-1], flags=interpolation, borderMode=border)


def _grey(pixels: NDArray) -> NDArray:
    return cv2.cvtColor(as_rgb8(pixels), cv2.COLOR_RGB2GRAY)


def _compare(before: NDArray, after: NDArray, patch: tuple[int, int]) -> tuple[NDArray, float]:
    """Where two aligned pictures show the same thing, and by what factor the light has changed."""
    old, new = _grey(before), _grey(after)
    gain = float(np.median((new[::4, ::4] + np.float32(1)) / (old[::4, ::4] + np.float32(1))))
    difference = cv2.blur(cv2.absdiff(cv2.convertScaleAbs(old, alpha=gain), new), patch)
    return difference < ALIKE * 255, gain


def _motion(before: NDArray, after: NDArray, landmarks: NDArray, hidden: NDArray) -> NDArray | None:
    """The similarity that takes the face in `before` to `after`, if most of its corners agree."""
    scale = min(1, FLOW_FACE / _size(landmarks))
    old, new, hidden = (
        cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for pixels in (_grey(before), _grey(after), hidden.view(np.uint8))
    )
    to_small = affine.resizing(scale, scale)
    face = regions.hull_mask(affine.apply(to_small, landmarks), old.shape).view(np.uint8)
    # The occluder may be a hand with a motion of its own, so it is the last resort.
    for area in (face & (hidden == 0), face):
        corners = cv2.goodFeaturesToTrack(old, 48, 0.01, FLOW_FACE / 20, mask=area)
        if corners is None or len(corners) < MIN_CORNERS:
            continue
        moved, status, _ = cv2.calcOpticalFlowPyrLK(
            old, new, corners, np.empty_like(corners), winSize=(15, 15)
        )
        found = status.ravel() > 0
        if found.sum() < MIN_CORNERS:
            continue
        matrix, agree = cv2.estimateAffinePartial2D(
            corners[found], moved[found], ransacReprojThreshold=1
        )
        if matrix is not None and agree.sum() >= max(MIN_CORNERS, len(corners) / 2):
            return affine.compose(affine.invert(to_small), affine.compose(matrix, to_small))
    return None
