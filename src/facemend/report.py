"""From the plans to what the caller is told."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from facemend.geometry import regions
from facemend.geometry.regions import Box
from facemend.locate import scheme
from facemend.plan import Plan
from facemend.result import Face, Status

_COUNTED_FACE = 96  # the face size at which hidden shares are counted


def describe(plan: Plan, filled: Status) -> Face:
    """`filled` is the status of a face that has a hole."""
    face, points = plan.occlusion.face, plan.occlusion.landmarks
    step = max(round(face.size / _COUNTED_FACE), 1)

    def share(mask: NDArray, outline: NDArray) -> float:
        if not len(outline):  # an aligned crop is all face
            return float(mask.mean())
        mask = mask[::step, ::step]
        inside = regions.hull_mask(outline / step, mask.shape)
        return float(mask[inside].mean()) if inside.any() else 0.0

    features = scheme.REGIONS if len(points) in (68, scheme.N_POINTS) else {}
    kinds = {kind: share(mask, points) for kind, mask in plan.occlusion.kinds.items()}
    part = regions.box_of(plan.removed)
    gone = plan.removed[part]
    return Face(
        box=face.box,
        score=face.score,
        status="skipped" if plan.skipped else filled if plan.hole.wanted.any() else "clean",
        reason=plan.skipped,
        landmarks=face.landmarks.copy(),
        visible=face.shape_under(plan.hidden, regions.corner(plan.box)).visible,
        occluded_fraction=share(plan.hidden, points),
        regions={name: share(plan.hidden, points[part]) for name, part in features.items()},
        occluders={kind: hidden for kind, hidden in kinds.items() if hidden},
        removed=tuple(k for k, mask in plan.occlusion.kinds.items() if (mask[part] & gone).any()),
        yaw=face.yaw,
        roll=face.roll,
    )


def union(masks: Iterable[tuple[Box, NDArray]], shape: tuple) -> NDArray:
    """One mask of a picture of `shape`, from the masks of its boxes."""
    whole = np.zeros(shape[:2], bool)
    for box, mask in masks:
        np.copyto(whole[box], True, where=mask)
    return whole
