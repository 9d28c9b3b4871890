"""The command as a whole process: folders of JPEGs, its side outputs, start-up and memory."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil
from numpy.typing import NDArray
from PIL import Image

from benchmarks.markdown import print_table
from benchmarks.timing import Row, milliseconds
from benchmarks.workload import Workload
from facemend import restore, restore_many
from facemend.batch.workers import KEEP_MEMORY, count_cores

FACEMEND = "-m", "facemend"
PILLOW_PEER = Path(__file__).with_name("pillow_peer.py")
DEPENDENCIES = "import cv2, numba, onnxruntime, scipy.linalg, PIL.Image"
QUALITY = 92  # a camera's


@contextmanager
def _jpegs(photos: Sequence[NDArray], count: int) -> Iterator[Path]:
    """A temporary folder whose `in` holds `count` files: the photos, over and over."""
    with tempfile.TemporaryDirectory() as name:
        Path(name, "in").mkdir()
        paths = [Path(name, "in", f"{number}.jpg") for number in range(count)]
        for number, path in enumerate(paths):
            if number < len(photos):
                Image.fromarray(photos[number]).save(path, quality=QUALITY)
            else:
                os.link(paths[number % len(photos)], path)
        restore(paths[0]).save(Path(name, "first.jpg"))  # compiles what no timed run should
        yield Path(name)


def _python(*arguments: object, folder: Path | None = None, **environment: str) -> float:
    """Milliseconds of a process. In `folder`, it starts with an empty `out`."""
    if folder:
        shutil.rmtree(folder / "out", ignore_errors=True)
        (folder / "out").mkdir()
    command = [sys.executable, *map(str, arguments)]
    options = {"cwd": folder, "env": os.environ | environment, "capture_output": True}
    try:
        return milliseconds(subprocess.run, command, check=True, **options)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{error.stderr.decode()}")


def _restoring(folder: Path, *options: str, source: str = "in") -> float:
    return _python(*FACEMEND, "restore", source, "-o", "out", *options, folder=folder)


def _small(work: Workload) -> list[NDArray]:
    return [case.covered for case in work.sets[0].cases]


def _large(work: Workload) -> list[NDArray]:
    return [photo for photo, _ in work.scenes]


def folder(work: Workload) -> Iterator[Row]:
    """Per photo, start-up included. Pillow has as many workers, and their allocator setting."""
    count, peer = work.effort.n_large_files, (PILLOW_PEER, "in", "out", count_cores())
    with _jpegs(_large(work), count) as place:
        times = [
            (_restoring(place) / count, _python(*peer, folder=place, **KEEP_MEMORY) / count)
            for _ in range(work.effort.n_rounds)
        ]
    yield Row.of(f"A folder of {count} 12-megapixel JPEGs", "Pillow decode and re-encode", times)


def outputs(work: Workload) -> Iterator[Row]:
    """What a table, crops and a single worker cost, per photo."""
    effort = work.effort
    options = {"`--table`": ("--table", "out/faces.csv"), "`--crops`": ("--crops", "out/crops")}
    for kind, photos, count, more in (
        ("small", _small(work), effort.n_small_files, {"`--workers 1`": ("--workers", "1")}),
        ("12-megapixel", _large(work), 1 + effort.n_large_files // 10, {}),
    ):
        ways = {"": ()} | options | more
        with _jpegs(photos, count) as place:
            times = [
                {name: _restoring(place, *given) / count for name, given in ways.items()}
                for _ in range(effort.n_rounds)
            ]
        for name in filter(None, ways):
            pairs = ((t[name], t[""]) for t in times)
            yield Row.of(f"{count:,} {kind} JPEGs with {name}", "without", pairs)


def start(work: Workload) -> Iterator[Row]:
    rounds = range(work.effort.n_rounds + 1)
    with _jpegs(_small(work), 1) as place:
        times = [
            (_restoring(place, source="in/0.jpg"), _python("-c", DEPENDENCIES)) for _ in rounds
        ]
    yield Row.of("One photo, whole process", "importing the dependencies", times)
    times = [(_python(*FACEMEND, "--help"), _python("-c", "import typer")) for _ in rounds]
    yield Row.of("`--help`", "importing Typer", times)


def _memory(photos: Sequence[NDArray], count: int) -> Iterator[tuple[str, str]]:
    with _jpegs(photos, count) as place:
        batch = restore_many(place / "in", place / "out", report=place / "report.jsonl")
        for n_done, record in enumerate(batch, 1):
            if record.error:
                raise RuntimeError(record.error)
            if n_done % max(1, count // 5) == 0:
                worker = max(child.memory_info().rss for child in psutil.Process().children())
                yield f"{n_done:,}", f"{worker / 1e6:.0f}"


def print_memory(work: Workload) -> None:
    """A worker's memory in the course of a long batch."""
    rows = _memory(_small(work), 10 * work.effort.n_small_files)
    print_table(["Small photos done", "Largest worker (MB)"], rows, n_text=0)
