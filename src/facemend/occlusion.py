"""What hides each face of a picture, and the report on it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate import scheme
from facemend.locate.pose import Pose
from facemend.methods.blend import Hole
from facemend.methods.detection import find_hidden, suspected
from facemend.methods.method import Method, Shape
from facemend.model import texture
from facemend.model.model import Model
from facemend.result import Face, Status
from facemend.subjects import Subject

MAX_YAW = 52.0  # degrees; beyond it the far cheek is out of sight and the mesh folds
REACH = 0.55  # how far from a face's box its mesh can lie, in face sizes
# In face sizes, beyond a detected occluder: what is filled with it, and what is doubted. A few of
# its pixels left at the rim would bleed over the whole fill.
FILL_MARGIN, DOUBT_MARGIN = 0.01, 0.018
DOUBT_REACH = 0.1  # how far the network's own suspicions are heeded
_REPORT_FACE = 96  # the face size at which hidden shares are counted


@dataclass(frozen=True, eq=False)
class Occlusion:
    """`hidden` covers `box`, the part of the picture that can matter to `subject`."""

    subject: Subject
    box: Box
    hidden: NDArray

    @property
    def shape(self) -> Shape:
        """The landmarks in `box`. One beyond the picture's edge is not visible."""
        points = self.subject.landmarks - regions.corner(self.box)
        x, y = points.round().astype(int).T
        height, width = self.hidden.shape
        visible = (x >= 0) & (y >= 0) & (x < width) & (y < height)
        visible[visible] = ~self.hidden[y[visible], x[visible]]
        return Shape(points, visible, self.subject.spread)

    def hole(self, mask: NDArray | None) -> Hole:
        """What to fill: this face's part of the caller's `mask`, or what was found and its rim."""
        if mask is not None:
            return Hole(self.hidden, np.ascontiguousarray(mask[self.box]), doubted=False)
        size = self.subject.size
        box = regions.box_of(self.hidden, DOUBT_REACH * size + 2)
        distance = regions.distance_to(self.hidden[box])
        wanted, unknown = np.zeros((2, *self.hidden.shape), bool)
        wanted[box] = distance <= max(FILL_MARGIN * size, 1.5)
        unknown[box] = distance <= max(DOUBT_MARGIN * size, 2)
        if sighting := self.subject.sighting:
            unknown[box] |= suspected(sighting, regions.within(self.box, box))
        return Hole(wanted, unknown, doubted=True)

    def report(self, status: Status, reason: str | None = None) -> Face:
        shape, subject = self.shape, self.subject
        parts = {}
        if len(shape.landmarks):
            step = max(round(subject.size / _REPORT_FACE), 1)
            hidden = np.ascontiguousarray(self.hidden[::step, ::step])
            points = shape.landmarks / step
            fraction = _hidden_share(hidden, points)
            if len(points) in (68, scheme.N_POINTS):
                parts = {n: _hidden_share(hidden, points[p]) for n, p in scheme.REGIONS.items()}
        else:  # an aligned crop is all face
            fraction = float(self.hidden.mean())
        if status != "skipped" and not self.hidden.any():
            status = "clean"
        return Face(
            subject.box,
            subject.score,
            status,
            reason,
            subject.landmarks,
            shape.visible,
            fraction,
            parts,
        )


def _hidden_share(hidden: NDArray, outline: NDArray) -> float:
    inside = regions.hull_mask(outline, hidden.shape)
    return float(hidden[inside].mean()) if inside.any() else 0.0


def too_turned(subject: Subject) -> str | None:
    """Why the face cannot be filled, if that is so."""
    if len(subject.landmarks) != scheme.N_POINTS:
        return None
    yaw = abs(scheme.yaw(affine.apply(Pose.of(subject.landmarks).to_crop(), subject.landmarks)))
    return f"turned about {yaw:.0f} degrees, past {MAX_YAW:.0f}" if yaw > MAX_YAW else None


def _surround(subject: Subject, shape: tuple) -> Box:
    x, y, width, height = subject.box
    corners = np.array([[x, y], [x + width, y + height]])
    return regions.box_around(corners, REACH * max(width, height), shape)


def _outline(subject: Subject, box: Box, shape: tuple, scale: float = 1.0) -> NDArray:
    centre = subject.landmarks.mean(0)
    points = centre + scale * (subject.landmarks - centre)
    return regions.hull_mask(points - regions.corner(box), shape)


def _own(hidden: NDArray, box: Box, subject: Subject, everyone: list[Subject]) -> NDArray:
    """`hidden` less what lies on another face."""
    rows, columns = box
    for other in everyone:
        x, y, width, height = other.box
        near = columns.start - width < x < columns.stop and rows.start - height < y < rows.stop
        if near and other is not subject:
            theirs = _outline(other, box, hidden.shape, 1.1) & ~_outline(subject, box, hidden.shape)
            hidden = hidden & ~theirs
    return hidden


def given(mask: NDArray, subject: Subject, everyone: list[Subject]) -> Occlusion:
    box = _surround(subject, mask.shape)
    hidden = _own(np.ascontiguousarray(mask[box]), box, subject, everyone)
    if len(subject.landmarks) and not (hidden & _outline(subject, box, hidden.shape, 1.2)).any():
        hidden = np.zeros_like(hidden)  # the mask is of something else nearby
    return Occlusion(subject, box, hidden)


def detected(
    rgb: NDArray, model: Model, method: Method, subject: Subject, everyone: list[Subject]
) -> Occlusion:
    box = _surround(subject, rgb.shape)
    hidden = np.zeros(rgb.shape[:2], bool)  # costs only the pages that are written
    if method.has_detector:
        warp = model.warp(subject.landmarks, model.size[0])
        frame, beyond = warp.to_frame(rgb)
        planes = texture.to_planes(frame)
        found = method.detect(model, planes[..., 0] / model.exposure(planes, beyond)) & ~beyond
        where, _ = warp.from_frame(box)
        hidden[box] = cv2.remap(found.view(np.uint8), where, None, cv2.INTER_NEAREST)
    elif cut := find_hidden(rgb, subject.sighted(rgb)):
        hidden[cut[0]] = cut[1]
    return Occlusion(subject, box, _own(hidden[box].copy(), box, subject, everyone))
