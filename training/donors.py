"""The donors: the sharpest generated faces, whose eyes, lips and skin lend large faces detail.

No real person's photo is among them.
"""

import csv
from pathlib import Path

import cv2
import numpy as np

from facemend.fill.donors import THUMBNAIL_UNIT
from facemend.fill.filler import Reference
from facemend.fill.finish import Finish
from facemend.fill.patches import THUMBNAIL
from facemend.fill.sources import thumbnail
from facemend.geometry import regions
from facemend.locate.pose import Pose
from facemend.model.model import Model
from training.faces import Portrait

MARGIN = 0.04  # in face sizes: what is kept around the outline
QUALITY = 88


def _cut_out(portrait: Portrait) -> Reference:
    """The face, with all around it blurred so that it costs no bytes."""
    rgb, points = portrait.read()
    margin = MARGIN * Pose.of(points).size
    box = regions.box_around(points, margin, rgb.shape)
    rgb, points = rgb[box], points - regions.corner(box)
    outside = regions.distance_to(regions.hull_mask(points, rgb.shape)) > margin
    return Reference(np.where(outside[..., None], cv2.blur(rgb, (31, 31)), rgb), points)


def save(portraits: list[Portrait], model: Model, path: Path) -> None:
    """The model-labelled donors.csv lists them, and says who has facial hair or deep wrinkles."""
    with Path(__file__).with_suffix(".csv").open() as file:
        labels = {row["file"]: row for row in csv.DictReader(file)}
    named = {f"{p.path.parent.name}/{p.path.name}": p for p in portraits}
    rows = [row for name, row in labels.items() if name in named]
    faces = [_cut_out(named[row["file"]]) for row in rows]
    options = [cv2.IMWRITE_JPEG_QUALITY, QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    files = [cv2.imencode(".jpg", face.rgb[..., ::-1], options)[1].ravel() for face in faces]
    small = np.array([thumbnail(model.frame, face)[0] for face in faces])
    small = small.reshape(-1, THUMBNAIL, THUMBNAIL)
    np.savez(
        path,
        files=np.concatenate(files),
        ends=np.cumsum([len(file) for file in files]),
        widths=np.array([face.rgb.shape[1] for face in faces]),
        landmarks=np.array([face.landmarks for face in faces], np.float32),
        finishes=np.array([Finish.of(model.frame, face) for face in faces], np.float32),
        bearded=np.array([row["bearded"] == "yes" for row in rows]),
        wrinkled=np.array([row["wrinkled"] == "yes" for row in rows]),
        thumbnails=(small * THUMBNAIL_UNIT).round().clip(-127, 127).astype(np.int8),
    )
