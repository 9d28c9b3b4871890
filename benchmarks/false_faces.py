"""Count the faces found in faceless photos that training never saw.

They are Debian's mate-backgrounds and plasma-workspace-wallpapers, and the parts of real scenes
that lie beside or below their people's faces.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

import facemend
from benchmarks import cases


def wallpapers(every: int) -> Iterator[np.ndarray]:
    """Each at 1,280 pixels, and its middle from twice as close."""
    plasma = [
        max(folder.iterdir(), key=lambda path: path.name)
        for folder in sorted(Path("/usr/share/wallpapers").glob("*/contents/images"))
    ]
    for path in [*sorted(Path("/usr/share/backgrounds/mate").glob("*/*.jpg")), *plasma][::every]:
        image = Image.open(path).convert("RGB")
        width, height = image.size
        for view in (image.crop((width // 4, height // 4, 3 * width // 4, 3 * height // 4)), image):
            view.thumbnail((1280, 1280))
            yield np.array(view)


def beside_faces(scenes: Path, every: int) -> Iterator[np.ndarray]:
    for path in sorted(scenes.glob("*.jpg"))[::every]:
        marks = json.loads(path.with_suffix(".json").read_text())
        boxes, photo = np.array(marks["faces"] + marks["doubtful"]), cases.read_rgb(path)
        (left, _), (right, bottom) = boxes[:, :2].min(0), (boxes[:, :2] + boxes[:, 2:]).max(0)
        parts = photo[bottom:], photo[:, : max(left, 0)], photo[:, right:]
        yield from (part for part in parts if min(part.shape[:2]) >= 100)


if __name__ == "__main__":
    given = cases.arguments(__doc__, "a folder of scenes, with their faces' boxes in NAME.json")
    parts = beside_faces(given.data, given.every)
    for name, photos in (("wallpapers", wallpapers(given.every)), ("parts of scenes", parts)):
        counts = [len(facemend.detect(photo).faces) for photo in photos]
        print(f"{sum(counts)} false faces in {len(counts)} {name}")
