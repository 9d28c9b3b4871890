"""Flicker against frame-by-frame restoring, and frames a second: `python -m benchmarks.video DATA`.

Each clip is a still with a pasted occluder, swayed and given fresh noise in every frame. The motion
is known, so it can be undone: what then changes from frame to frame under the occluder is flicker.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import facemend
from facemend.files.landmarks import read_landmarks
from facemend.files.video import edit_video
from facemend.geometry import affine, regions
from facemend.video import SteadyRestorer, restore_video

Row = tuple[str, str, float, float]

N_CLIPS, N_FRAMES = 12, 60
FACE_WIDTH = 200
SMALL, HD = (400, 400), (1280, 720)
NOISE = 2.0  # levels, as from a phone indoors


def run(data: Path, n_frames: int = 5 * N_FRAMES) -> list[Row]:
    """Milliseconds a 720p frame, decoding and encoding included, beside those two alone."""
    _, covered, _, _ = _scene(_layers(data)[0], HD)
    with tempfile.TemporaryDirectory() as name:
        clip = Path(name, "clip.mp4")
        with av.open(str(clip), "w") as writer:
            stream = writer.add_stream("libx264", 30, options={"preset": "veryfast"})
            stream.codec_context.width, stream.codec_context.height = HD
            for frame, _ in _film(covered, n_frames):
                writer.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
            writer.mux(stream.encode())
        facemend.restore(covered)
        nowhere = np.zeros(HD[::-1], bool)
        marks = [time.perf_counter()]
        restore_video(clip, Path(name, "restored.mp4"))
        marks.append(time.perf_counter())
        edit_video(clip, Path(name, "plain.mov"), lambda frames: ((f, nowhere) for f in frames))
        marks.append(time.perf_counter())
    our_ms, peer_ms = 1000 * np.diff(marks) / n_frames
    return [("A 720p video frame with one face", "PyAV decode and encode", our_ms, peer_ms)]


def flicker(data: Path, n_clips: int = N_CLIPS, n_frames: int = N_FRAMES) -> dict[str, NDArray]:
    """For each way of filling: flicker and error in levels, and detail relative to the truth's."""
    figures: dict[str, list] = {"steady": [], "frame by frame": [], "no occluder": []}
    for layer in _layers(data)[:n_clips]:
        clean, covered, hole, face = _scene(layer, SMALL)
        steady = SteadyRestorer()
        ways: dict[str, tuple[NDArray, Callable]] = {
            "steady": (covered, lambda frame, steady=steady: steady(frame)[0]),
            "frame by frame": (covered, lambda frame: facemend.restore(frame).image),
            "no occluder": (clean, lambda frame: frame),
        }
        for name, (still, fill) in ways.items():
            figures[name].append(_measure(still, fill, clean, hole & face, n_frames))
    means = {name: np.mean(rows, axis=0) for name, rows in figures.items()}
    return {name: row / [1, 1, means["no occluder"][2]] for name, row in means.items()}


def _measure(
    still: NDArray, fill: Callable, truth: NDArray, hole: NDArray, n_frames: int
) -> tuple[float, float, float]:
    stilled = [
        cv2.warpAffine(fill(frame), affine.invert(motion), SMALL).astype(np.float32)
        for frame, motion in _film(still, n_frames)
    ]
    inside = np.array([frame[hole] for frame in stilled])
    # The band between these two blurs holds features, and little of the noise.
    bands = (cv2.GaussianBlur(f, (0, 0), 1) - cv2.GaussianBlur(f, (0, 0), 3) for f in stilled)
    detail = np.mean([np.abs(band[hole]).mean() for band in bands])
    return np.abs(np.diff(inside, axis=0)).mean(), np.abs(inside - truth[hole]).mean(), detail


def _layers(data: Path) -> list[Path]:
    return sorted((data / "eval" / "pasted").glob("*.*.png"))[::19]


def _scene(layer_path: Path, size: tuple[int, int]) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """The clean and the covered picture, the occluder's mask and the face's, centred in `size`."""
    name = layer_path.name.split(".")[0]
    clean = Image.open(layer_path.with_name(f"{name}.jpg")).convert("RGBA")
    layer = Image.open(layer_path)
    points = read_landmarks(layer_path.with_name(f"{name}.pts"))
    scale = FACE_WIDTH / np.ptp(points[:, 0])
    matrix = np.c_[scale * np.eye(2), np.divide(size, 2) - scale * points.mean(0)]
    clean, covered, layer = (
        affine.resample(np.asarray(image), matrix, size, 0)
        for image in (clean, Image.alpha_composite(clean, layer), layer)
    )
    face = regions.hull_mask(affine.apply(matrix, points), clean.shape)
    return clean[..., :3].copy(), covered[..., :3].copy(), layer[..., 3] > 127, face


def _film(still: NDArray, n_frames: int) -> Iterator[tuple[NDArray, NDArray]]:
    """Frames of a swaying, noisy `still`, each with the map from the still to it."""
    size = still.shape[1::-1]
    rng = np.random.default_rng(0)
    for t in np.arange(n_frames) / 30:
        motion = cv2.getRotationMatrix2D(
            np.divide(size, 2), 6 * np.sin(2 * t), 1 + 0.05 * np.sin(3 * t)
        )
        motion[:, 2] += 30 * np.sin(2.5 * t), 12 * np.sin(4 * t)
        noise = NOISE * rng.standard_normal((*still.shape[:2], 1), np.float32)
        frame = cv2.warpAffine(still, motion, size) + noise
        yield np.rint(frame).clip(0, 255).astype(np.uint8), motion


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds eval/pasted")
    parser.add_argument("--clips", type=int, default=N_CLIPS)
    parser.add_argument("--frames", type=int, default=N_FRAMES, help="in each clip")
    arguments = parser.parse_args()
    for way, row in flicker(arguments.data, arguments.clips, arguments.frames).items():
        print(f"{way}: flicker {row[0]:.2f} levels, error {row[1]:.1f} levels, detail {row[2]:.2f}")
    for work, peer, our_ms, peer_ms in run(arguments.data, 5 * arguments.frames):
        print(f"{work}: {our_ms:.1f} ms ({1000 / our_ms:.0f} a second), {peer} {peer_ms:.1f} ms")
