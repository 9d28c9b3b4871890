"""Hide parts of a sample photo, restore it, and write a before, mask and after picture."""

import sys

import numpy as np
import skimage.data
from PIL import Image, ImageDraw

import facemend

ZOOM = 2
FACE = 130, 30, 320, 220  # of scikit-image's astronaut, Eileen Collins (NASA, public domain)


def sunglasses(draw: ImageDraw.ImageDraw) -> None:
    draw.rounded_rectangle((108, 120, 178, 172), 22, (24, 28, 36), (120, 20, 30), 5)
    draw.rounded_rectangle((198, 124, 268, 176), 22, (24, 28, 36), (120, 20, 30), 5)
    draw.line((176, 136, 200, 138), (120, 20, 30), 7)


def face_mask(draw: ImageDraw.ImageDraw) -> None:
    outline = [(108, 180), (188, 168), (268, 186), (256, 254), (216, 292), (154, 290), (116, 246)]
    draw.polygon(outline, (140, 190, 225), (235, 240, 245), 4)
    for y in (208, 232, 256):
        draw.line([(124, y - 6), (186, y + 2), (250, y - 2)], (112, 160, 200), 3)


def scribble(draw: ImageDraw.ImageDraw) -> None:
    points = [(120, 160), (240, 110), (130, 215), (258, 160), (150, 262), (246, 226)]
    draw.line(points, (20, 170, 60), 11, "curve")


def main(path: str = "demo.png") -> None:
    portrait = Image.fromarray(skimage.data.astronaut()).crop(FACE)
    portrait = portrait.resize((ZOOM * portrait.width,) * 2, Image.Resampling.LANCZOS)
    rows = []
    for hide in (sunglasses, face_mask, scribble):
        before = portrait.copy()
        hide(ImageDraw.Draw(before))
        result = facemend.restore(before)
        mask = np.repeat(result.mask[..., None] * np.uint8(255), 3, axis=2)
        rows.append(np.hstack([before, mask, result.image]))
    Image.fromarray(np.vstack(rows)).save(path)
    print(f"wrote {path}: before, detected mask and after")


if __name__ == "__main__":
    main(*sys.argv[1:])
