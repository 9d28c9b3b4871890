"""The command, whole process: `python -m benchmarks.batch DATA [--memory]`.

Folders of large JPEGs against Pillow's decoding and re-encoding, two workers against one, one
photo, `--help` and, on request, memory over many small photos.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from facemend.batch import restore_many
from facemend.batch.workers import KEEP_MEMORY, count_cores

Row = tuple[str, str, float, float]

N_LARGE, N_SMALL, N_MEMORY = 120, 1000, 10_000
N_STARTS, N_ROUNDS = 5, 3
LARGE, LARGE_PANEL = (4000, 3000), 2000  # the panel's height makes its face about 1,000 px wide
GRAIN = 3.0  # levels: without a sensor's noise a JPEG is far smaller and quicker than a camera's
FACEMEND = [sys.executable, "-m", "facemend"]
DEPENDENCIES = "import cv2, numba, onnxruntime, scipy.linalg, PIL.Image"


def run(data: Path, n_large: int = N_LARGE, n_small: int = N_SMALL) -> list[Row]:
    """Rows of work, peer, our milliseconds and the peer's; for folders, per photo."""
    with tempfile.TemporaryDirectory() as name:
        large, small, out = (Path(name, part) for part in ("large", "small", "out"))
        _fill(large, [_enlarged(photo) for photo in _covered(data, "large*", 4)], n_large)
        _fill(small, _covered(data, "wild*", 40), n_small)

        def restoring(source: Path, *options: str) -> float:
            shutil.rmtree(out, ignore_errors=True)
            return _milliseconds([*FACEMEND, "restore", str(source), "-o", str(out), *options])

        def importing(statement: str) -> float:
            return _milliseconds([sys.executable, "-c", statement])

        one = next(small.iterdir())
        restoring(one)  # compiles, if this is the first run
        starts = [
            (
                restoring(one),
                importing(DEPENDENCIES),
                _milliseconds([*FACEMEND, "--help"]),
                importing("import typer"),
            )
            for _ in range(N_STARTS)
        ]
        photo_ms, imports_ms, help_ms, typer_ms = np.median(starts, axis=0)
        rounds = [
            (restoring(large), *(_pillow_milliseconds(large, out, e) for e in ({}, KEEP_MEMORY)))
            for _ in range(N_ROUNDS)
        ]
        large_ms, pillow_ms, tuned_ms = np.median(rounds, axis=0) / n_large
        return [
            (
                "A folder of 12-megapixel JPEGs",
                "Pillow decode and re-encode",
                large_ms,
                pillow_ms,
            ),
            ("The same", "Pillow with our workers' allocator setting", large_ms, tuned_ms),
            (
                "A folder of small JPEGs, two workers",
                "one worker",
                restoring(small, "--workers", "2") / n_small,
                restoring(small, "--workers", "1") / n_small,
            ),
            ("One photo, whole process", "importing the dependencies", photo_ms, imports_ms),
            ("--help", "importing Typer", help_ms, typer_ms),
        ]


def memory(data: Path, n_photos: int = N_MEMORY) -> list[tuple[int, float, float]]:
    """After each tenth of a batch: photos done, MB of this process, MB of the largest worker."""
    rows, parent = [], psutil.Process()
    with tempfile.TemporaryDirectory() as name:
        _fill(Path(name, "in"), _covered(data, "wild*", 40), n_photos)
        batch = restore_many(Path(name, "in"), Path(name, "out"), report=Path(name, "r.jsonl"))
        for n_done, record in enumerate(batch, 1):
            if record.error:
                raise RuntimeError(record.error)
            if n_done % max(1, n_photos // 10) == 0:
                worker = max(child.memory_info().rss for child in parent.children())
                rows.append((n_done, parent.memory_info().rss / 1e6, worker / 1e6))
    return rows


def _covered(data: Path, pattern: str, count: int) -> list[Image.Image]:
    photos = []
    for path in sorted((data / "eval" / "pasted").glob(f"{pattern}.jpg"))[:count]:
        photo, layer = Image.open(path), Image.open(min(path.parent.glob(f"{path.stem}.*.png")))
        photos.append(Image.alpha_composite(photo.convert("RGBA"), layer).convert("RGB"))
    return photos


def _enlarged(photo: Image.Image) -> Image.Image:
    canvas = Image.new("RGB", LARGE, photo.getpixel((0, 0)))
    panel = photo.resize((photo.width * LARGE_PANEL // photo.height, LARGE_PANEL))
    canvas.paste(panel, ((LARGE[0] - panel.width) // 2, (LARGE[1] - panel.height) // 2))
    grain = GRAIN * np.random.default_rng(0).standard_normal((*LARGE[::-1], 1), np.float32)
    return Image.fromarray((np.asarray(canvas) + grain).clip(0, 255).astype(np.uint8))


def _fill(folder: Path, photos: list[Image.Image], count: int) -> None:
    folder.mkdir()
    originals = [folder / f"{number:05}.jpg" for number in range(min(count, len(photos)))]
    for photo, path in zip(photos, originals):
        photo.save(path, quality=92)
    for number, path in islice(enumerate(cycle(originals)), len(originals), count):
        os.link(path, folder / f"{number:05}.jpg")


def _milliseconds(command: list[str], environment: dict[str, str] | None = None) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | (environment or {}))
    return 1000 * (time.perf_counter() - started)


def _pillow_milliseconds(folder: Path, out: Path, environment: dict[str, str]) -> float:
    shutil.rmtree(out)
    out.mkdir()
    script = Path(__file__).with_name("pillow_peer.py")
    command = [sys.executable, *map(str, (script, folder, out, count_cores()))]
    return _milliseconds(command, environment)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds eval/pasted")
    parser.add_argument("--large", type=int, default=N_LARGE, help="12-megapixel photos")
    parser.add_argument("--small", type=int, default=N_SMALL, help="small photos")
    parser.add_argument("--memory", type=int, nargs="?", const=N_MEMORY, metavar="N_PHOTOS")
    arguments = parser.parse_args()
    if arguments.memory:
        for n_done, parent_mb, worker_mb in memory(arguments.data, arguments.memory):
            print(f"{n_done} photos: parent {parent_mb:.0f} MB, largest worker {worker_mb:.0f} MB")
    else:
        for work, peer, our_ms, peer_ms in run(arguments.data, arguments.large, arguments.small):
            print(f"{work}: {our_ms:.1f} ms, {peer} {peer_ms:.1f} ms, {peer_ms / our_ms:.2f}x")
