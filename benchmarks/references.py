"""How much one reference photo lowers the error in the hole, on people held out of training."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

import facemend
from benchmarks import cases
from benchmarks.markdown import print_table
from training import validation

HEADINGS = "People", "Cases", "Alone (dB)", "One reference (dB)", "Gain", "Cases that gain"


def london_pairs(data: Path) -> Iterator[tuple[Path, Path]]:
    """Each person's neutral photo with their smiling one, and the other way round."""
    photos = defaultdict(list)
    for portrait in validation.held_out(data):
        photos[portrait.person].append(portrait.path)
    for first, second in (pair for pair in photos.values() if len(pair) == 2):
        yield from ((first, second), (second, first))


def imm_pairs(data: Path) -> Iterator[tuple[Path, Path]]:
    """Every other photo of each person, with another of their ten."""
    for person in range(1, 13):
        photos = sorted((data / "lab" / "imm").glob(f"{person:02}_*.jpg"))
        yield from ((photos[i], photos[(i + 3) % len(photos)]) for i in range(0, len(photos), 2))


def located(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The photo at a usual size, with our own landmarks: IMM's follow another scheme."""
    photo = cases.read_rgb(path)
    return validation.shrunk(photo, facemend.detect(photo).faces[0].landmarks)


def covered_pairs(
    coverer: validation.Coverer, pairs: Iterator[tuple[Path, Path]]
) -> Iterator[tuple]:
    """Each first photo under each kind of occluder in turn, with its clean partner."""
    for index, (first, second) in enumerate(pairs):
        face, partner = located(first), located(second)[0]
        for kind in validation.KINDS[index % 2 :: 2]:
            yield coverer.cover(*face, kind), partner


def _psnr(case: validation.Case, references: list) -> float:
    result = facemend.restore(
        case.covered, mask=case.alpha > 0, select="largest", references=references
    )
    return cases.psnr(result.image, case.clean, case.solid)


def _row(name: str, pairs: Iterator[tuple]) -> list[object]:
    alone, steered = np.transpose(
        [(_psnr(case, []), _psnr(case, [other])) for case, other in pairs]
    )
    means, gains = (f"{alone.mean():.2f}", f"{steered.mean():.2f}"), steered - alone
    return [name, len(gains), *means, f"{gains.mean():+.2f}", f"{(gains > 0).mean():.0%}"]


if __name__ == "__main__":
    given = cases.arguments(__doc__, "the folder that holds train/ and lab/imm")
    coverer = validation.Coverer(given.data)
    people = {"London": london_pairs(given.data), "IMM": imm_pairs(given.data)}
    some = {name: islice(pairs, 0, None, given.every) for name, pairs in people.items()}
    print_table(HEADINGS, (_row(name, covered_pairs(coverer, some[name])) for name in some))
