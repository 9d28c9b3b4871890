"""Locate, detect, fill, blend. Everything that restores a face goes through here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from numpy.typing import ArrayLike, NDArray

from facemend.detection.neighbours import without_neighbours
from facemend.detection.occlusion import Occlusion
from facemend.fill.filler import HiddenFace, Reference
from facemend.geometry import regions
from facemend.geometry.regions import Box
from facemend.locate.face import LocatedFace
from facemend.locate.given import Landmarks
from facemend.model.model import Model
from facemend.plan import Plan
from facemend.stages import Method


@dataclass(frozen=True, eq=False)
class Patch:
    """New pixels for `box` of the picture. `rgb` and `error` hold where `changed` is True."""

    box: Box
    changed: NDArray
    rgb: NDArray
    error: NDArray | float | None


@dataclass(frozen=True)
class Pipeline:
    """Its steps run in this order, with `plan.plan_holes` between `detect` and `mend`."""

    model: Model
    method: Method

    def locate(
        self, rgb: NDArray, boxes: ArrayLike | None = None, landmarks: Landmarks | None = None
    ) -> list[LocatedFace]:
        return self.model.frame.locate(rgb, boxes, landmarks)

    def detect(self, rgb: NDArray, faces: list[LocatedFace]) -> list[Occlusion]:
        detector = self.method.detector(self.model)
        return [without_neighbours(detector(rgb, face), faces) for face in faces]

    def mend(
        self,
        rgb: NDArray,
        plans: list[Plan],
        references: Mapping[int, tuple[Reference, ...]],
        seed: int | None,
    ) -> Iterator[Patch]:
        """Fill and blend each face from `rgb` alone. The largest is nearest, and comes last."""
        filler, blender = self.method.filler(self.model), self.method.blender(self.model)
        for index, plan in reversed(list(enumerate(plans))):
            if plan.hole.wanted.any():
                shape = plan.occlusion.face.shape_under(plan.hole.unknown, regions.corner(plan.box))
                face = HiddenFace(rgb[plan.box], shape, plan.hole, references.get(index, ()), seed)
                fill = filler(face)
                box = regions.within(plan.box, fill.box)
                yield Patch(box, plan.hole.wanted[fill.box], blender(face, fill), fill.error)
