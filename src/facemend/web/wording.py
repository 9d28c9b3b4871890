"""What the page says. It has controls where the library's advice names keywords and flags."""

from facemend.errors import FacemendError, LandmarkError, MaskError, NoFaceError
from facemend.geometry import regions
from facemend.model.model import Model
from facemend.result import Face
from facemend.web.editor import Outcome, Patch
from facemend.web.edits import Edit
from facemend.web.previews import HOTTEST_ERROR

LEGEND = (
    "Purple is no error expected, green is some, and yellow is "
    f"{HOTTEST_ERROR:.0%} of the range from black to white, or more."
)
NO_UNCERTAINTY = "Only fusion, with the bundled model, estimates its uncertainty."
TOO_LARGE = "is larger than 1 GB: scale it down, or use facemend restore."
OUT_OF_MEMORY = "This computer has too little free memory for that. Try a smaller photo."
FAULT = "facemend failed, through no fault of yours. The terminal that runs it has the details."
NOT_UNDERSTOOD = "facemend did not understand the page. If it was updated, reload the page."
_NOTHING_LEFT = 0.9  # of a face: hidden this far, its fill owes next to nothing to the person


def advice(error: FacemendError, name: str) -> str:
    """`error`, which came of the photo called `name`, in the page's terms."""
    match error:
        case NoFaceError():
            return (
                f"No face found in {name}. Try a photo in which the face is larger, upright and "
                "turned to the camera."
            )
        case MaskError():
            return "The strokes cover too much of the photo. Erase some of them, or undo."
        case LandmarkError():
            return "This model needs a landmark file for each photo: use facemend restore."
    return str(error)


def kinds(face: Face) -> dict[str, str]:
    """How much of the face each kind that was found hides."""
    found = dict.fromkeys([*face.occluders, *face.removed])
    return {kind: f"hides {_percent(face.occluders.get(kind, 0))}" for kind in found}


def note(edit: Edit, outcome: Outcome, model: Model) -> str:
    """What was done to one face."""
    if not edit.restoring:
        return "Left as it is."
    face, patch = outcome.face, outcome.patch
    text = _filled(face, patch, edit, model) if patch else _unfilled(face, edit)
    spared = (f" Face {other} is spared: choose it to paint on it." for other in outcome.spared)
    return text + "".join(spared)


def _unfilled(face: Face, edit: Edit) -> str:
    if face.status == "skipped":
        return f"Left as it is: {face.reason}."
    if edit.strokes:
        return "The mask is empty, so nothing is filled."
    if face.occluders:
        return "Left as it is. Tick what to take off, or brush over it."
    return "Nothing hides this face. If something was missed, brush over it."


def _filled(face: Face, patch: Patch, edit: Edit, model: Model) -> str:
    if face.status == "skipped":
        return f"This face cannot be drawn ({face.reason}), so your strokes are only smoothed over."
    if face.status == "clean":
        return "Your strokes are off the face, so they are only smoothed over."
    if not edit.strokes:
        return f"{_percent(face.occluded_fraction).capitalize()} hidden, and filled."
    text = "Filled as you corrected it."
    if face.occluded_fraction > _NOTHING_LEFT:
        text = "Almost none of the face is left to go on, so the fill is a made-up face."
    reach = model.frame.reach(face.landmarks - regions.corner(patch.box), patch.changed.shape)
    beyond = (patch.changed & ~reach).any()
    return f"{text} Strokes beyond the face are only smoothed over." if beyond else text


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
