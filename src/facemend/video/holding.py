"""Holding on to an occluder that the detector has lost sight of, while the picture is unchanged."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.occlusion import Occlusion
from facemend.registration.alignment import Alignment
from facemend.registration.view import View, grown, mask_in_crop
from facemend.video.masks import by_kind, with_more

HOLD_FRAMES = 6
EDGE = 3  # pixels of the crop
ALIKE = 0.08  # in logarithms: a patch that changed by less shows the same thing, given noise
STILL = 0.85  # of an occluder must be alike: where a hand has left, much skin looks as it did


class Holder:
    """What hid one face in its last frames."""

    def __init__(self) -> None:
        self._lives: dict[str | None, NDArray] = {}  # in the crop: the frames left to each pixel

    def hold(
        self, occlusion: Occlusion, view: View, link: Alignment | None
    ) -> tuple[Occlusion, View]:
        """`occlusion` and `view`, with what was hidden a moment ago and still looks the same."""
        lives = {}
        if link and self._lives:
            same = cv2.blur(link.difference(), (3, 3)) < ALIKE
            for kind, life in self._lives.items():
                moved = link.pull(life, cv2.INTER_NEAREST)
                # No two frames agree along a sharp edge, so that goes by what lies inside it.
                inside, core = (~grown(moved == 0, width) for width in (1, EDGE))
                if np.count_nonzero(same & core) >= STILL * np.count_nonzero(core):
                    stays = grown(same & inside, EDGE) & view.clear
                    lives[kind] = (np.maximum(moved, 1) - 1) * stays
        # A sliver is the edge of something that has moved on.
        held = {kind: grown(~grown(life == 0, 1), 1) for kind, life in lives.items()}
        for kind, mask in by_kind(occlusion):
            seen = mask_in_crop(mask, view.to_crop, share=0.5)
            lives[kind] = np.maximum(lives.get(kind, 0), seen * np.uint8(HOLD_FRAMES + 1))
        self._lives = {kind: life for kind, life in lives.items() if life.any()}

        for kind, mask in held.items():
            if mask.any():
                # The ring that the view keeps around what is hidden lies between old and new.
                occlusion = with_more(
                    occlusion, kind, grown(mask, 1) | (grown(mask, 2) & ~view.clear), view
                )
                view = view.without(mask)
        return occlusion, view
