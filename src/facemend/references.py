"""The caller's reference photos, read and matched to the faces."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from facemend.channels import Channels, read_as_rgb
from facemend.detection import network
from facemend.errors import AmbiguousReferenceError, NoFaceError, OptionError
from facemend.files.decoding import name_of
from facemend.fill.filler import Reference
from facemend.frame.frame import Frame
from facemend.pixels import as_rgb8
from facemend.plan import Plan, hole_for


def by_face(
    references: Any, frame: Frame, plans: list[Plan], channels: Channels
) -> dict[int, tuple[Reference, ...]]:
    """`references=` as each face's own. A plain list is of the one face that is to be filled."""
    if not isinstance(references, Mapping):
        to_fill = [index for index, plan in enumerate(plans) if plan.hole.wanted.any()]
        if _listed(references) and len(to_fill) > 1:
            raise AmbiguousReferenceError(
                f"references show one person, and {len(to_fill)} faces are to be filled: "
                "choose one with select= or --select"
            )
        references = {to_fill[0] if to_fill else 0: references}
    for index in references:
        if not isinstance(index, int | np.integer) or index < 0:
            raise OptionError(f"the keys of references must be face indices, not {index!r}")
        if plans and index >= len(plans):
            raise OptionError(
                f"references are for face {index}, and this photo has faces 0 to {len(plans) - 1}"
            )
    return {
        int(index): tuple(
            read(frame, photo, n, channels) for n, photo in enumerate(_listed(photos))
        )
        for index, photos in references.items()
    }


def _listed(photos: Any) -> list[Any]:
    if photos is None:
        return []
    return list(photos) if isinstance(photos, list | tuple) else [photos]


def read(frame: Frame, source: Any, number: int = 0, channels: Channels = "rgb") -> Reference:
    """A photo's largest face; or, for a (photo, landmarks) pair, the face at those landmarks."""
    if isinstance(source, Reference):  # a batch reads each only once
        return source
    is_pair = isinstance(source, tuple) and len(source) == 2
    source, landmarks = source if is_pair else (source, None)
    rgb = as_rgb8(read_as_rgb(source, channels).pixels)
    faces = frame.locate(rgb, landmarks=landmarks)
    if not faces:
        name = name_of(source, str(number))
        raise NoFaceError(f"no face found in reference {name}: use a clear photo of the person")
    found = network.detect(rgb, faces[0])
    return Reference(rgb[found.box], found.landmarks, hole_for(frame, found, "all")[1].unknown)
