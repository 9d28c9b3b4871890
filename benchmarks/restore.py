"""Time the whole of `restore` beside the classical inpainters, and by stage."""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from unittest import mock

import cv2
import numpy as np
from skimage.restoration import inpaint_biharmonic

import facemend
from benchmarks import cases

Row = tuple[str, str, float, float]
TWELVE_MEGAPIXELS = 4000, 3000
STAGES = {
    "Face finder": "facemend.locate.finder.candidates",
    "Landmark and occlusion network": "facemend.locate.landmarker.read_face",
    "Ising detection": "facemend.detection.network._find_hidden",
    "Warp to the frame": "facemend.geometry.warp.Warp.to_frame",
    "Global texture": "facemend.fill.structure.estimate",
    "Refining network": "facemend.fill.fusion.refine",
    "Patch MRF": "facemend.mrf.patches.fill",
    "Warp back": "facemend.fill.in_frame._warp_back",
    "Blend": "facemend.methods.seamless",
}
_PEAK = """
import re, sys, numpy, facemend
facemend.restore(numpy.load(sys.argv[1]))
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def _ms(function: Callable, *arguments, **keywords) -> float:
    start = time.perf_counter()
    function(*arguments, **keywords)
    return 1000 * (time.perf_counter() - start)


def _row(work: str, peer: str, pairs: list[tuple[float, float]]) -> Row:
    return work, peer, *np.median(pairs, axis=0).tolist()


def _telea(photo: np.ndarray, mask: np.ndarray) -> float:
    return _ms(cv2.inpaint, photo, mask.view(np.uint8), 3, cv2.INPAINT_TELEA)


def _large(data: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return (cases.enlarged(c, TWELVE_MEGAPIXELS, 1000) for c in cases.pasted(data, large=True))


def run(data: Path) -> list[Row]:
    """Each photo goes to us and to the peer in turn, once."""
    pasted = list(cases.pasted(data))
    restore, some = facemend.restore, pasted[::4]
    restore(pasted[-1].covered)
    with ThreadPoolExecutor(2) as pool:
        photos = [case.covered for case in some]
        threads = [
            (_ms(lambda: [*pool.map(restore, photos)]), _ms(lambda: [*map(restore, photos)]))
        ]
    single = [c for c in some if len(facemend.detect(c.covered).faces) == 1]
    tile = cv2.resize(some[0].covered, (400, 400))
    crowd, four = np.tile(tile, (5, 8, 1)), np.tile(tile, (2, 2, 1))
    huge = cases.enlarged(some[0], (12648, 9486), 3162)[0]
    usual = cases.enlarged(some[0], TWELVE_MEGAPIXELS, 1000)[0]

    def thrice(first: np.ndarray, second: np.ndarray) -> list[tuple[float, float]]:
        return [(_ms(restore, first), _ms(restore, second)) for _ in range(3)]

    return [
        _row(
            "Automatic restore, pasted cases",
            "biharmonic, given the mask",
            [
                (
                    _ms(restore, c.covered),
                    _ms(inpaint_biharmonic, c.covered, c.alpha > 0, channel_axis=2),
                )
                for c in pasted
            ],
        ),
        _row(
            "The same",
            "Telea, given the mask",
            [(_ms(restore, c.covered), _telea(c.covered, c.alpha > 0)) for c in some],
        ),
        _row(
            "Automatic restore, 12 megapixels, face 1,000 px wide",
            "Telea, given the mask",
            [(_ms(restore, photo), _telea(photo, mask)) for photo, mask in _large(data)],
        ),
        _row(
            "With one reference",
            "without",
            [
                (_ms(restore, c.covered, references=[c.clean]), _ms(restore, c.covered))
                for c in single
            ],
        ),
        _row(
            "A clean photo",
            "its covered twin",
            [(_ms(restore, c.clean), _ms(restore, c.covered)) for c in some],
        ),
        _row(f"{len(some)} photos on two threads", "one thread", threads),
        _row("40 faces in a photo", "4 faces", thrice(crowd, four)),
        _row("120 megapixels", "12 megapixels", thrice(huge, usual)),
    ]


def by_stage(photos: list[np.ndarray]) -> dict[str, float]:
    """Mean milliseconds of each stage of an automatic restore."""
    spent: dict[str, float] = defaultdict(float)

    def timed(stage: str, function: Callable) -> Callable:
        def wrapper(*arguments, **keywords):
            start = time.perf_counter()
            result = function(*arguments, **keywords)
            spent[stage] += 1000 * (time.perf_counter() - start) / len(photos)
            return result

        return wrapper

    with ExitStack() as stack:
        for stage, name in STAGES.items():
            stack.enter_context(mock.patch(name, timed(stage, resolve_name(name))))
        total = np.mean([_ms(facemend.restore, photo) for photo in photos])
    return {**{s: spent[s] for s in STAGES}, "The rest": total - sum(spent.values()), "All": total}


def peak_megabytes(photo: np.ndarray) -> float:
    """Of a fresh process that restores `photo` (Linux only)."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "photo.npy", photo)
        return int(subprocess.check_output([sys.executable, "-c", _PEAK, path])) / 1024


def print_stages(data: Path) -> None:
    sets = [case.covered for case in cases.pasted(data)], [photo for photo, _ in _large(data)]
    small, large = map(by_stage, sets)
    print("\n| Stage (mean ms) | Pasted cases | 12 megapixels |\n|---|--:|--:|")
    for stage in small:
        print(f"| {stage} | {small[stage]:.1f} | {large[stage]:.1f} |")
    print("| Peak memory (MB) |", " | ".join(f"{peak_megabytes(s[0]):.0f}" for s in sets), "|")
