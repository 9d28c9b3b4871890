"""Puts occluders on clean faces, so that what lies under them is known."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.locate import scheme
from facemend.locate.landmarker import FRAMES, HIDDEN, OPAQUE, SHADOW
from facemend.locate.pose import BLANK, Pose
from training import camera, faces, occluders, outlines
from training.materials import Materials, noise, window
from training.occluders.hands import SKIN

N_OCCLUDERS, N_BACKDROPS, BACKDROP_SIDE = 8000, 2500, 192
# Of the landmarks: taught that more is still a face, networks see faces in things.
MAX_HIDDEN = 0.87
MAX_CUTOUT_YAW = 22  # degrees: sunglasses cut from a more turned head fit no other
NO_KIND = -1
_EYES = np.r_[17:31, 36:48]
_JAW = np.r_[1:16, 27:36]
_KINDS = list(occluders.KINDS)
_SHARES = [share for _, share in occluders.KINDS.values()]
_NAMED = {"scarf": "mask", "scribble": "mark"}  # the product's names for two painters' work
# Real photos in the wild, turned heads and real eyewear are the scarcest.
_SOURCE_CHANCES = {"fairface": 2.5, "faker": 1.5, "parliament": 0.6, "london-turned": 1.3}
_EYEWEAR_CHANCES = {"sunglasses": 4, "likely": 1.5}


@dataclass(eq=False)
class Shot:
    """A picture of a face and the truth about each pixel."""

    image: NDArray  # RGB uint8
    inside: NDArray  # where the photo has pixels
    points: NDArray
    truth: NDArray  # three maps from 0 to 1: hidden, under a spectacle frame, darkened by a shadow
    known: NDArray  # how sure each of the three is
    kind: NDArray  # the index in `OPAQUE`, or `NO_KIND`
    spectacles: NDArray  # where the frame of a real pair lies, somewhere

    @classmethod
    def bare(cls, picture: NDArray, points: NDArray) -> "Shot":
        image, inside = cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB), picture[..., 3] == 255
        truth, kind = np.zeros((3, *inside.shape), np.float32), np.full(inside.shape, NO_KIND, "i1")
        return cls(image, inside, points, truth, 1 + truth, kind, np.zeros_like(inside))

    @property
    def hidden(self) -> NDArray:
        return self.truth[HIDDEN]


@dataclass(frozen=True)
class Compositor:
    canvases: NDArray
    shapes: NDArray
    eyewear: NDArray
    outlines: NDArray  # of the worn sunglasses, in the order of their canvases
    chances: NDArray
    layers: dict[str, NDArray]
    layer_shape: NDArray
    backdrops: NDArray

    @classmethod
    def build(cls, portraits: list[faces.Portrait], data: Path, seed: int, share: float = 1):
        """`data` has occluders/ and hands/. `share` scales how much is drawn."""
        rng = np.random.default_rng(seed)
        canvases, shapes = map(np.array, zip(*map(faces.canvas_of, portraits)))
        wearers = [i for i, p in enumerate(portraits) if p.eyewear == "sunglasses"]
        worn = outlines.of_sunglasses([portraits[i] for i in wearers])
        cutouts = [
            (np.dstack([canvases[i, ..., :3], outline]), shapes[i])
            for i, outline in zip(wearers, worn)
            if abs(portraits[i].yaw) <= MAX_CUTOUT_YAW
        ]
        materials = Materials.gather(portraits, data, rng, cutouts)
        mean = faces.mean_shape(shapes)
        chances = [
            _EYEWEAR_CHANCES.get(p.eyewear, 1) * _SOURCE_CHANCES.get(p.path.parent.name, 1)
            for p in portraits
        ]
        return cls(
            canvases,
            shapes,
            np.array([p.eyewear for p in portraits]),
            worn,
            np.cumsum(chances) / sum(chances),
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
    def load(cls, folder: Path) -> "Compositor":
        arrays = {f.stem: np.asarray(np.load(f, mmap_mode="r")) for f in folder.glob("*.npy")}
        kinds = occluders.KINDS | occluders.ATTIRE
        return cls(layers={kind: arrays.pop(kind) for kind in kinds}, **arrays)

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
            image = self._covered(rng, image, near, "hand")[0]
        for kind in rng.choice([*_KINDS, "object", "object", "hand"], rng.integers(0, 3)):
            size = face * (rng.uniform(1, 2) if kind == "object" else 1)
            points = affine.apply(pose.to_crop(side, size), self.layer_shape)
            image = self._covered(rng, image, points, kind)[0]
        return image

    def shoot(
        self,
        rng: Generator,
        index: int,
        view: NDArray,
        side: int,
        covered: float,
        crowded: float = 0,
    ) -> Shot:
        """Face `index` seen through `view` (canvas to picture).

        It is occluded with chance `covered`, and has a neighbour with chance `crowded`.
        """
        points = affine.apply(view, self.shapes[index])
        if np.linalg.det(view[:, :2]) < 0:
            points = points[scheme.MIRROR]
        shot = Shot.bare(cv2.warpAffine(self.canvases[index], view, (side, side)), points)
        eyewear = self.eyewear[index]
        if eyewear == "sunglasses":
            outline = self.outlines[np.count_nonzero(self.eyewear[:index] == eyewear)]
            _label_worn(shot, cv2.warpAffine(outline, view, (side, side)))
            covered /= 3
        elif eyewear != "no":
            band = _eye_band(points, side)
            for eye in (scheme.LEFT_EYE, scheme.RIGHT_EYE):
                band &= ~regions.hull_mask(points[eye], band.shape)
            shot.known[FRAMES][band] = 0
            shot.spectacles = band & (eyewear == "likely")
        elif rng.random() < 0.15:
            shot.image = _make_up(rng, shot.image, points)
        if rng.random() < crowded:
            self._add_neighbour(rng, shot)
        if rng.random() < 0.5:
            shot.image = camera.grade(rng, shot.image, 0.6)
        for kind, (_, share) in occluders.ATTIRE.items():
            if rng.random() < 2 * share:
                self._dress(rng, shot, kind)
        count = 0 if rng.random() > covered else 1 if rng.random() < 0.75 else 2
        kinds = [_KINDS[k] for k in sorted(rng.choice(len(_KINDS), count, False, _SHARES))]
        if count == 2 and rng.random() < 0.25:
            kinds = ["mask", "sunglasses" if rng.random() < 0.75 else "spectacles"]
        for kind in kinds:
            if eyewear == "no" or kind not in ("spectacles", eyewear):
                self._occlude(rng, shot, kind)
        return shot

    def place(self, rng: Generator, kind: str, points: NDArray, side: int) -> NDArray:
        """A layer of `kind` fitted to the face at `points`: premultiplied RGBA, uint8."""
        wraps = kind in ("mask", "scarf", "collar", "jewellery")
        held = kind in ("hand", "object", "scribble")
        anchors = _JAW if wraps else np.r_[17:68] if held else _EYES
        fit = affine.fit_affine if wraps else affine.fit_similarity
        if kind in ("sunglasses", "spectacles") and rng.random() < 0.5:  # foreshortened
            fit, anchors = affine.fit_affine, np.r_[17:27, 36:48, 82, 83]
        matrix = fit(self.layer_shape[anchors], points[anchors])
        middle = self.layer_shape[anchors].mean(0)
        slack = 1.0 if held else 0.3
        wobble = np.diag([rng.choice([-1, 1]), 1]) @ (
            np.eye(2) + rng.normal(0, 0.1 * slack, (2, 2))
        )
        wobble *= rng.uniform(0.72, 1.05) if kind == "hand" else 1
        shift = middle - wobble @ middle + rng.normal(0, 7 * slack, 2)
        layer = self.layers[kind][rng.integers(len(self.layers[kind]))]
        return cv2.warpAffine(layer, affine.compose(matrix, np.c_[wobble, shift]), (side, side))

    def _occlude(self, rng: Generator, shot: Shot, kind: str) -> None:
        image, alpha, shadow = self._covered(rng, shot.image, shot.points, kind)
        # A lens that lets light through still hides the eye, and half a pixel of wire counts.
        cover = (alpha * 3 - 0.55).clip(0, 1)
        if _at(np.maximum(shot.hidden, cover), shot.points).mean() >= MAX_HIDDEN:
            return
        shot.image, solid = image, cover > 0.5
        shot.truth *= 1 - alpha * (kind != "spectacles")
        layer = shot.truth[FRAMES if kind == "spectacles" else HIDDEN]
        np.minimum(layer + cover, 1, out=layer)
        np.maximum(shot.truth[SHADOW], shadow, out=shot.truth[SHADOW])
        if kind != "spectacles":
            shot.kind[cover > 0.1] = OPAQUE.index(_NAMED.get(kind, kind))
            np.maximum(shot.known, solid, out=shot.known)
            shot.spectacles &= solid[shot.spectacles].sum() < 200

    def _dress(self, rng: Generator, shot: Shot, kind: str) -> None:
        """Hair and jewellery are part of a face. A cap or collar may pass for an object."""
        shot.image, alpha, shadow = self._covered(rng, shot.image, shot.points, kind)
        shot.truth *= 1 - alpha
        if kind in ("cap", "collar"):
            shot.known[HIDDEN][alpha > 0.1] = 0
            shot.known[SHADOW][shadow > 0.02] = 0
            shot.kind[alpha > 0.1] = OPAQUE.index("object")
        elif kind == "jewellery":
            shot.kind[alpha > 0.3] = OPAQUE.index("object")

    def _add_neighbour(self, rng: Generator, shot: Shot) -> None:
        """A second head, cheek to cheek with the first or close behind it."""
        index, pose, side = self.pick(rng), Pose.of(shot.points), len(shot.image)
        if self.eyewear[index] != "no":
            return
        size = pose.size * rng.uniform(0.75, 1.2)
        away = (pose.size + size) * rng.uniform(0.38, 0.55) * rng.choice([-1, 1])
        away *= np.exp(1j * rng.normal(0, 0.4))
        theirs = Pose.of(self.shapes[index])
        view = Pose(theirs.x, theirs.y, theirs.size, rng.normal(0, 0.25)).to_crop(1, size)
        view[:, 2] += pose.x + away.real, pose.y + away.imag
        other = cv2.warpAffine(self.canvases[index], view, (side, side))
        points = affine.apply(view, self.shapes[index])
        head = regions.hull_mask(points, shot.inside.shape, 1.15)
        ours = regions.hull_mask(
            shot.points[17:68] if rng.random() < 0.4 else shot.points, head.shape
        )
        head &= (other[..., 3] == 255) & ~ours & (shot.hidden == 0)
        alpha = cv2.blur(head.astype(np.float32), (3, 3))
        shot.image = cv2.blendLinear(
            cv2.cvtColor(other, cv2.COLOR_RGBA2RGB), shot.image, alpha, 1 - alpha
        )
        shot.inside |= head

    def _covered(self, rng: Generator, image: NDArray, points: NDArray, kind: str) -> tuple:
        """`image` under a layer of `kind`, the layer's alpha, and its shadow's darkness."""
        layer = self.place(rng, kind, points, len(image))
        if kind in ("sunglasses", "spectacles") and rng.random() < 0.8:
            _add_arms(rng, layer, points, 0.06 if kind == "sunglasses" else 0.035)
        if rng.random() < 0.25:
            layer = cv2.GaussianBlur(layer, (3, 3), rng.uniform(0.4, 0.9))
        alpha = layer[..., 3] / np.float32(255)
        if kind == "hand" and rng.random() < 0.65:
            paint = _camouflaged(rng, layer, image, points)
        else:
            tint = _tint(rng, kind, _skin_tone(image, points))
            paint = cv2.transform(layer, np.c_[tint, np.zeros(3)])
        if kind in ("object", "scribble") and rng.random() < 0.1:
            paint = cv2.multiply(_censored(rng, image), cv2.merge([alpha] * 3), dtype=cv2.CV_8U)
            faint = cv2.absdiff(paint, image)[alpha > 0.99].sum() < 30 * alpha.sum()
            if kind == "scribble" or faint:
                paint = cv2.merge([(alpha * BLANK).astype(np.uint8)] * 3)
        shadow = np.zeros_like(alpha)
        if rng.random() < {"scribble": 0, "hand": 0.4}.get(kind, 0.6):
            shadow = cast_shadow(rng, alpha, Pose.of(points).size)
            shadow *= 0.6 if kind in ("spectacles", "fringe") else 1
        warmth = rng.uniform(0, 0.2)  # light scatters through skin, so its shadows are red
        behind = cv2.merge(
            [(1 - alpha) * (1 - k * shadow) for k in (1 - warmth, 1, 1 + warmth / 3)]
        )
        return cv2.add(cv2.multiply(image, behind, dtype=cv2.CV_8U), paint), alpha, shadow


def cast_shadow(rng: Generator, alpha: NDArray, size: float) -> NDArray:
    """The share of the light that an occluder takes from each pixel of a face of `size`."""
    x, y = size * rng.normal([0, 0.03], [0.02, 0.025])
    soft = cv2.GaussianBlur(alpha, (0, 0), size * np.exp(rng.uniform(*np.log([0.008, 0.04]))))
    shadow = cv2.warpAffine(soft, np.array([[1, 0, x], [0, 1, y]]), alpha.shape[::-1])
    uneven = 1 + 0.12 * noise(rng, max(alpha.shape), 5)[: len(alpha), : alpha.shape[1], 0]
    return (np.float32(rng.uniform(0.12, 0.6)) * shadow * uneven).clip(0, 0.8)


def _camouflaged(rng: Generator, hand: NDArray, image: NDArray, points: NDArray) -> NDArray:
    """A hand as sharp as the face and of just its colour, so that only its form gives it away."""
    side, alpha = len(hand), cv2.merge([hand[..., 3] / np.float32(255)] * 3)
    flesh = hand[..., :3] / (alpha + np.float32(1e-3))
    broad = cv2.blur(hand[..., :3].astype(np.float32), (3, 3)) / (cv2.blur(alpha, (3, 3)) + 1e-3)
    flesh += np.float32(rng.uniform(0, 2.2)) * (flesh - broad)
    skin = np.median(
        _at(image, (points[:17] + 2 * points[[[31], [35], [81]]]).reshape(-1, 2) / 3), 0
    )
    mean = np.array(cv2.mean(hand)) + 1e-6
    gain = skin / (255 * mean[:3] / mean[3]) * np.exp(rng.normal(0.04, 0.07))
    hue = (
        rng.uniform(0, 0.08)
        * noise(rng, side, rng.integers(5, 16), 3)
        * np.float32([0.3, 0.6, 1.4])
    )
    lines = rng.exponential(0.025) * noise(rng, side, rng.integers(side // 2, side))
    flesh *= gain.astype(np.float32) * (1 + hue + lines)
    return (flesh.clip(0, 255) * alpha).astype(np.uint8)


def _tint(rng: Generator, kind: str, tone: NDArray) -> NDArray:
    """The colour matrix that suits a layer of `kind` to a face whose skin is `tone`."""
    if kind == "hand":
        if rng.random() < 0.45:  # someone else's
            tone = SKIN * rng.uniform(0.35, 1.2) * np.exp(rng.normal(0, 0.06) * np.r_[1, 0, -1])
        return np.diag(tone / SKIN * np.exp(rng.normal(-0.02, 0.11) + rng.normal(0, 0.03, 3)))
    mix = np.diag(np.exp(rng.normal(0, 0.08, 3)))
    if kind != "scribble" and rng.random() < 0.6:  # in the face's own light
        mix *= (tone / SKIN * 1.15) ** rng.uniform(0.2, 0.7)
    return mix[:, rng.permutation(3)] if rng.random() < 0.3 and kind != "fringe" else mix


def _at(image: NDArray, points: NDArray) -> NDArray:
    x, y = points.round().astype(int).clip(0, len(image) - 1).T
    return image[y, x]


def _add_arms(rng: Generator, layer: NDArray, points: NDArray, widest: float) -> None:
    """Join eyewear to the ears: a turned face shows the whole of one arm."""
    rows, columns = np.nonzero(layer[..., 3] > 100)
    if not len(rows):
        return
    size = Pose.of(points).size
    width = max(round(size * rng.uniform(0.008, widest)), 1)
    for end, ear, outward in ((columns.argmin(), 0, -1), (columns.argmax(), 16, 1)):
        x, y = points[ear] + size * np.array([outward * rng.uniform(0, 0.18), rng.normal(0, 0.03)])
        hinge = int(columns[end]), int(rows[end])
        if outward * (x - hinge[0]) > 0:
            paint = layer[hinge[::-1]] * (255 / layer[hinge[::-1]][3])
            cv2.line(layer, hinge, (round(x), round(y)), paint.tolist(), width, cv2.LINE_AA)


def _skin_tone(image: NDArray, points: NDArray) -> NDArray:
    return np.median(_at(image, points[[28, 29, 74, 75, 81, 82, 83]]), axis=0) + 5


def _censored(rng: Generator, image: NDArray) -> NDArray:
    """`image` pixelated."""
    small = cv2.resize(image, (rng.integers(9, 24),) * 2, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[:2], interpolation=cv2.INTER_NEAREST)


def _eye_band(points: NDArray, side: int) -> NDArray:
    """1 wherever eyewear can lie."""
    size, band = Pose.of(points).size, np.zeros((side, side), np.uint8)
    temples, eyes = (points[pair].round().astype(int).tolist() for pair in ([0, 16], [68, 69]))
    cv2.line(band, *temples, 1, round(0.3 * size))
    return cv2.line(band, *eyes, 1, round(0.52 * size)).view(bool)


def _label_worn(shot: Shot, outline: NDArray) -> None:
    """SAM's outline misses wires and arms, and no one knows what shadow a real pair casts."""
    solid = outline > 100
    shot.hidden[solid], shot.kind[solid] = 1, OPAQUE.index("sunglasses")
    near = cv2.dilate(solid.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    shot.known[HIDDEN][_eye_band(shot.points, len(outline))] = 0.35
    shot.known[HIDDEN][near] = solid[near]
    shot.known[SHADOW][cv2.dilate(solid.view(np.uint8), np.ones((21, 15), np.uint8)) > 0] = 0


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
