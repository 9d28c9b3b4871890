"""Puts occluders on clean faces, so that what lies under them is known."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate import scheme
from facemend.locate.pose import BLANK, Pose
from training import camera, faces, occluders
from training.materials import Materials, window
from training.occluders.hands import SKIN

N_OCCLUDERS, N_BACKDROPS, BACKDROP_SIDE = 9000, 2500, 192
MAX_HIDDEN = (
    0.87  # of the landmarks: taught that more is still a face, networks see faces in things
)
_EYES = np.r_[17:31, 36:48]
_JAW = np.r_[1:16, 27:36]
_KINDS = list(occluders.KINDS)
_SHARES = [share for _, share in occluders.KINDS.values()]


@dataclass(frozen=True)
class Shot:
    image: NDArray  # RGB uint8
    inside: NDArray  # where the photo has pixels
    hidden: NDArray  # 0 to 1
    known: NDArray  # 1 where `hidden` is sure
    points: NDArray


@dataclass(frozen=True)
class Studio:
    canvases: NDArray
    shapes: NDArray
    eyewear: NDArray
    chances: NDArray
    layers: dict[str, NDArray]
    layer_shape: NDArray
    backdrops: NDArray

    @classmethod
    def build(cls, portraits: list[faces.Portrait], masks: Path, seed: int, share: float = 1):
        """`share` scales the number of occluders and backdrops that are drawn."""
        rng = np.random.default_rng(seed)
        canvases, shapes = map(np.array, zip(*map(faces.canvas_of, portraits)))
        materials = Materials.gather(portraits, masks, rng)
        mean = faces.mean_shape(shapes)
        # Real photos in the wild and real eyewear are the scarcest.
        chances = np.array(
            [
                (3 if p.eyewear == "sunglasses" else 1.5 if p.eyewear == "likely" else 1)
                * {"fairface": 2, "faker": 1.5, "parliament": 0.6}.get(p.path.parent.name, 1)
                for p in portraits
            ]
        )
        return cls(
            canvases,
            shapes,
            np.array([p.eyewear for p in portraits]),
            np.cumsum(chances) / chances.sum(),
            occluders.draw_bank(rng, materials, mean, round(share * N_OCCLUDERS)),
            occluders.layer_shape(mean),
            np.array(
                [materials.clutter(rng, BACKDROP_SIDE) for _ in range(round(share * N_BACKDROPS))]
            ),
        )

    def save(self, folder: Path) -> None:
        """Arrays go in files of their own, so that trainers running side by side share them."""
        folder.mkdir(parents=True, exist_ok=True)
        arrays = {**vars(self), **self.layers}
        for name in arrays.keys() - {"layers"}:
            np.save(folder / f"{name}.npy", arrays[name])
        (folder / "complete").touch()

    @classmethod
    def load(cls, folder: Path) -> "Studio":
        arrays = {f.stem: np.asarray(np.load(f, mmap_mode="r")) for f in folder.glob("*.npy")}
        return cls(layers={kind: arrays.pop(kind) for kind in _KINDS}, **arrays)

    def pick(self, rng: Generator) -> int:
        return int(np.searchsorted(self.chances, rng.random()))

    def backdrop(self, rng: Generator, side: int) -> NDArray:
        scene = self.backdrops[rng.integers(len(self.backdrops))]
        return window(rng, scene, side, rng.uniform(0.6, 1.6))

    def decoy(self, rng: Generator, side: int, face: float) -> NDArray:
        """A faceless picture with bare skin or occluders where a face of size `face` would be."""
        image = self.backdrop(rng, side)
        pose = Pose.of(self.layer_shape)
        if rng.random() < 0.5:  # a hand from close up passes for an arm, a shoulder or a chest
            near = affine.apply(pose.to_crop(side, face * rng.uniform(1.2, 3.5)), self.layer_shape)
            image = self._cover(rng, image, near, "hand")[0]
        for kind in rng.choice([*_KINDS, "object", "object", "hand"], rng.integers(0, 3)):
            size = face * (rng.uniform(1, 2) if kind == "object" else 1)
            points = affine.apply(pose.to_crop(side, size), self.layer_shape)
            image = self._cover(rng, image, points, kind)[0]
        return image

    def shoot(self, rng: Generator, index: int, view: NDArray, side: int, covered: float) -> Shot:
        """Face `index` seen through `view` (canvas to picture), occluded with chance `covered`."""
        points = affine.apply(view, self.shapes[index])
        if np.linalg.det(view[:, :2]) < 0:
            points = points[scheme.MIRROR]
        picture = cv2.warpAffine(self.canvases[index], view, (side, side))
        image, inside = cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB), picture[..., 3] == 255
        hidden, known = np.zeros((side, side), np.float32), np.ones((side, side), np.float32)
        if self.eyewear[index] == "sunglasses":
            _label_worn_lenses(points, hidden, known)
            covered /= 4
        elif rng.random() < 0.12:
            image = _make_up(rng, image, points)
        if rng.random() < 0.5:
            image = camera.grade(rng, image, 0.6)
        count = 0 if rng.random() > covered else 1 if rng.random() < 0.8 else 2
        for kind in sorted(rng.choice(len(_KINDS), count, replace=False, p=_SHARES)):
            if _KINDS[kind] == "spectacles" and (hidden.any() or self.eyewear[index] != "no"):
                continue
            trial, cover = self._cover(rng, image, points, _KINDS[kind])
            if _at(np.maximum(hidden, cover), points).mean() < MAX_HIDDEN:
                image, hidden = trial, np.maximum(hidden, cover)
        return Shot(image, inside, hidden, np.maximum(known, hidden > 0.5), points)

    def place(self, rng: Generator, kind: str, points: NDArray, side: int) -> NDArray:
        """A layer of `kind` fitted to the face at `points`: premultiplied RGBA, uint8."""
        worn = kind in ("sunglasses", "spectacles", "mask", "scarf")
        anchors = _JAW if kind in ("mask", "scarf") else _EYES if worn else np.r_[17:68]
        fit = affine.fit_affine if kind in ("mask", "scarf") else affine.fit_similarity
        matrix = fit(self.layer_shape[anchors], points[anchors])
        middle = self.layer_shape[anchors].mean(0)
        slack = 0.3 if worn else 1.0
        wobble = np.diag([rng.choice([-1, 1]), 1]) @ (
            np.eye(2) + rng.normal(0, 0.1 * slack, (2, 2))
        )
        shift = middle - wobble @ middle + rng.normal(0, 7 * slack, 2)
        layer = self.layers[kind][rng.integers(len(self.layers[kind]))]
        return cv2.warpAffine(layer, affine.compose(matrix, np.c_[wobble, shift]), (side, side))

    def _cover(self, rng: Generator, image: NDArray, points: NDArray, kind: str):
        layer = self.place(rng, kind, points, len(image))
        if kind in ("sunglasses", "spectacles") and rng.random() < 0.8:
            _add_arms(rng, layer, points)
        if rng.random() < 0.25:
            layer = cv2.GaussianBlur(layer, (3, 3), rng.uniform(0.4, 0.9))
        alpha = layer[..., 3] / np.float32(255)
        tone = _skin_tone(image, points)
        mix = np.diag(np.exp(rng.normal(0, 0.08, 3)))
        if kind == "hand":
            if rng.random() < 0.35:  # someone else's
                tone = SKIN * rng.uniform(0.35, 1.2) * np.exp(rng.normal(0, 0.06) * np.r_[1, 0, -1])
            mix = np.diag(tone / SKIN * np.exp(rng.normal(0.08, 0.15) + rng.normal(0, 0.03, 3)))
        elif kind != "scribble" and rng.random() < 0.6:  # in the face's own light
            mix *= (tone / SKIN * 1.15) ** rng.uniform(0.2, 0.7)
        if kind != "hand" and rng.random() < 0.3:
            mix = mix[:, rng.permutation(3)]
        paint = cv2.transform(layer, np.c_[mix, np.zeros(3)])
        behind = 1 - alpha
        if kind != "scribble" and rng.random() < 0.55:
            fall = np.float32([[1, 0, rng.normal(0, 2)], [0, 1, rng.normal(2, 2)]])
            shadow = cv2.warpAffine(cv2.blur(alpha, (rng.integers(3, 10),) * 2), fall, alpha.shape)
            behind *= (
                1 - np.float32(rng.uniform(0.1, 0.3 if kind == "spectacles" else 0.6)) * shadow
            )
        if kind in ("object", "scribble") and rng.random() < 0.12:
            paint = cv2.multiply(_censored(rng, image), cv2.merge([alpha] * 3), dtype=cv2.CV_8U)
            if (
                kind == "scribble"
                or cv2.absdiff(paint, image)[alpha > 0.99].sum() < 30 * alpha.sum()
            ):
                paint = cv2.merge([(alpha * BLANK).astype(np.uint8)] * 3)
        image = cv2.add(cv2.multiply(image, cv2.merge([behind] * 3), dtype=cv2.CV_8U), paint)
        # A lens that lets light through still hides the eye.
        return image, 0 * alpha if kind == "spectacles" else (alpha * 2.5 - 0.6).clip(0, 1)


def _at(image: NDArray, points: NDArray) -> NDArray:
    x, y = points.round().astype(int).clip(0, len(image) - 1).T
    return image[y, x]


def _add_arms(rng: Generator, layer: NDArray, points: NDArray) -> None:
    """Join eyewear to the ears: a turned face shows the whole of one arm."""
    rows, columns = np.nonzero(layer[..., 3] > 200)
    if not len(rows):
        return
    size = Pose.of(points).size
    width = max(round(size * rng.uniform(0.008, 0.06)), 1)
    for end, ear, outward in ((columns.argmin(), 0, -1), (columns.argmax(), 16, 1)):
        x, y = points[ear] + size * np.array([outward * rng.uniform(0, 0.12), rng.normal(0, 0.03)])
        hinge = int(columns[end]), int(rows[end])
        if outward * (x - hinge[0]) > 0:
            paint = [*layer[hinge[::-1]][:3].tolist(), 255]
            cv2.line(layer, hinge, (round(x), round(y)), paint, width, cv2.LINE_AA)


def _skin_tone(image: NDArray, points: NDArray) -> NDArray:
    return np.median(_at(image, points[[28, 29, 74, 75, 81, 82, 83]]), axis=0) + 5


def _censored(rng: Generator, image: NDArray) -> NDArray:
    """`image` pixelated."""
    small = cv2.resize(image, (rng.integers(9, 24),) * 2, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[:2], interpolation=cv2.INTER_NEAREST)


def _label_worn_lenses(points: NDArray, hidden: NDArray, known: NDArray) -> None:
    """Real sunglasses have no outline in the data: the eyes are hidden, their surround unknown."""
    size = Pose.of(points).size
    temples, eyes = (points[pair].round().astype(int).tolist() for pair in ([0, 16], [68, 69]))
    cv2.line(known, *temples, 0, round(0.3 * size))
    cv2.line(known, *eyes, 0, round(0.56 * size))
    for eye in eyes:
        for target in (hidden, known):
            cv2.circle(target, (eye[0], eye[1] + round(0.015 * size)), round(0.085 * size), 1, -1)


def _make_up(rng: Generator, image: NDArray, points: NDArray) -> NDArray:
    """Lipstick or eye shadow."""
    cover = np.zeros(image.shape[:2], np.float32)
    whole = points.round().astype(np.int32)
    if rng.random() < 0.6:
        cv2.fillPoly(cover, [whole[48:60], whole[60:68]], 1)
        tint = rng.uniform([0.6, 0.1, 0.2], [1.2, 0.6, 0.9])
    else:
        cv2.polylines(cover, [whole[36:40] - [0, 1], whole[42:46] - [0, 1]], False, 1,
                      int(rng.integers(1, 5)))  # fmt: skip
        tint = rng.uniform(0.2, 0.7) * rng.uniform(0.8, 1.3, 3)
    gain = 1 + cv2.GaussianBlur(cover, (0, 0), 0.9)[..., None] * np.float32(tint - 1)
    return cv2.multiply(image, gain, dtype=cv2.CV_8U)
