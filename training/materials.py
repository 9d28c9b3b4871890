"""Faceless pictures and surfaces: what occluders are made of, and what is not a face."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from facemend.geometry import affine
from facemend.locate import scheme
from facemend.locate.pose import Pose
from training.faces import Portrait

# Debian's openclipart-png (public domain), fonts-noto-color-emoji (OFL) and fonts-dejavu-core.
CLIPART = Path("/usr/share/openclipart/png")
EMOJI = Path("/usr/share/fonts/truetype/noto/NotoColorEmoji.ttf")
FONTS = Path("/usr/share/fonts/truetype/dejavu")
CLIPART_TOPICS = (
    "animals buildings containers decorations education electronics food office plants "
    "recreation science tools transportation signs_and_symbols"
)
# The scikit-image samples that are CC0 or public domain and show nobody.
PHOTOS = "brick cat clock coffee grass gravel hubble_deep_field immunohistochemistry retina rocket"
HAND_EMOJI = "✋🤚🖐🖖👌✌🤞🤟🤘👈👉👆👇☝👍👎✊👊🤛🤜👏🙏👋🤲"


def noise(rng: Generator, side: int, cells: int, channels: int = 1) -> NDArray:
    """Smooth noise of about unit spread with `cells` features across, side x side x channels."""
    coarse = rng.standard_normal((cells, cells, channels), dtype=np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC).reshape(side, side, -1)


def colour(rng: Generator) -> NDArray:
    """Often black, white or pale, as most things worn on faces are."""
    pick = rng.random()
    if pick < 0.2:
        return (rng.uniform(3, 45) + rng.uniform(0, 10, 3)).astype(np.float32)
    if pick < 0.35:
        return (rng.uniform(200, 245) + rng.uniform(-10, 10, 3)).astype(np.float32)
    hue = rng.uniform(0, 255, 3)
    grey = rng.uniform(40, 230)
    return (grey + (hue - grey) * min(1, rng.uniform(0.15, 1.5))).astype(np.float32)


def window(rng: Generator, picture: NDArray, side: int, zoom: float) -> NDArray:
    """A randomly placed and turned view of `picture`, mirrored beyond its edges."""
    centre = rng.uniform(0, 1, 2) * picture.shape[1::-1]
    matrix = Pose(*centre, 1, rng.normal(0, 0.8)).to_crop(side, zoom)
    return cv2.warpAffine(picture, matrix, (side, side), borderMode=cv2.BORDER_REFLECT)


@dataclass(frozen=True)
class Materials:
    photos: list[NDArray]
    surroundings: list[NDArray]  # clothes, hair and scenery cut from the portraits
    skin: list[NDArray]
    cutouts: list[NDArray]
    emoji_hands: list[NDArray]
    hands: list[NDArray]  # photographed, fingers up
    masks: list[NDArray]
    sunglasses: list[tuple[NDArray, NDArray]]  # cut from a canvas, with its landmarks

    @classmethod
    def gather(
        cls, portraits: list[Portrait], data: Path, rng: Generator, sunglasses: Sequence = ()
    ) -> "Materials":
        """`data` has the folders occluders/ and hands/."""
        photos = [np.array(Image.fromarray(getattr(skimage.data, n)()).convert("RGB"))
                  for n in PHOTOS.split()]  # fmt: skip
        surroundings, skin = [], []
        for portrait in portraits:
            if portrait.width >= 200 or rng.random() < 0.2:
                image, points = portrait.read()
                surroundings += _around(image, points)
                if portrait.width >= 200 and portrait.eyewear in ("no", "maybe"):
                    skin += _skin(image, points)
        files = sorted(f for t in CLIPART_TOPICS.split() for f in (CLIPART / t).rglob("*.png"))
        files = [f for f in files if 8_000 < f.stat().st_size < 120_000]
        font = ImageFont.truetype(EMOJI, 109)
        emoji = [*range(0x1F32D, 0x1F385), *range(0x1F3A0, 0x1F3C2), *range(0x1F3E0, 0x1F3F1),
                 *range(0x1F400, 0x1F440), *range(0x1F451, 0x1F463), *range(0x1F48B, 0x1F4FD),
                 *range(0x1F950, 0x1F970)]  # fmt: skip
        tones = [chr(code) for code in range(0x1F3FB, 0x1F400)]
        return cls(
            photos,
            surroundings,
            skin,
            _trimmed(map(Image.open, files)) + _trimmed(_glyph(font, chr(c)) for c in emoji),
            _trimmed(_glyph(font, hand + tone) for hand in HAND_EMOJI for tone in tones),
            _trimmed(map(Image.open, sorted(data.glob("hands/*.webp")))),
            _trimmed(map(Image.open, sorted(data.glob("occluders/*.png")))),
            list(sunglasses),
        )

    def picture(self, rng: Generator, side: int) -> NDArray:
        """A piece of a real photo with no face in it (uint8)."""
        source = self.photos if rng.random() < 0.25 else self.surroundings
        return window(rng, source[rng.integers(len(source))], side, rng.uniform(0.5, 1.8))

    def surface(self, rng: Generator, side: int, plain: float = 0.35) -> NDArray:
        """Cloth, plastic or print (float32): plain, striped, checked, dotted or photographic."""
        if rng.random() < plain:
            surface = np.tile(colour(rng), (side, side, 1))
        elif (pick := rng.random()) < 0.3:
            surface = self.picture(rng, side).astype(np.float32)
            surface = surface[..., rng.permutation(3)] if rng.random() < 0.5 else surface
        elif pick < 0.45:
            surface = self.picture(rng, side).mean(2, keepdims=True, dtype=np.float32)
            surface = colour(rng) * (surface + 20) / (surface.mean() + 20)
        elif pick < 0.7:
            surface = _woven(rng, side)
        elif pick < 0.85:
            surface = np.tile(colour(rng), (side, side, 1))
            for _ in range(rng.integers(1, 4)):
                surface[noise(rng, side, rng.integers(8, 70))[..., 0] > rng.uniform(0, 1.2)] = (
                    colour(rng)
                )
        else:
            surface = self._printed(rng, side)
        weave = rng.exponential(0.04) * noise(rng, side, rng.integers(side // 4, side))
        return surface * (1 + weave)

    def _printed(self, rng: Generator, side: int) -> NDArray:
        step = rng.integers(10, 60)
        motif = cv2.resize(self.cutouts[rng.integers(len(self.cutouts))], (step, step),
                           interpolation=cv2.INTER_AREA).astype(np.float32)  # fmt: skip
        alpha = motif[..., 3:] / 255
        return window(rng, motif[..., :3] * alpha + colour(rng) * (1 - alpha), side, 1.0)

    def clutter(self, rng: Generator, side: int) -> NDArray:
        """A faceless scene (uint8): photos, surfaces, skin and objects laid over one another."""
        scene = self.picture(rng, side)
        for _ in range(rng.integers(0, 9)):
            width, height = rng.integers(side // 10, side * 3 // 4, 2).tolist()
            x, y = rng.integers(side - width), rng.integers(side - height)
            shape = np.ones((height, width), np.uint8)
            if (pick := rng.random()) < 0.3:
                source = self.cutouts if rng.random() < 0.8 else self.hands
                piece = cv2.resize(source[rng.integers(len(source))], (width, height))
                shape = piece[..., 3] > 127
            else:
                if pick < 0.42:
                    piece = window(rng, self.skin[rng.integers(len(self.skin))], side, 1.5)
                else:
                    piece = self.picture(rng, side) if pick < 0.85 else self.surface(rng, side)
                if rng.random() < 0.5:
                    shape = cv2.ellipse(0 * shape, ((width / 2, height / 2), (width, height), 0),
                                        1, -1)  # fmt: skip
            piece = piece[:height, :width, :3].clip(0, 255).astype(np.uint8)
            np.copyto(scene[y : y + height, x : x + width], piece, where=shape[..., None] > 0)
        return scene


def _woven(rng: Generator, side: int) -> NDArray:
    palette = np.array([colour(rng) for _ in range(rng.integers(2, 4))])
    threads = np.repeat(palette[rng.integers(len(palette), size=6)], rng.integers(1, 9, 6), 0)
    cloth = np.tile(threads, (len(threads), 1, 1))
    if rng.random() < 0.5:
        cloth = (cloth + cloth.transpose(1, 0, 2)) / 2
    return window(rng, cloth, side, rng.uniform(0.7, 1.6))


def _around(image: NDArray, points: NDArray) -> list[NDArray]:
    scale = min(1.0, 160 / Pose.of(points).size)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    (left, top), (right, bottom) = (
        np.maximum(scale * edge(points[scheme.OUTLINE], axis=0), 0).astype(int)
        for edge in (np.min, np.max)
    )
    sides = image[:top], image[bottom:], image[:, :left], image[:, right:]
    return [side.copy() for side in sides if min(side.shape[:2]) >= 40]


def _skin(image: NDArray, points: NDArray) -> list[NDArray]:
    size = Pose.of(points).size
    centres = points[82], points[83], (points[74] + points[75] + points[81]) / 3
    views = [Pose(*centre, size, 0).to_crop(24, 140) for centre in centres]
    return [affine.resample(image, view, (24, 24), 128) for view in views]


def _glyph(font: ImageFont.FreeTypeFont, text: str) -> Image.Image:
    image = Image.new("RGBA", (140, 132))
    ImageDraw.Draw(image).text((0, 0), text, font=font, embedded_color=True)
    return image


def _trimmed(images) -> list[NDArray]:
    """RGBA arrays, cropped to what is opaque, of those pictures that are solid enough."""
    cutouts = []
    for image in images:
        if image.width * image.height > 1_000_000:
            continue
        image = image.convert("RGBA")
        image = image.crop(image.getbbox())
        image.thumbnail((160, 160), reducing_gap=1.5)
        cutout = np.array(image)
        if min(image.size) >= 30 and (cutout[..., 3] > 200).mean() > 0.25:
            cutouts.append(cutout)
    return cutouts
