"""Video against frame-by-frame restoring: `python -m benchmarks.video DATA [--real CLIP...]`.

It measures a hand that passes over a face, an occluder that is worn throughout, how far apart
two people's faces are judged to be, and the time for a 720p frame.
"""

import argparse
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import facemend
from benchmarks.clips import NOISE, RATE, Clip, Shot, acted, covered, filmed, held_out_pairs
from facemend.api import pipeline_of
from facemend.files.landmarks import read_landmarks
from facemend.geometry import affine, regions
from facemend.locate import scheme
from facemend.registration.alignment import ROUGH, align
from facemend.video import restore_video
from facemend.video.restorer import Restorer
from facemend.video.tracking import A_WHILE, SAME_PERSON, Tracker

N_CLIPS, N_FRAMES = 9, 60
FACE_WIDTH = 200
SMALL, HD = (400, 400), (1280, 720)
PARTS = scheme.MOUTH, np.r_[scheme.LEFT_EYE, scheme.RIGHT_EYE], scheme.NOSE
# When the hand is about, in shares of a clip: the face is clear on both sides, before, or after.
SPANS = (0.05, 0.95), (0.05, 1.4), (-0.4, 0.95)
TURN = 137.5  # degrees between the paths of two clips: the golden angle, so that none repeats


def passing_clips(
    data: Path, n_clips: int, real: list[Shot] | None = None, *, tuning: bool = False
) -> Iterator[Clip]:
    """Each part of the face under each span, on held-out people or on stretches of `real`.

    Clips for `tuning` have other people, hands and paths than those that are reported.
    """
    hands, people = sorted((data / "hands").glob("*.webp")), held_out_pairs(data)
    hands, people = (hands[50::97], people[::-1]) if tuning else (hands[7::113], people)
    for n in range(n_clips):
        if real:
            shots = real[(len(real) - N_FRAMES) * (n % 4) // 3 :][:N_FRAMES]
        else:
            shots = list(acted(people[n], N_FRAMES, n if tuning else N_CLIPS + n))
        heading = 0 if tuning else TURN * (n + 1)
        yield covered(shots, hands[n], PARTS[n % 3], SPANS[(n + n // 3) % 3], heading)


def real_shots(name: str) -> list[Shot]:
    """Of `FILE`, or of the frames `FILE@FIRST` on."""
    path, _, first = name.partition("@")
    return filmed(Path(path), int(first or 0), int(first or 0) + 2 * N_FRAMES)


def worn_clips(data: Path, n_clips: int) -> Iterator[Clip]:
    """Stills with a pasted occluder that never comes off, swayed and given fresh noise."""
    for path in sorted((data / "eval" / "pasted").glob("*.*.png"))[::19][:n_clips]:
        clean, hidden, hole, points = _scene(path, SMALL)
        clip = Clip([], [], [])
        for motion, noise in _sway(SMALL, N_FRAMES):
            truth, frame = (_shot(still, motion, noise) for still in (clean, hidden))
            clip.truth.append(Shot(truth, affine.apply(motion, points)))
            clip.frames.append(frame)
            clip.holes.append(cv2.warpAffine(regions.levels(hole), motion, SMALL) > 127)
        yield clip


def score(clip: Clip, images: list[NDArray]) -> tuple[float, float]:
    """The PSNR in the hole, and the flicker: how the error changes between frames, in levels.

    The face's motion is taken out, and the change is blurred by a pixel to leave out the noise.
    """
    errors = [image - shot.rgb.astype(np.float32) for image, shot in zip(images, clip.truth)]
    squares = np.concatenate([error[hole] ** 2 for error, hole in zip(errors, clip.holes)])
    changes = []
    for (before, old, _), (after, new, hole) in pairwise(zip(clip.truth, errors, clip.holes)):
        motion = affine.fit_similarity(before.landmarks, after.landmarks)
        change = new - cv2.warpAffine(old, motion, old.shape[1::-1])
        changes.append(np.abs(cv2.GaussianBlur(change, (0, 0), 1))[hole])
    return 10 * np.log10(255**2 / squares.mean()), np.concatenate(changes).mean()


def compare(name: str, clips: Iterable[Clip]) -> str:
    rows = np.array(
        [
            (
                *score(clip, [image for image, _ in Restorer()(clip.frames)]),
                *score(clip, [facemend.restore(frame).image for frame in clip.frames]),
            )
            for clip in clips
        ]
    )
    (psnr, flicker, psnr_alone, flicker_alone), gains = rows.mean(0), rows[:, 0] - rows[:, 2]
    return (
        f"| {name} | {psnr_alone:.1f} | {psnr:.1f} | {gains.mean():.1f} ({gains.min():.1f} to "
        f"{gains.max():.1f}) | {flicker_alone:.1f} | {flicker:.1f} |"
    )


def strangers(data: Path) -> str:
    """The likeness across a cut between two people in the same place, pose and light."""
    pipeline, hand = pipeline_of(None, "fusion"), data / "hands" / "0318.webp"
    views = []
    for pair in held_out_pairs(data):
        shots = list(acted(pair, 1, seed=0))
        frames = [covered(shots, hand, scheme.MOUTH, span).frames[0] for span in ((3, 4), (-1, 1))]
        views.append([Tracker(pipeline, "auto")(frame)[0].view for frame in frames])
    found = [
        align(after, first[0], ROUGH, freedom=A_WHILE).likeness
        for first, second in combinations(views, 2)
        for after in second
    ]
    return (
        f"{len(found)} cuts: likeness at most {max(found):.2f}, where {SAME_PERSON} is one person"
    )


def speed(name: str, clip: Clip) -> str:
    """A 720p H.264 file from end to end. The clip plays forwards and backwards."""
    frames = clip.frames + clip.frames[::-1]
    with tempfile.TemporaryDirectory() as folder:
        with av.open(source := Path(folder, "clip.mp4"), "w") as writer:
            options = {"preset": "veryfast"}
            stream = writer.add_stream("libx264", RATE, options, width=HD[0], height=HD[1])
            for frame in frames:
                down, across = (np.subtract(HD[::-1], frame.shape[:2]) // 2).tolist()
                wide = cv2.copyMakeBorder(frame, down, down, across, across, cv2.BORDER_REPLICATE)
                writer.mux(stream.encode(av.VideoFrame.from_ndarray(wide)))
            writer.mux(stream.encode())
        facemend.restore(frames[len(clip.frames) // 2])
        start = np.array([time.perf_counter(), time.process_time()])
        restore_video(source, Path(folder, "restored.mp4"))
        wall, cpu = ([time.perf_counter(), time.process_time()] - start) / len(frames)
    return f"720p, {name}: {1 / wall:.0f} frames a second, {1000 * cpu:.0f} ms of CPU each"


def _scene(layer_path: Path, size: tuple[int, int]) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """The clean and the covered picture, the hole and the landmarks, centred in `size`."""
    name = layer_path.name.split(".")[0]
    clean = Image.open(layer_path.with_name(f"{name}.jpg")).convert("RGBA")
    layer = Image.open(layer_path)
    points = read_landmarks(layer_path.with_name(f"{name}.pts"))
    scale = FACE_WIDTH / np.ptp(points[:, 0])
    matrix = np.c_[scale * np.eye(2), np.divide(size, 2) - scale * points.mean(0)]
    clean, hidden, layer = (
        affine.resample(np.asarray(image), matrix, size, 0)
        for image in (clean, Image.alpha_composite(clean, layer), layer)
    )
    points = affine.apply(matrix, points)
    hole = (layer[..., 3] > 127) & regions.hull_mask(points, clean.shape)
    return clean[..., :3].copy(), hidden[..., :3].copy(), hole, points


def _sway(size: tuple[int, int], n_frames: int) -> Iterator[tuple[NDArray, NDArray]]:
    """For each frame, the map from a still to it, and its noise."""
    rng = np.random.default_rng(0)
    for t in np.arange(n_frames) / RATE:
        middle = np.divide(size, 2)
        motion = cv2.getRotationMatrix2D(middle, 6 * np.sin(2 * t), 1 + 0.05 * np.sin(3 * t))
        motion[:, 2] += 30 * np.sin(2.5 * t), 12 * np.sin(4 * t)
        yield motion, NOISE * rng.standard_normal((*size[::-1], 1), np.float32)


def _shot(still: NDArray, motion: NDArray, noise: NDArray) -> NDArray:
    frame = cv2.warpAffine(still, motion, still.shape[1::-1]) + noise
    return np.rint(frame).clip(0, 255).astype(np.uint8)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train, hands and eval")
    parser.add_argument(
        "--real", nargs="+", default=[], help="clips of one clear face: FILE[@FIRST]"
    )
    parser.add_argument("--tuning", action="store_true", help="the clips to tune constants on")
    parser.add_argument("--clips", type=int, default=N_CLIPS, help=f"of each kind, up to {N_CLIPS}")
    arguments = parser.parse_args()
    data, n_clips = arguments.data, arguments.clips
    print(
        "| Clips | dB, frame by frame | dB, as a video | Gain | Flicker, frame by frame | Flicker |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for name in None, *arguments.real:
        clips = passing_clips(data, n_clips, name and real_shots(name), tuning=arguments.tuning)
        print(compare(Path(name).name if name else "Moving stills", clips), flush=True)
    print(compare("Worn throughout", worn_clips(data, n_clips)), flush=True)
    print(strangers(data))
    print(speed("a hand passes", next(passing_clips(data, 1, tuning=True))))
    print(speed("worn throughout", next(worn_clips(data, 1))))
