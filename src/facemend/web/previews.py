"""The scaled-down pictures that the page shows."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.files.comparison import side_by_side
from facemend.files.photos import Photo, write_photo
from facemend.files.source import Metadata, Source
from facemend.geometry.regions import Box, box_around
from facemend.result import Face

HOTTEST_ERROR = 0.15  # of the range from black to white; few filled pixels are expected to pass it
_CLOSE_UP_MARGIN = 0.6  # in face sizes: far enough to show all of a scarf or a hand
_HEAT_OPACITY = 0.75


def close_up(faces: Sequence[Face], shape: tuple) -> Box:
    boxes = np.array([face.box for face in faces])
    corners = np.vstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    return box_around(corners, _CLOSE_UP_MARGIN * boxes[:, 2:].max(), shape)


def write_previews(
    folder: Path, photo: Photo, view: Box, mask: NDArray, after: NDArray, errors: NDArray | None
) -> list[Path]:
    """The part in `view` before, with `mask` tinted, and after; `errors` as a heat map on that."""
    panels = np.hsplit(side_by_side(photo.pixels[view], mask[view], after[view]), 3)
    if errors is not None:
        panels[2] = _heated(panels[2], errors[view])
    profile = Source(metadata=Metadata(icc_profile=photo.source.metadata.icc_profile))
    paths = [folder / f"{name}.jpg" for name in ("before", "mask", "after")]
    for path, panel in zip(paths, panels):
        write_photo(path, panel, Photo(panel, profile))
    return paths


def _heated(panel: NDArray, errors: NDArray) -> NDArray:
    errors = cv2.resize(errors, panel.shape[1::-1], interpolation=cv2.INTER_AREA)
    levels = cv2.convertScaleAbs(errors, alpha=255 / HOTTEST_ERROR)
    heat = cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)[..., ::-1]
    blended = (_HEAT_OPACITY * heat + (1 - _HEAT_OPACITY) * panel).astype(np.uint8)
    return np.where(errors[..., None] > 0, blended, panel)
