"""Count the faces found in pictures that show no human face.

The pictures come in Debian 12 packages, which need only be unpacked:

    apt-get download endless-sky-data lomiri-wallpapers-16.04 lomiri-wallpapers-20.04 \\
        palapeli-data tuxpaint-data tuxpaint-stamps-default ukui-wallpapers
    for package in *.deb; do dpkg-deb -x $package DATA; done

No network was trained on them, and no threshold was set on them.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import facemend
from benchmarks import cases

STAMPS = "food", "hobbies", "household", "plants", "vehicles"
# Under usr/share, each with the step between the files that are taken.
GROUPS = {
    "scenes and wallpapers": {
        "backgrounds/*.*g": 1,
        "games/endless-sky/images/land/*.jpg": 4,
        "palapeli/collection/*.jpg": 1,
        "tuxpaint/templates/*.jpg": 1,
    },
    "things, cut out": {f"tuxpaint/stamps/{topic}/**/*.png": 1 for topic in STAMPS},
    "animals, cut out": {"tuxpaint/stamps/animals/**/*.png": 1},
}
MIN_BYTES, MAX_SIDE = 25_000, 1600  # a smaller file is an icon


def pictures(root: Path, patterns: dict[str, int]) -> list[Path]:
    paths = []
    for pattern, step in patterns.items():
        if not (found := sorted(root.glob(f"usr/share/{pattern}"))):
            sys.exit(f"{root} has no usr/share/{pattern}: see --help")
        paths += found[::step]
    return [p for p in paths if p.stat().st_size > MIN_BYTES and "cartoon" not in p.parts]


def on_white(path: Path) -> NDArray:
    with Image.open(path) as image:
        image.thumbnail((MAX_SIDE, MAX_SIDE))
        white = Image.new("RGBA", image.size, "white")
        return np.array(Image.alpha_composite(white, image.convert("RGBA")).convert("RGB"))


if __name__ == "__main__":
    given = cases.arguments(__doc__, "the folder into which the packages were unpacked")
    for name, patterns in GROUPS.items():
        paths, total = pictures(given.data, patterns)[:: given.every], 0
        for path in paths:
            if faces := facemend.detect(on_white(path)).faces:
                print(f"  {path.name}:", *(f"score {face.score:.2f}" for face in faces))
                total += len(faces)
        print(f"{total} false faces in {len(paths)} {name}")
