"""One photo as someone works on it: their corrections and references, and the call they make."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facemend.api import detect, restore
from facemend.errors import FacemendError, NoFaceError
from facemend.files.photos import Photo, read_photo
from facemend.model.model import Model
from facemend.result import Face, Result
from facemend.web.strokes import Stroke, apply_strokes


@dataclass(frozen=True)
class Choices:
    """`face` counts as `select=` does, and None is all of them. Variant 0 is the likeliest."""

    method: str = "fusion"
    face: int | None = None
    variant: int = 0


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    photo: Photo
    faces: list[Face]

    @classmethod
    def take(cls, path: Path, model: Model) -> "Upload":
        """Read the file at `path`, which must show a face, and delete it whether it does or not."""
        try:
            photo = read_photo(path)
        except FacemendError as error:
            raise type(error)(str(error).replace(str(path), path.name)) from error
        finally:
            path.unlink(missing_ok=True)
        faces = detect(photo, model=model).faces
        if not faces:
            raise NoFaceError(
                f"No face found in {path.name}. Try a photo in which the face is larger, "
                "upright and turned to the camera."
            )
        return cls(path.name, photo, faces)


@dataclass(eq=False)
class Visit:
    model: Model
    upload: Upload
    references: list[Upload] = field(default_factory=list)
    strokes: list[Stroke] = field(default_factory=list)
    _latest: dict[Choices, Result] = field(default_factory=dict, init=False)

    def strokes_on(self, face: int | None) -> list[Stroke]:
        """A stroke belongs to the face nearest its middle."""
        centres = np.array([np.reshape(f.box, (2, 2)).T @ (1, 0.5) for f in self.upload.faces])
        return [
            stroke
            for stroke in self.strokes
            if face in (None, np.linalg.norm(centres - stroke.points.mean(0), axis=1).argmin())
        ]

    def undo(self, face: int | None) -> None:
        for stroke in self.strokes_on(face)[-1:]:
            self.strokes.remove(stroke)

    def reset(self, face: int | None) -> None:
        for stroke in self.strokes_on(face):
            self.strokes.remove(stroke)

    def mask(self, choices: Choices) -> NDArray[np.bool_]:
        """What an automatic run fills, as corrected.

        That is the detected occluder with its margin. A given mask is filled exactly, so without
        the margin the first stroke would leave a rim of occluder to bleed over the whole fill.
        """
        return apply_strokes(self._automatic(choices).changed, self.strokes_on(choices.face))

    def restore(self, choices: Choices, mask: NDArray) -> Result:
        """Fill `mask` if it was corrected, and otherwise run as the command does with none."""
        guidance = {
            "references": [reference.photo for reference in self.references],
            "seed": choices.variant or None,
        }
        if self.strokes_on(choices.face):
            # The mask covers the chosen face alone, and blanking it may reorder faces of one size.
            return self._restore(replace(choices, face=None), mask=mask, **guidance)
        if any(guidance.values()):
            return self._restore(choices, **guidance)
        return self._automatic(choices)

    def _automatic(self, choices: Choices) -> Result:
        plain = replace(choices, variant=0)
        if plain not in self._latest:
            self._latest = {plain: self._restore(plain)}
        return self._latest[plain]

    def _restore(self, choices: Choices, **options: Any) -> Result:
        select = "all" if choices.face is None else choices.face
        return restore(
            self.upload.photo, model=self.model, method=choices.method, select=select, **options
        )
