"""The second network: a face's landmarks, whether it is a face, and what hides it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.locate import scheme
from facemend.locate.pose import BLANK, CROP_FACE, CROP_SIDE, Pose
from facemend.networks import network

OPAQUE = "sunglasses", "mask", "hand", "object", "mark"  # the order of `Reading.kind_odds`
HIDDEN, FRAMES, SHADOW = range(3)  # the order of `Reading.maps`
KIND_CELL = 4  # pixels of the crop
# How far a pose may prove wrong, in face sizes, before the face is cropped and read again.
POSE_TOLERANCE, MAX_PASSES = 0.13, 4
MIN_TURN_ODDS = -3.0  # lenient: a wrong turn costs one reading, which then finds no face
WORTH_REREADING = 0.002  # the hidden share of the crop
# A face is plainly covered if this share of its occluder, and so many pixels, have these odds of
# being hidden and of one kind. If its landmarks are also steady, a second reading changes little.
PLAIN_SHARE, PLAIN_AREA, PLAIN_ODDS, STEADY = 0.6, 0.04 * CROP_FACE**2, 2.0, 0.025
OTHER_SIZES = 0.9, 1.1  # at which a face is looked at again
_MIRRORING = affine.mirroring(CROP_SIDE)


@dataclass(frozen=True, eq=False)
class Reading:
    """What the network makes of one crop. All odds are log-odds."""

    landmarks: NDArray  # 84 x 2, in the picture
    spread: NDArray  # each landmark's expected error, in pixels
    turn_odds: NDArray  # of a face that is upright in the crop, or 1, 2 or 3 quarters clockwise
    maps: NDArray  # of each pixel of the crop being hidden, under a spectacle frame, and shaded
    kind_odds: NDArray  # for each opaque kind and each cell, of it being what hides the cell
    to_crop: NDArray

    @cached_property
    def pose(self) -> Pose:
        return Pose.of(self.landmarks)

    @cached_property
    def face(self) -> NDArray:
        """The pixels of the crop within the face's outline."""
        return regions.hull_mask(affine.apply(self.to_crop, self.landmarks), self.hidden_odds.shape)

    @property
    def face_odds(self) -> float:
        return float(self.turn_odds[0])

    @property
    def hidden_odds(self) -> NDArray:
        return self.maps[HIDDEN]

    @property
    def looseness(self) -> float:
        """The landmarks' mean expected error, in face sizes."""
        return float(self.spread.mean()) / self.pose.size

    def moved(self, similarity: NDArray) -> "Reading":
        """This reading, of the picture that `similarity` leads to."""
        return replace(
            self,
            landmarks=affine.apply(similarity, self.landmarks),
            spread=self.spread * affine.scale_of(similarity),
            to_crop=affine.compose(self.to_crop, affine.invert(similarity)),
        )


def read_face(rgb: NDArray, pose: Pose) -> Reading:
    """Read the face near `pose`."""
    return cross_checked(rgb, followed(rgb, read_crop(rgb, pose.to_crop()), pose))


def followed(rgb: NDArray, reading: Reading, pose: Pose, give_up_below: float = -np.inf) -> Reading:
    """The `reading` at `pose`, made again while the face proves to lie or lean otherwise."""
    quarters = int(reading.turn_odds.argmax())
    if quarters and reading.turn_odds[quarters] > max(MIN_TURN_ODDS, give_up_below):
        turned = replace(pose, roll=pose.roll + quarters * math.pi / 2)
        if (other := read_crop(rgb, turned.to_crop())).face_odds > reading.face_odds:
            reading, pose = other, turned
    for _ in range(MAX_PASSES - 1):
        if reading.face_odds < give_up_below or reading.pose.gap_to(pose) < POSE_TOLERANCE:
            break
        pose = reading.pose
        reading = read_crop(rgb, pose.to_crop())
    return reading


def cross_checked(rgb: NDArray, reading: Reading) -> Reading:
    """`reading`, averaged with one of the mirror image unless the face is plainly bare or covered.

    A second opinion steadies loose guesses and dispels false alarms.
    """
    odds = reading.hidden_odds
    if (hidden := np.count_nonzero(odds > 0)) < WORTH_REREADING * odds.size:
        return reading
    if reading.looseness < STEADY and _plain_area(reading) > max(PLAIN_SHARE * hidden, PLAIN_AREA):
        return reading
    return _with_mirror_image(rgb, reading)


def _plain_area(reading: Reading) -> int:
    """The pixels that are surely hidden by the likeliest kind, and surely by no other."""
    sure = (
        reading.hidden_odds[KIND_CELL // 2 :: KIND_CELL, KIND_CELL // 2 :: KIND_CELL] > PLAIN_ODDS
    )
    odds = reading.kind_odds[:, sure]
    likeliest = odds.sum(1).argmax()
    lead = odds[likeliest] - np.delete(odds, likeliest, 0).max(0)
    return KIND_CELL**2 * int(np.count_nonzero(lead > PLAIN_ODDS))


def read_crop(rgb: NDArray, to_crop: NDArray) -> Reading:
    crop = affine.resample(rgb, to_crop, (CROP_SIDE, CROP_SIDE), BLANK)
    outputs = network("landmarker").run(None, {"crop": crop[None]})
    points, spread, turns, maps, kinds = (output[0] for output in outputs)
    landmarks = affine.apply(affine.invert(to_crop), points)
    return Reading(landmarks, spread / affine.scale_of(to_crop), turns, maps, kinds, to_crop)


def _with_mirror_image(rgb: NDArray, reading: Reading) -> Reading:
    mirrored = read_crop(rgb, affine.compose(_MIRRORING, reading.pose.to_crop()))
    between = affine.compose(reading.to_crop, affine.invert(mirrored.to_crop))
    to_cells = affine.resizing(1 / KIND_CELL, 1 / KIND_CELL)
    between_cells = affine.compose(to_cells, affine.compose(between, affine.invert(to_cells)))
    return replace(
        reading,
        landmarks=(reading.landmarks + mirrored.landmarks[scheme.MIRROR]) / 2,
        maps=_mean(reading.maps, mirrored.maps, between),
        kind_odds=_mean(reading.kind_odds, mirrored.kind_odds, between_cells),
    )


def steadied(rgb: NDArray, reading: Reading) -> Reading:
    """`reading`, with its landmarks averaged over a closer and a wider look."""
    closer, wider = (replace(reading.pose, size=k * reading.pose.size) for k in OTHER_SIZES)
    mirrored = read_crop(rgb, affine.compose(_MIRRORING, wider.to_crop()))
    others = read_crop(rgb, closer.to_crop()).landmarks + mirrored.landmarks[scheme.MIRROR]
    return replace(reading, landmarks=reading.landmarks / 2 + others / 4)


def _mean(ours: NDArray, theirs: NDArray, to_ours: NDArray) -> NDArray:
    moved = ours.copy()
    for source, target in zip(theirs, moved):
        cv2.warpAffine(source, to_ours, target.shape, target, borderMode=cv2.BORDER_TRANSPARENT)
    return (ours + moved) / 2
