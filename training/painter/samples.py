"""The painter's samples: windows across clean faces, each with a hole and the estimate in it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facemend.detection.hole import Hole
from facemend.fill import painter, structure
from facemend.fill.canvas import MIDLINE
from facemend.fill.filler import HiddenFace
from facemend.fill.fusion import FusionFiller
from facemend.frame import texture
from facemend.geometry import affine
from facemend.locate.face import Shape
from facemend.locate.pose import Pose
from facemend.model.model import Model
from training import camera
from training.faces import Portrait, mirrored, wobble
from training.holes import Holes

MIN_WIDTH, SOURCE_FACE = 100, 300.0  # in pixels: smaller faces are left out, larger ones shrunk
# Real photos and sharp ones are the scarcest. London's turned heads repeat its people.
CHANCES = {"faker": 1.7, "london": 1.3, "congress": 1.3, "sfhq": 1.1, "sfhq-t2i": 0.75,
           "fairface": 0.6, "london-turned": 0.5}  # fmt: skip
LINEAR_SHARE = 0.05  # of the estimates are not refined, as those of users' own models are not
# In face sizes. Features stay near their true places, so that the painter can draw them sharply.
# The outline strays as the landmarker's does, so that it learns to meet a visible jaw.
OUTLINE_WOBBLE, FEATURE_SHARE = 0.016, 0.3


@dataclass(frozen=True)
class Scale:
    faces: tuple[int, int]  # the range of sizes
    window: tuple[int, int]  # rows, columns: as wide as the face, so that both eyes are in it
    n_samples: int
    chance: float


SCALES = (
    Scale((115, 150), (112, 160), 7, 0.14),
    Scale((150, 190), (128, 208), 5, 0.24),
    Scale((190, 232), (144, 256), 4, 0.62),
)


class Sampler:
    def __init__(self, portraits: list[Portrait], holes: Holes, model: Model) -> None:
        portraits = [p for p in portraits if p.width >= MIN_WIDTH]
        self.holes, self.model, self.sources = holes, model, [_shrunk(p) for p in portraits]
        self.fillers = [FusionFiller(model, model.frame, 0), _LinearFiller(model, model.frame, 0)]
        self.sizes = np.array([Pose.of(points).size for _, points in self.sources])
        self.chances = np.array(
            [CHANCES.get(p.path.parent.name, 1) / (1 + (p.eyewear == "maybe")) for p in portraits]
        )

    def batch(self, rng: Generator) -> list[tuple]:
        scale = SCALES[rng.choice(len(SCALES), p=[scale.chance for scale in SCALES])]
        return [self.sample(rng, scale) for _ in range(scale.n_samples)]

    def sample(self, rng: Generator, scale: Scale) -> tuple:
        """The network's planes, the true RGB in their units, and where that counts."""
        size = rng.uniform(*scale.faces)
        rgb, points, beyond = self._photo(rng, size)
        hole = self.holes.place(rng, points, beyond.shape) & ~beyond
        errors = wobble(rng, self.model, OUTLINE_WOBBLE if rng.random() < 0.5 else 0.002)
        errors[17:70] *= FEATURE_SHARE
        points = points + size * errors
        window = _window(rng, hole, points, scale.window)
        unknown, wanted = hole | beyond, np.zeros_like(hole)
        wanted[window] = unknown[window]
        if not wanted.any():
            return self.sample(rng, scale)
        shape = Shape(points, np.ones(len(points), bool), np.zeros(len(points)))
        face = HiddenFace(rgb, shape, Hole(wanted, unknown, np.zeros_like(hole)))
        filler = self.fillers[int(rng.random() < LINEAR_SHARE)]
        draft = painter.drafted(face, window, filler.in_frame(face, filler.estimate))
        exposure = np.float32(texture.exposure_for(painter.skin_of(face)[0]))
        points = points - (window[1].start, window[0].start)
        planes = painter.planes_of(draft / exposure, unknown[window], points, seed=0)
        truth = (rgb[window] / exposure - painter.MIDDLE) / painter.UNIT
        truth = np.where(hole[window][..., None], truth, planes[..., :3])
        return planes, truth.astype(np.float32), hole[window].astype(np.float32)

    def _photo(self, rng: Generator, size: float) -> tuple[NDArray, NDArray, NDArray]:
        """An upright face of `size`, its landmarks, and what lies beyond its photo."""
        chances = self.chances * np.minimum(1.08 * self.sizes / size, 1) ** 6  # seldom enlarged
        image, points = self.sources[rng.choice(len(chances), p=chances / chances.sum())]
        if rng.random() < 0.5:
            image, points = mirrored(image, points)
        pose, side, wide = Pose.of(points), round(1.7 * size), np.exp(rng.normal(0, 0.03))
        view = replace(pose, roll=pose.roll + rng.normal(0, 0.06)).to_crop(side, size)
        stretch = affine.resizing(wide, 1 / wide, side / 2 * (1 - 1 / wide), side / 2 * (1 - wide))
        view = affine.compose(stretch, view)
        if (zoom := affine.scale_of(view)) < 0.7:
            image = cv2.GaussianBlur(image, (3, 3), 0.3 / zoom)
        beyond = cv2.warpAffine(np.full(image.shape[:2], 255, np.uint8), view, (side, side)) < 255
        rgb = cv2.warpAffine(image, view, (side, side), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
        rgb = camera.grade(rng, camera.relight(rng, rgb) if rng.random() < 0.2 else rgb, 0.6)
        rgb = camera.degrade(rng, rgb) if rng.random() < 0.2 else rgb
        return rgb, affine.apply(view, points), beyond


class _LinearFiller(FusionFiller):
    def estimate(self, planes: NDArray, hidden: NDArray, landmarks: NDArray) -> texture.Texture:
        return texture.Texture(structure.estimate(self.model, planes, hidden))


def _shrunk(portrait: Portrait) -> tuple[NDArray, NDArray]:
    image, points = portrait.read()
    scale = min(SOURCE_FACE / Pose.of(points).size, 1)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return image, affine.apply(affine.resizing(scale, scale), points)


def _window(rng: Generator, hole: NDArray, points: NDArray, shape: tuple) -> tuple[slice, slice]:
    """Centred on the face's midline, and mostly at a height where much of it is hole."""
    height, width = shape
    chances = np.convolve(hole.sum(1), np.hanning(height + 40)[20:-20], "valid") ** 4 + 1e-9
    top = int(rng.choice(len(chances), p=chances / chances.sum()))
    left = round(points[MIDLINE, 0].mean() + rng.normal(0, 2) - (width - 1) / 2)
    left = int(np.clip(left, 0, hole.shape[1] - width))
    return slice(top, top + height), slice(left, left + width)
