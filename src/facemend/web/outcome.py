"""What a visit comes to: the previews, the downloads and the words that go with them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facemend.errors import AmbiguousReferenceError, FacemendError, MaskWithoutFaceError
from facemend.files.masks import write_mask
from facemend.geometry.regions import Box
from facemend.result import Face, Result
from facemend.web.previews import HOTTEST_ERROR, close_up, write_previews
from facemend.web.visit import Choices, Visit


@dataclass(frozen=True)
class Outcome:
    """The previews show `view`. There are no `downloads` (photo, mask) if nothing was filled."""

    view: Box
    before: Path
    tinted: Path
    after: Path
    downloads: tuple[Path, Path] | None
    notes: list[str]


def write_outcome(
    folder: Path, visit: Visit, choices: Choices, *, zoomed: bool, uncertainty: bool
) -> Outcome:
    """Restore the photo, and write what the page offers into the empty `folder`."""
    photo, faces = visit.upload.photo, visit.upload.faces
    mask = np.zeros(photo.pixels.shape[:2], bool)
    after, errors, downloads = photo.pixels, None, None
    notes = ["The mask is empty, so nothing is filled. Paint over what hides the face."]
    notes += [_describe(i, face) for i, face in enumerate(faces) if face.status == "skipped"]
    try:
        mask = visit.mask(choices)
        if mask.any():
            result = visit.restore(choices, mask)
            downloads = _write_downloads(folder / "downloads", Path(visit.upload.name), result)
            after, errors = result.image, result.uncertainty if uncertainty else None
            corrected = bool(visit.strokes_on(choices.face))
            notes = _notes(result, corrected=corrected, uncertainty=uncertainty)
    except FacemendError as error:
        notes = [_in_the_pages_terms(error)]
    height, width = photo.pixels.shape[:2]
    chosen = faces if choices.face is None else [faces[choices.face]]
    view = close_up(chosen, mask.shape) if zoomed else (slice(0, height), slice(0, width))
    before, tinted, filled = write_previews(folder, photo, view, mask, after, errors)
    return Outcome(view, before, tinted, filled, downloads, notes)


def _write_downloads(folder: Path, name: Path, result: Result) -> tuple[Path, Path]:
    photo, mask = folder / f"{name.stem}-restored{name.suffix}", folder / f"{name.stem}-mask.png"
    result.save(photo)
    write_mask(mask, result.changed)
    return photo, mask


def _notes(result: Result, *, corrected: bool, uncertainty: bool) -> list[str]:
    if corrected:
        notes = ["Filled the mask as you corrected it."]
    else:
        notes = [_describe(index, face) for index, face in enumerate(result.faces)]
    if uncertainty and result.uncertainty is None:
        notes.append("Only fusion, with the bundled model, estimates its uncertainty.")
    elif uncertainty:
        notes.append(
            "Uncertainty runs from purple (no error expected) through green to yellow "
            f"({HOTTEST_ERROR:.0%} of the range from black to white, or more)."
        )
    attachments = result.original.source.attachments
    return notes + [f"The download is without the original's {name}." for name in attachments]


def _describe(index: int, face: Face) -> str:
    if face.status == "restored":
        return f"Face {index}: {face.occluded_fraction:.0%} hidden, and filled."
    return f"Face {index}: {face.reason or 'nothing hides it'}, so it is left alone."


def _in_the_pages_terms(error: FacemendError) -> str:
    """The library's advice names keywords and flags, where the page has controls."""
    cause = str(error).partition(": ")[0]
    if isinstance(error, AmbiguousReferenceError):
        return f"{cause}: choose one under Face."
    if isinstance(error, MaskWithoutFaceError):
        return f"{cause}: erase some of it."
    return str(error)
