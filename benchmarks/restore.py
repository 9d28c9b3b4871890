"""`restore` beside the classical inpainters, and beside itself with other options and sizes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.restoration import inpaint_biharmonic

from benchmarks.scenes import LOOKALIKES, cluttered
from benchmarks.timing import Row, milliseconds
from benchmarks.workload import Workload
from facemend import detect, restore
from facemend.evaluation.contenders import TELEA_RADIUS

BIHARMONIC, TELEA = "biharmonic, given the mask", "Telea, given the mask"
SCENES = "12 megapixels, cluttered (1,000 px)"
BRUSH = 0.05  # the radius of a stroke on the page, in face widths


def _telea(photo: NDArray, mask: NDArray) -> float:
    return milliseconds(cv2.inpaint, photo, mask.view(np.uint8), TELEA_RADIUS, cv2.INPAINT_TELEA)


def faces(work: Workload) -> Iterator[Row]:
    """Each photo goes to us and to the peers in turn, once."""
    for some in work.sets:
        times = []
        for case in some.cases:
            photo, mask = case.covered, case.alpha > 0
            ours = milliseconds(restore, photo)
            biharmonic = milliseconds(inpaint_biharmonic, photo, mask, channel_axis=2)
            times.append((ours, biharmonic, _telea(photo, mask)))
        ours, biharmonic, telea = zip(*times)
        yield Row.of(f"Automatic restore, {some}", BIHARMONIC, zip(ours, biharmonic))
        yield Row.of("The same", TELEA, zip(ours, telea))


def scenes(work: Workload) -> Iterator[Row]:
    some = work.sets[-1].cases[: 1 + work.effort.n_scenes // 3]
    for name, photos in (
        (f"Automatic restore, {SCENES}", work.scenes),
        (
            "The same, among cats and coins",
            (cluttered(c, n, LOOKALIKES) for n, c in enumerate(some)),
        ),
    ):
        pairs = ((milliseconds(restore, photo), _telea(photo, mask)) for photo, mask in photos)
        yield Row.of(name, TELEA, pairs)


def _with_options(photo: NDArray, reference: NDArray) -> dict[str, float]:
    """Milliseconds for the largest face that is to be filled. The first has no option."""
    found = detect(photo)
    index = next(index for index, face in enumerate(found.faces) if face.status == "occluded")
    found, face = detect(photo, select=[index]), found.faces[index]
    stroked = found.changed.astype(np.uint8)
    cheek = face.landmarks[[2, 31]].mean(0).astype(int).tolist()
    cv2.circle(stroked, cheek, round(BRUSH * face.box[2]), 1, cv2.FILLED)
    options = {
        "": {"select": [index]},
        "With one reference": {"select": [index], "references": [reference]},
        "With `detection=`": {"detection": found},
        "With `detection=` and an edited mask": {"detection": found, "mask": stroked > 0},
    }
    return {name: milliseconds(restore, photo, **given) for name, given in options.items()}


def options(work: Workload) -> Iterator[Row]:
    """The reference is the clean portrait, mirrored."""
    count = work.effort.n_scenes
    kinds = {str(some): [(c.covered, c.clean) for c in some.cases[:count]] for some in work.sets}
    portrait = work.sets[-1].cases[0].clean
    kinds[SCENES] = [(photo, portrait) for photo, _ in work.scenes[: 1 + count // 3]]
    restore(work.sets[-1].cases[0].covered, references=[portrait], select="largest")  # warms up
    for kind, pairs in kinds.items():
        times = [_with_options(photo, cv2.flip(clean, 1)) for photo, clean in pairs]
        for name in filter(None, times[0]):
            yield Row.of(f"{name}, {kind}", "automatic restore", ((t[name], t[""]) for t in times))


def scaling(work: Workload) -> Iterator[Row]:
    """Clean photos, threads, many faces and many pixels."""
    small, rounds = work.sets[0].cases[: 4 * work.effort.n_scenes], range(work.effort.n_rounds)

    def compared(first: NDArray, second: NDArray) -> tuple[float, float]:
        return milliseconds(restore, first), milliseconds(restore, second)

    yield Row.of("A clean photo", "its covered twin", (compared(c.clean, c.covered) for c in small))
    photos = [case.covered for case in small]
    with ThreadPoolExecutor(2) as pool:
        ways = (lambda: [*pool.map(restore, photos)]), (lambda: [*map(restore, photos)])
        times = [[milliseconds(way) for way in ways] for _ in rounds]
    yield Row.of(f"{len(photos)} photos on two threads", "one thread", times)
    tile = cv2.resize(photos[0], (400, 400))
    crowd, four = np.tile(tile, (5, 8, 1)), np.tile(tile, (2, 2, 1))
    yield Row.of("40 faces in a photo", "4 faces", (compared(crowd, four) for _ in rounds))
    scene = work.scenes[0][0]
    huge = cv2.resize(scene, None, fx=10**0.5, fy=10**0.5)
    yield Row.of("120 megapixels", "12 megapixels", (compared(huge, scene) for _ in rounds))
