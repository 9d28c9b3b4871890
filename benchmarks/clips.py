"""Clips whose truth is known: a moving face, and an occluder that passes over it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import facemend
from facemend.geometry import affine, regions
from facemend.geometry.warp import pixel_map
from facemend.locate import scheme
from facemend.locate.pose import Pose
from training.faces import Portrait, read_index

RATE = 30
SIDE, FACE = 384, 180.0
NOISE = 2.0  # levels, as from a phone indoors
MAX_YAW, MAX_PITCH = 0.22, 0.1  # radians
SHADOW = 0.25  # the share of the light that an occluder takes from the skin beside it


@dataclass(frozen=True, eq=False)
class Shot:
    """One frame, with nothing on the face."""

    rgb: NDArray
    landmarks: NDArray


@dataclass(frozen=True, eq=False)
class Clip:
    truth: list[Shot]
    frames: list[NDArray]
    holes: list[NDArray]  # where the occluder lies on the face


def held_out_pairs(data: Path) -> list[tuple[Portrait, Portrait]]:
    """The neutral and the smiling photo of each London person that no bundled model has seen."""
    people: dict[str, list[Portrait]] = {}
    for portrait in read_index(data / "train"):
        if portrait.held_out and portrait.path.parent.name == "london":
            people.setdefault(portrait.person, []).append(portrait)
    return [(first, second) for first, second in people.values()]


def acted(pair: tuple[Portrait, Portrait], n_frames: int, seed: int) -> Iterator[Shot]:
    """A person who smiles, turns, nods and sways, under a light that moves."""
    (calm, calm_points), (glad, glad_points) = map(_upright, pair)
    mesh = facemend.Model.bundled().frame.mesh
    rng = np.random.default_rng(seed)
    phases, speeds = rng.uniform(0, 2 * np.pi, 8), rng.uniform(1.2, 3.2, 8)
    across = np.linspace(-1, 1, SIDE, dtype=np.float32)[None, :, None]
    for time in np.arange(n_frames) / RATE:
        smile, yaw, pitch, roll, x, y, bright, side = np.sin(phases + speeds * time)
        smile = (smile + 1) / 2
        points = (1 - smile) * calm_points + smile * glad_points
        points = points + _depth(points)[:, None] * [MAX_YAW * yaw, MAX_PITCH * pitch]
        picture = np.zeros((SIDE, SIDE, 3), np.float32)
        for share, photo, own in ((1 - smile, calm, calm_points), (smile, glad, glad_points)):
            drawn, source = mesh.extension @ points, mesh.extension @ own
            drawn[-16:] = source[-16:]  # the mesh's square border stays, so that it leaves no seam
            places = pixel_map(drawn, source, mesh.triangles, (SIDE, SIDE))
            moved = photo.copy()
            cv2.remap(photo, places, None, cv2.INTER_CUBIC, moved, cv2.BORDER_TRANSPARENT)
            picture += np.float32(share) * moved
        sway = cv2.getRotationMatrix2D((SIDE / 2, SIDE * 0.8), 6 * roll, 1 + 0.04 * y)
        sway[:, 2] += 20 * x, 8 * y
        picture = cv2.warpAffine(picture, sway, (SIDE, SIDE), None, cv2.INTER_CUBIC, 1)
        picture *= np.float32(0.85 + 0.12 * bright) + np.float32(0.25 * side) * across
        yield Shot(picture, affine.apply(sway, points))


def filmed(path: Path, first: int, stop: int) -> list[Shot]:
    """Frames of a real clip of one clear face, cut to where it moves and doubled if it is small."""
    with av.open(path) as reader:
        frames = [f.to_ndarray(format="rgb24") for f in islice(reader.decode(video=0), first, stop)]
    points = np.array([facemend.detect(frame).faces[0].landmarks for frame in frames])
    size = Pose.of(points[0]).size
    box = regions.box_around(points.reshape(-1, 2), 0.6 * size, frames[0].shape)
    zoom = 2 if size < FACE / 2 else 1
    matrix = affine.resizing(zoom, zoom, *regions.corner(box))
    cut = (cv2.resize(f[box], None, None, zoom, zoom, cv2.INTER_CUBIC) for f in frames)
    return [Shot(rgb.astype(np.float32), affine.apply(matrix, p)) for rgb, p in zip(cut, points)]


def covered(
    shots: list[Shot], cut_out: Path, part: NDArray, span: tuple[float, float], heading: float = 0
) -> Clip:
    """`cut_out` sweeps onto the landmarks `part`, wavers there and leaves, all within `span`.

    `span` is in shares of the clip. It may start before the clip, or end after it.
    `heading` turns the whole path, and the cut-out with it, by so many degrees.
    """
    layer = np.asarray(Image.open(cut_out).convert("RGBA"), np.float32) / np.float32(255)
    layer[..., :3] *= 255 * layer[..., 3:]
    rng = np.random.default_rng(0)
    clip = Clip([], [], [])
    for number, shot in enumerate(shots):
        # The shutter is open for a third of each frame, which blurs what moves.
        moments = (number + np.array([-1, 0, 1]) / 6) / len(shots)
        progress = (moments - span[0]) / (span[1] - span[0])
        placed = sum(_placed(layer, shot, part, each, heading) for each in progress) / np.float32(3)
        alpha = placed[..., 3:]
        size = Pose.of(shot.landmarks).size
        shade = cv2.GaussianBlur(np.roll(alpha, round(0.03 * size), 0), (0, 0), 0.025 * size)
        frame = shot.rgb * (1 - SHADOW * shade[..., None]) * (1 - alpha) + placed[..., :3]
        noise = NOISE * rng.standard_normal(alpha.shape, np.float32)
        clip.truth.append(Shot(_levels(shot.rgb + noise), shot.landmarks))
        clip.frames.append(_levels(frame + noise))
        clip.holes.append((alpha[..., 0] > 0.5) & regions.hull_mask(shot.landmarks, alpha.shape))
    return clip


def _levels(picture: NDArray) -> NDArray:
    return np.rint(picture).clip(0, 255).astype(np.uint8)


def _upright(portrait: Portrait) -> tuple[NDArray, NDArray]:
    photo, points = portrait.read()
    matrix = Pose.of(points).to_crop(SIDE, FACE)
    return affine.resample(photo, matrix, (SIDE, SIDE), 220), affine.apply(matrix, points)


def _depth(points: NDArray) -> NDArray:
    """How far each landmark stands before the ears, in pixels: an egg with a nose."""
    x, y = ((points - points[scheme.OUTLINE].mean(0)) / (FACE / 2)).T
    nose = np.exp(-(((points - points[30]) / (0.12 * FACE)) ** 2).sum(1))
    return FACE * (0.3 * np.sqrt(np.maximum(1 - x**2 - (y / 1.6) ** 2, 0)) + 0.1 * nose)


def _placed(layer: NDArray, shot: Shot, part: NDArray, progress: float, heading: float) -> NDArray:
    size = Pose.of(shot.landmarks).size
    away = 2 * progress - 1
    offset = np.array([1.8 * away**3, 1.2 * away**4]) + 0.05 * np.sin(np.array([14, 19]) * progress)
    offset = affine.apply(cv2.getRotationMatrix2D((0, 0), heading, 1), offset)
    centre = shot.landmarks[part].mean(0) + size * offset
    middle = np.array(layer.shape[1::-1]) / 2
    angle = heading + 60 + 30 * away
    matrix = cv2.getRotationMatrix2D(middle, angle, 0.95 * size / max(layer.shape))
    matrix[:, 2] += centre - middle
    return cv2.warpAffine(layer, matrix, shot.rgb.shape[1::-1])
