"""The bundled donors: sharp generated faces that lend their detail to large ones."""

from dataclasses import dataclass
from functools import cache

import cv2
import imagecodecs
import numpy as np
from numpy.typing import NDArray

from facemend import networks
from facemend.fill.filler import Reference
from facemend.fill.finish import Finish
from facemend.fill.sources import DONOR, Source
from facemend.locate import scheme

THUMBNAIL_UNIT = 80  # the thumbnails are stored as int8, with this many levels to 1


@dataclass(frozen=True, eq=False)
class Donors:
    """Label `2 i` is face `i`, and `2 i + 1` its mirror image."""

    files: list[NDArray]  # a JPEG for each face
    landmarks: NDArray
    thumbnails: NDArray
    finishes: Finish  # of arrays
    bearded: NDArray
    wrinkled: NDArray

    @staticmethod
    @cache
    def bundled() -> "Donors":
        with np.load(networks.BUNDLED / "donors.npz") as arrays:
            files = np.split(arrays["files"], arrays["ends"][:-1])
            points, small = arrays["landmarks"].astype(float), arrays["thumbnails"]
            flipped = points[:, scheme.MIRROR] * [-1, 1]
            flipped[..., 0] += arrays["widths"][:, None] - 1
            finishes = Finish(*arrays["finishes"].repeat(2, 0).T)
            traits = [arrays[name].repeat(2) for name in ("bearded", "wrinkled")]
        small = np.stack([small, small[:, :, ::-1]], 1).reshape(2 * len(files), -1)
        points = np.stack([points, flipped], 1).reshape(-1, scheme.N_POINTS, 2)
        return Donors(files, points, small / np.float32(THUMBNAIL_UNIT), finishes, *traits)

    def source(self, label: int) -> Source:
        rgb = imagecodecs.jpeg8_decode(self.files[label // 2].tobytes())
        picture = Reference(cv2.flip(rgb, 1) if label % 2 else rgb, self.landmarks[label])
        return Source(picture, Finish(*(values[label] for values in self.finishes)), DONOR)
