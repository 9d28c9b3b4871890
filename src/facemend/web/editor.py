"""One photo's faces, each restored by a call of its own, so that no edit can change another's."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facemend.api import detect, restore
from facemend.errors import NoFaceError
from facemend.files.photos import Photo
from facemend.geometry import regions
from facemend.geometry.regions import Box
from facemend.methods import METHODS
from facemend.model.model import Model
from facemend.result import Detection, Face, Result
from facemend.web.edits import Edit, draw_strokes

DEFAULT_METHOD = next(iter(METHODS))
_MARGIN = 4  # pixels around a patch, so that its preview fades out as it is scaled


@dataclass(frozen=True, eq=False)
class Patch:
    """The part of a result that holds all that changed."""

    box: Box
    changed: NDArray
    pixels: NDArray
    uncertainty: NDArray | None

    @classmethod
    def of(cls, result: Result) -> "Patch | None":
        if not result.changed.any():
            return None
        box = regions.box_of(result.changed, _MARGIN)
        errors = None if result.uncertainty is None else result.uncertainty[box].copy()
        return cls(box, result.changed[box].copy(), result.image[box].copy(), errors)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What an edit came to. `spared` are the other faces that its strokes ran over."""

    face: Face
    patch: Patch | None = None
    spared: tuple[int, ...] = ()


class Editor:
    """A photo, its faces, and each face's latest outcome. Any thread may call it."""

    def __init__(self, name: str, photo: Photo, model: Model) -> None:
        self.name, self.photo, self.model = name, photo, model
        self._detections: dict[str, Detection] = {}
        self._outcomes: dict[int, dict[Edit, Outcome]] = {}
        self._lock = Lock()
        self.faces = self.detection(DEFAULT_METHOD).faces
        if not self.faces:
            raise NoFaceError(f"no face found in {name}")

    def detection(self, method: str) -> Detection:
        """Some methods have a detector of their own. All find the same faces."""
        if method not in self._detections:
            self._detections[method] = detect(self.photo, method=method, model=self.model)
        return self._detections[method]

    def outcome(self, index: int, edit: Edit, references: Sequence["Editor"] = ()) -> Outcome:
        with self._lock:
            known = self._outcomes.setdefault(index, {})
            # Strokes are drawn on what this plainer edit fills, so both outcomes are kept.
            plain = Edit(edit.method, edit.remove)
            if not edit.restoring:
                return Outcome(self.faces[index])
            if edit.strokes and plain not in known:
                known[plain] = self._restore(index, plain)
            if edit not in known:
                under = known[plain].patch if edit.strokes else None
                known[edit] = self._restore(index, edit, references, under)
            self._outcomes[index] = {key: known[key] for key in (plain, edit) if key in known}
            return known[edit]

    def _restore(
        self,
        index: int,
        edit: Edit,
        references: Sequence["Editor"] = (),
        under: Patch | None = None,
    ) -> Outcome:
        detection = self.detection(edit.method)
        found = detection.faces[index]
        if not (edit.strokes or edit.remove or found.status == "occluded"):
            return Outcome(found)
        mask, spared = self._painted(index, edit, under) if edit.strokes else (None, ())
        guides: list[Any] = [(each.photo, each.faces[0].landmarks) for each in references]
        has_kinds = found.occluders or found.removed
        result = restore(
            self.photo,
            detection=detection,
            select=index,
            remove=edit.remove if has_kinds else None,
            mask=mask,
            method=edit.method,
            model=self.model,
            references={index: guides},
            seed=edit.variant or None,
        )
        return Outcome(result.faces[index], Patch.of(result), spared)

    def _painted(
        self, index: int, edit: Edit, under: Patch | None
    ) -> tuple[NDArray, tuple[int, ...]]:
        """The mask of `under` with the strokes on it, which add nothing on another's face."""
        before, mask = self.mask([under]), self.mask([under])
        draw_strokes(mask, edit.strokes)
        ours, spared = self.faces[index], []
        for other in self.faces[:index] + self.faces[index + 1 :]:
            box = regions.box_around(other.landmarks, 1, mask.shape)
            theirs = mask[box] & ~before[box] & _outline(other, box) & ~_outline(ours, box)
            if theirs.any():
                mask[box] &= ~theirs
                spared.append(self.faces.index(other))
        return mask, tuple(spared)

    def mask(self, patches: Sequence[Patch | None]) -> NDArray:
        mask = np.zeros(self.photo.pixels.shape[:2], bool)
        for patch in filter(None, patches):
            mask[patch.box] |= patch.changed
        return mask

    def image(self, patches: Sequence[Patch | None]) -> NDArray:
        """As in `restore`, the largest face is the nearest, and lies on top."""
        image = self.photo.pixels.copy()
        for patch in filter(None, reversed(patches)):
            image[patch.box][patch.changed] = patch.pixels[patch.changed]
        return image


def _outline(face: Face, box: Box) -> NDArray:
    return regions.hull_mask(face.landmarks - regions.corner(box), regions.shape_of(box))
