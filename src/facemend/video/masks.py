"""Between the masks of an occlusion and those of a view's crop."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.occlusion import Occlusion
from facemend.geometry import regions
from facemend.registration.view import View


def by_kind(occlusion: Occlusion) -> list[tuple[str | None, NDArray]]:
    """Each kind's mask. The kind is None for a detector that names none."""
    return [*occlusion.kinds.items()] if occlusion.unnamed is None else [(None, occlusion.unnamed)]


def with_more(occlusion: Occlusion, kind: str | None, hidden: NDArray, view: View) -> Occlusion:
    """`occlusion`, with `hidden` of the view's crop as more of `kind`, or of what has no name."""
    large = (view.spread_over(regions.levels(hidden), view.whole) > 64) & ~occlusion.hidden
    if kind is None:
        return replace(occlusion, unnamed=large | occlusion.hidden)
    return replace(
        occlusion, kinds={**occlusion.kinds, kind: large | occlusion.kinds.get(kind, False)}
    )


def pieces_touching(mask: NDArray, seeds: NDArray) -> NDArray:
    """The connected pieces of `mask` that have a pixel in `seeds`."""
    count, pieces = cv2.connectedComponents(mask.view(np.uint8))
    return mask & (np.bincount(pieces[seeds], minlength=count) > 0).take(pieces.astype(np.intp))
