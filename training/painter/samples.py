"""The fill's samples: clean faces with a hole, as the estimator's crop and the painter's window."""

from collections import defaultdict
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facemend.detection.hole import Hole
from facemend.fill.canvas import MIDLINE
from facemend.fill.estimator import cropped
from facemend.fill.filler import HiddenFace, Reference
from facemend.fill.hint import from_reference
from facemend.fill.painter import places_in_crop
from facemend.fill.planes import shown, stacked
from facemend.frame.mesh import MeshFrame
from facemend.geometry import affine, regions
from facemend.locate.face import LocatedFace
from facemend.locate.pose import BLANK, CROP_SIDE, Pose
from training import camera
from training.faces import Portrait, mirrored, wobble
from training.holes import Holes
from training.materials import noise

SOURCE_FACE = 300.0  # pixels: larger faces are shrunk to this as they are read
# Real photos and sharp ones are the scarcest. London's turned heads repeat its people.
CHANCES = {"faker": 1.3, "fairface": 1.0, "sfhq-t2i": 0.9, "london-turned": 0.4, "canada": 0.8}
DARK_SKIN, DARK_CHANCE = 125, 1.6  # grey level of the cheeks; there are too few such faces
# In face sizes. The painter's features stay near their true places, so that it can draw them
# sharply. Its outline strays as the landmarker's does, so that it learns to meet a visible jaw.
OUTLINE_WOBBLE, FEATURE_SHARE = 0.016, 0.25
GUESS_WOBBLE, HINT_WOBBLE = 0.02, 0.014
BEND = 0.016  # how far a face is bent, so that no two samples show just the same person
HINTED = 0.25  # the share of the samples
_CELL = 8  # pixels: a bend is worked out this coarsely


@dataclass(frozen=True)
class Scale:
    faces: tuple[int, int]  # the range of sizes
    window: tuple[int, int]  # rows, columns: wider than the face, so that eyes and ears are in it
    n_samples: int


SCALES = Scale((108, 172), (128, 192), 48), Scale((172, 252), (160, 272), 28)


class Sampler:
    def __init__(self, portraits: list[Portrait], holes: Holes, frame: MeshFrame) -> None:
        self.holes, self.frame, self.sources = holes, frame, [_shrunk(p) for p in portraits]
        self.sizes = np.array([Pose.of(points).size for _, points in self.sources])
        self.chances = np.array([_chance(p, *s) for p, s in zip(portraits, self.sources)])
        photos = defaultdict(list)
        for index, portrait in enumerate(portraits):
            photos[portrait.person] += [index] * (abs(portrait.yaw) < 20)
        self.others = [[n for n in photos[p.person] if n != i] for i, p in enumerate(portraits)]

    def batch(self, rng: Generator) -> list[tuple]:
        scale = SCALES[rng.integers(len(SCALES))]
        return [self.sample(rng, scale) for _ in range(scale.n_samples)]

    def sample(self, rng: Generator, scale: Scale) -> tuple:
        """The crop's planes and truth; the window's planes, which hold the truth, and its hole;
        and where the window's cells lie in the crop."""
        size = rng.uniform(*scale.faces)
        chances = self.chances * np.minimum(1.08 * self.sizes / size, 1) ** 6  # seldom enlarged
        index = rng.choice(len(chances), p=chances / chances.sum())
        source = mirrored(*self.sources[index]) if rng.random() < 0.5 else self.sources[index]
        side = _CELL * int(max(1.65 * size, scale.window[1]) / _CELL + 1)
        rgb, points, beyond = _posed(rng, *source, size, side)
        hole = self.holes.place(rng, points, beyond.shape) & ~beyond
        if not hole.any():
            return self.sample(rng, scale)
        unknown = hole | beyond
        shape = LocatedFace.at(points).shape_under(unknown)
        face, hint = HiddenFace(rgb, shape, Hole(hole, unknown, hole)), None
        if rng.random() < HINTED:
            hint = self._hint(rng, face, source, self.others[index])

        guessed = self._guessed(rng, points, shape.visible, size)
        to_crop, picture = Pose.of(guessed).to_crop(), shown(rgb, ~unknown)
        on_face = regions.hull_mask(points, hole.shape).view(np.uint8)
        truth = cv2.merge([rgb, hole * (80 + 175 * on_face)])
        truth = affine.resample(truth, to_crop, (CROP_SIDE, CROP_SIDE), 0)
        crop = cropped(picture, hint, guessed, to_crop)

        errors = wobble(rng, self.frame.shapes, OUTLINE_WOBBLE if rng.random() < 0.5 else 0.003)
        errors[17:70] *= FEATURE_SHARE
        points = points + size * errors
        window = _window(rng, hole, points, scale.window)
        corner, picture = regions.corner(window), picture[window]
        picture[..., :3] = rgb[window]
        planes = stacked(picture, None if hint is None else hint[window], points - corner)
        places = places_in_crop(
            affine.compose(to_crop, affine.resizing(1, 1, *-corner)), scale.window
        )
        return crop, truth, planes, hole[window], places

    def _guessed(self, rng: Generator, points: NDArray, visible: NDArray, size: float) -> NDArray:
        """The landmarks as the landmarker gives them: where hidden, nearer to the usual."""
        to_mean, doubt = self.frame.align(points), np.where(visible, 1e-4, 3e-2)[:, None]
        usual = self.frame.shapes.denoise(affine.apply(to_mean, points), doubt.repeat(2, 1))
        errors = rng.uniform(0.5, 1) * (affine.apply(affine.invert(to_mean), usual) - points)
        errors += size * wobble(rng, self.frame.shapes, GUESS_WOBBLE)
        return points + errors * np.where(visible, 0.35, 1)[:, None]

    def _hint(self, rng: Generator, face: HiddenFace, source: tuple, others: list[int]) -> NDArray:
        """As far as it is to be trusted, the person on another day. Otherwise a stranger."""
        trust = rng.uniform(0.3, 1)
        if rng.random() > trust:
            source = self.sources[rng.integers(len(self.sources))]
        elif others and rng.random() < 0.7:
            source = self.sources[rng.choice(others)]
        image, points = source
        size = Pose.of(points).size
        points = points + size * (
            wobble(rng, self.frame.shapes, HINT_WOBBLE) + rng.normal(0, 0.004, points.shape)
        )
        hint = from_reference(self.frame, face, Reference(image, points), trust)
        seen, rgb = hint[..., 3] > BLANK, cv2.cvtColor(hint, cv2.COLOR_RGBA2RGB)
        light = np.exp(rng.uniform(0.04, 0.25) * noise(rng, len(rgb), rng.integers(3, 12))[..., 0])
        rgb = cv2.multiply(rgb, cv2.merge([light.astype(np.float32)] * 3), dtype=cv2.CV_8U)
        rgb = camera.grade(rng, rgb, 0.35)
        if rng.random() < 0.4:  # a small photo, or a linear estimate
            rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.6, 3.5))
        return shown(rgb, seen, trust)


def _posed(rng: Generator, image: NDArray, points: NDArray, size: float, side: int) -> tuple:
    """A face of `size`, bent a little and graded; its landmarks; and what is beyond its photo."""
    pose, wide = Pose.of(points), np.exp(rng.normal(0, 0.035))
    view = replace(pose, roll=pose.roll + rng.normal(0, 0.06)).to_crop(side, size)
    stretch = affine.resizing(wide, 1 / wide, side / 2 * (1 - 1 / wide), side / 2 * (1 - wide))
    view = affine.compose(stretch, view)
    if (zoom := affine.scale_of(view)) < 0.7:
        image = cv2.GaussianBlur(image, (5, 5), 0.3 / zoom)
    waves, phases = rng.normal(0, 3.5 / size, (2, 6)), rng.uniform(0, 7, 6)
    heights = rng.normal(0, BEND * size / np.sqrt(3), (6, 2))

    def bend(places: NDArray) -> NDArray:
        return np.sin((places @ waves + phases).astype(np.float32)) @ heights

    cells = np.arange(-_CELL, side + _CELL, _CELL) + (_CELL - 1) / 2
    cells = np.stack(np.meshgrid(cells, cells), -1)
    where = affine.apply(affine.invert(view), cells + bend(cells)).astype(np.float32)
    where = cv2.resize(where, None, fx=_CELL, fy=_CELL)[_CELL:-_CELL, _CELL:-_CELL]
    rgb = cv2.remap(image, where, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    beyond = cv2.inRange(where, (0, 0), (image.shape[1] - 1, image.shape[0] - 1)) == 0
    points = straight = affine.apply(view, points)
    for _ in range(4):
        points = straight - bend(points)
    rgb = camera.grade(rng, camera.relight(rng, rgb) if rng.random() < 0.3 else rgb, 0.85)
    return camera.degrade(rng, rgb) if rng.random() < 0.35 else rgb, points, beyond


def _shrunk(portrait: Portrait) -> tuple[NDArray, NDArray]:
    image, points = portrait.read()
    scale = min(SOURCE_FACE / Pose.of(points).size, 1)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return image, affine.apply(affine.resizing(scale, scale), points)


def _chance(portrait: Portrait, image: NDArray, points: NDArray) -> float:
    x, y = points[[28, 29, 82, 83]].astype(int).clip(0, np.subtract(image.shape[1::-1], 1)).T
    chance = CHANCES.get(portrait.path.parent.name, 1) / (1 + (portrait.eyewear == "maybe"))
    return chance * (DARK_CHANCE if image[y, x].mean() < DARK_SKIN else 1)


def _window(rng: Generator, hole: NDArray, points: NDArray, shape: tuple) -> tuple[slice, slice]:
    """Centred on the face's midline, and mostly at a height where much of it is hole."""
    height, width = shape
    chances = np.convolve(hole.sum(1), np.hanning(height + 60)[30:-30], "valid") ** 3 + 1e-9
    top = int(rng.choice(len(chances), p=chances / chances.sum()))
    left = round(points[MIDLINE, 0].mean() + rng.normal(0, 2) - (width - 1) / 2)
    left = int(np.clip(left, 0, hole.shape[1] - width))
    return slice(top, top + height), slice(left, left + width)
