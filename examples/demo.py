"""Restore the covered faces of the README's picture, and write the picture again.

The faces are generated ones (faker-js, CC0) that training never saw, and their occluders are drawn.
The reference is the third portrait without its occluder, mirrored, tilted and relit. A real second
photo differs more, and helps less.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import facemend

PICTURE = Path(__file__).parents[1] / "docs" / "demo.jpg"
FACE, PANEL, STRIP = 300, (448, 528), 48  # in pixels: a face's width, a photo, and its caption
CAPTIONS = [
    *["Before"] * 3,
    "Reference: a mirrored, relit copy",
    *["After"] * 3,
    "After, with the reference",
]
N_COLUMNS = 4


def place(index: int) -> tuple[int, int, int, int]:
    """A photo's left, top, right and bottom in the picture."""
    row, column = divmod(index, N_COLUMNS)
    left, top = column * PANEL[0], row * (STRIP + PANEL[1]) + STRIP
    return left, top, left + PANEL[0], top + PANEL[1]


def save(photos: list[np.ndarray], path: str | Path) -> None:
    picture = Image.new("RGB", place(len(photos) - 1)[2:], "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(26)
    for index, photo in enumerate(photos):
        left, top, *_ = place(index)
        picture.paste(Image.fromarray(photo), (left, top))
        draw.text((left + 8, top - 12), CAPTIONS[index], "black", font, "ls")
    picture.save(path, quality=92, subsampling=0)


def main(path: str = "demo.png") -> None:
    with Image.open(PICTURE) as picture:
        *covered, reference = (np.array(picture.crop(place(i))) for i in range(N_COLUMNS))
    restored = [facemend.restore(photo).image for photo in covered]
    steered = facemend.restore(covered[-1], references=[reference]).image
    save([*covered, reference, *restored, steered], path)
    print(f"wrote {path}: the covered faces above, and the results below")


if __name__ == "__main__":
    main(*sys.argv[1:])
