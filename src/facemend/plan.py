"""Each face's hole. All are fixed before any is filled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from facemend.detection.choice import removed
from facemend.detection.coarse import Coarse
from facemend.detection.hole import Hole, hole_of
from facemend.detection.kinds import Removal
from facemend.detection.neighbours import outline, territory
from facemend.detection.occlusion import Occlusion
from facemend.errors import OptionError
from facemend.frame.frame import Frame
from facemend.geometry.regions import Box
from facemend.locate.face import LocatedFace

Selection = str | int | Sequence[int]
NO_FACE = "no face in this box"
PLANNED_FACE = 200  # pixels: the hole of a face that is a multiple of this is planned shrunk
TOUCH_SCALE = 1.2  # of a face's outline: a mask that stays outside it is of something else


@dataclass(frozen=True, eq=False)
class Plan:
    """What was found on one face and what will be filled. The masks cover `box`."""

    occlusion: Occlusion
    hidden: NDArray  # all that hides the face
    removed: NDArray  # the occluders that go, without their rim
    hole: Hole
    skipped: str | None = None  # why the face is left alone

    @property
    def box(self) -> Box:
        return self.occlusion.box


def plan_holes(
    frame: Frame, occlusions: Sequence[Occlusion], select: Selection, remove: Removal
) -> list[Plan]:
    """The holes that detection calls for."""
    chosen = selected(select, len(occlusions))
    plans = []
    for index, found in enumerate(occlusions):
        skipped = _why_not(found.face) if index in chosen else "not selected"
        if skipped or not found.hidden.any():
            hole = Hole.empty(found.hidden.shape)
            gone = hole.wanted
        else:
            gone, hole = hole_for(frame, found, remove)
        plans.append(Plan(found, found.hidden, gone, hole, skipped))
    return plans


def hole_for(frame: Frame, found: Occlusion, remove: Removal) -> tuple[NDArray, Hole]:
    """The occluders that go, and the hole that they leave."""
    if (step := int(found.face.size // PLANNED_FACE)) > 1 and len(found.landmarks):
        coarse = Coarse.of(found, step)
        return coarse.refined(*hole_for(frame, coarse.occlusion, remove))
    gone = removed(found, remove)
    hole = hole_of(found, gone) if gone.any() else Hole.empty(gone.shape)
    if found.kinds.keys() <= {"mark"}:  # other kinds go whole, or end at the head
        hole = hole.within(frame.reach(found.landmarks, gone.shape))
    return gone & hole.wanted, hole


def _why_not(face: LocatedFace) -> str | None:
    return face.too_turned() if face.is_face else NO_FACE


def follow_mask(frame: Frame, plans: list[Plan], mask: NDArray) -> list[Plan]:
    """The plans with each face's part of the caller's `mask` as all that is wanted.

    A pixel goes to the face that detection gave it to, or else to the nearest that is not
    skipped. So the mask of all the holes changes no plan, and a stroke on one face changes no
    other's.
    """
    plans = [_vouched_for(plan, mask) for plan in plans]
    faces = [plan.occlusion.face for plan in plans if not plan.skipped]
    unclaimed = mask.copy()
    for plan in plans:
        unclaimed[plan.box] &= ~plan.hole.wanted
    return [_following(frame, plan, mask[plan.box], unclaimed[plan.box], faces) for plan in plans]


def _vouched_for(plan: Plan, mask: NDArray) -> Plan:
    """A box that the caller has also painted a mask on holds a face, whatever the network says."""
    if plan.skipped == NO_FACE and mask[plan.box].any():
        return replace(plan, skipped=plan.occlusion.face.too_turned())
    return plan


def _following(
    frame: Frame, plan: Plan, mask: NDArray, unclaimed: NDArray, faces: list[LocatedFace]
) -> Plan:
    face = plan.occlusion.face
    if plan.skipped:
        return replace(plan, hidden=plan.hidden | (mask & outline(face, plan.box)))
    hole, hidden = plan.hole.within(mask), plan.hidden
    if unclaimed.any():
        added = unclaimed & territory(face, plan.box, faces)
        if hole.wanted.any() or (added & outline(face, plan.box, TOUCH_SCALE)).any():
            reach = frame.reach(plan.occlusion.landmarks, mask.shape)
            unknown = hole.unknown | added | hidden
            hole = replace(hole, wanted=hole.wanted | (added & reach), unknown=unknown)
            hidden = hidden | added
        if hole.staying is not None:
            hole = replace(hole, staying=hole.staying > unclaimed)
    return replace(plan, hidden=hidden, removed=hole.wanted, hole=hole)


def unknown_under(plans: list[Plan], mask: NDArray) -> list[Plan]:
    """The plans with all of `mask` hidden from every fill, for a picture that is blank there."""
    return [
        replace(plan, hole=replace(plan.hole, unknown=plan.hole.unknown | mask[plan.box]))
        for plan in plans
    ]


def selected(select: Selection, count: int) -> set[int]:
    """Which of `count` faces `select` names."""
    if isinstance(select, str) and select in ("all", "largest"):
        return set(range(count if select == "all" else min(count, 1)))
    indices = np.atleast_1d(np.asarray(select, object)).tolist()
    if not all(isinstance(index, int | np.integer) for index in indices):
        raise OptionError(f"select must be 'all', 'largest' or face indices, not {select!r}")
    if count and not all(0 <= index < count for index in indices):
        raise OptionError(f"select must be from 0 to {count - 1} for this photo, not {select!r}")
    return set(indices) if count else set()
