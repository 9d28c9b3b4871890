"""The time and memory that `facemend.train` takes, each run in a process of its own."""

import multiprocessing
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import facemend
from benchmarks.markdown import print_table
from benchmarks.papers.yun_choi import bent, paper_sized
from benchmarks.timing import peak_bytes
from facemend.files.folders import find_photos
from facemend.files.landmarks import read_landmarks
from facemend.files.photos import read_photo
from facemend.threads import use_one_thread

HEADINGS = "Training set", "CPU seconds", "Peak GB"


def _measure(name: str, images: list, aligned: bool) -> list[str]:
    use_one_thread()
    started = time.process_time()
    model = facemend.train(images, aligned=aligned)
    seconds, peak = time.process_time() - started, peak_bytes() / 1e9
    return [f"{len(model.fingerprints):,} {name}", f"{seconds:.1f}", f"{peak:.2f}"]


def _table(*runs: tuple[str, list, bool]) -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print_table(HEADINGS, pool.starmap(_measure, runs, chunksize=1))


def usual(data: Path) -> None:
    photos = find_photos(data / "train")
    _table(
        ("aligned crops of 64 x 64", paper_sized(data), True),
        ("photos with .pts files", photos[::10], False),
        ("photos with .pts files", photos, False),
    )


def tenfold(data: Path) -> None:
    """Every training photo, bent in ten ways."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for index, path in enumerate(find_photos(data / "train")):
            photo, points = read_photo(path).pixels, read_landmarks(path.with_suffix(".pts"))
            for name in (Path(folder, f"{index}-{turn}.jpg") for turn in range(10)):
                Image.fromarray(bent(photo, np.ptp(points[:, 0]), rng)).save(name, quality=90)
                shutil.copy(path.with_suffix(".pts"), name.with_suffix(".pts"))
        _table(("photos with .pts files", find_photos(folder), False))
