"""Planning a large face's hole on a coarse grid. Its rims are many pixels wide anyway."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.head import cut, head_mask, past_the_head
from facemend.detection.hole import Hole
from facemend.detection.occlusion import Occlusion
from facemend.geometry import affine, regions
from facemend.locate.face import LocatedFace

BAND = 3  # an arm is cut again in fine pixels, within so many squares of the coarse cut


@dataclass(frozen=True, eq=False)
class Coarse:
    """`occlusion` has a pixel for each square of `step` pixels in the masks of `fine`."""

    fine: Occlusion
    occlusion: Occlusion
    step: int

    @classmethod
    def of(cls, fine: Occlusion, step: int) -> "Coarse":
        hidden = regions.pooled(fine.hidden, step)
        kinds, free = {}, hidden
        for kind, mask in fine.kinds.items():  # a square has one kind, as a pixel has
            kinds[kind] = free & (regions.pooled(mask, step) if len(fine.kinds) > 1 else True)
            free = free > kinds[kind]
        doubted, shadow = (
            None if mask is None else mask[::step, ::step].copy()
            for mask in (fine.doubted, fine.shadow)
        )
        face = LocatedFace.at(affine.apply(affine.resizing(1 / step, 1 / step), fine.landmarks))
        box = slice(0, hidden.shape[0]), slice(0, hidden.shape[1])
        unnamed = None if fine.unnamed is None else hidden
        coarse = replace(
            fine, face=face, box=box, kinds=kinds, unnamed=unnamed, doubted=doubted, shadow=shadow
        )
        return cls(fine, coarse, step)

    def refined(self, gone: NDArray, hole: Hole) -> tuple[NDArray, Hole]:
        """The occluders that go and their hole, in fine pixels. Occluders keep their own edges."""
        fine, shape = self.fine, self.fine.hidden.shape
        fine_gone, fine_hole = np.zeros(shape, bool), Hole.empty(shape)
        if not gone.any():
            return fine_gone, fine_hole
        going = [kind for kind, mask in self.occlusion.kinds.items() if (mask & gone).any()]
        left = self.occlusion.under(going) > gone
        arm = past_the_head(self.occlusion, left | gone) if left.any() else left
        near = _grown(gone, BAND if arm.any() else 1) > (left > arm)

        small = regions.box_of(hole.unknown | self.occlusion.hidden, 1)
        box = tuple(slice(self.step * span.start, self.step * span.stop) for span in small)
        hidden = fine.hidden[box]

        def enlarged(mask: NDArray) -> NDArray:
            return regions.unpooled(mask[small], self.step)[: hidden.shape[0], : hidden.shape[1]]

        wanted, unknown, shaded = map(enlarged, (hole.wanted, hole.unknown, hole.shaded))
        ours = hidden if going == [*fine.kinds] else fine.under(going)[box]
        fine_gone[box] = enlarged(near) & ours
        if arm.any():
            goes, stays = (enlarged(a > _grown(b, BAND - 1)) for a, b in ((gone, arm), (arm, gone)))
            points = fine.landmarks - self.step * regions.corner(small)
            head = head_mask(points, fine.face.size, hidden.shape)
            fine_gone[box] &= ~cut(fine_gone[box], head, head | goes, stays)
        fine_hole.wanted[box] = (wanted > hidden) | fine_gone[box]
        fine_hole.unknown[box] = unknown | hidden
        fine_hole.shaded[box] = shaded > hidden
        staying = None if hole.staying is None else fine.hidden > fine_gone
        return fine_gone, replace(fine_hole, staying=staying)


def _grown(mask: NDArray, squares: int) -> NDArray:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * squares + 1,) * 2, np.uint8)).view(bool)
