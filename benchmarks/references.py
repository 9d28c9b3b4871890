"""How much one reference photo lowers the error in the hole, on people held out of training."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import facemend
from benchmarks import cases
from training import validation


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
    photo = cases.read_face(path)[0]
    return validation.shrunk(photo, facemend.detect(photo).faces[0].landmarks)


def covered_pairs(data: Path, pairs: Iterator[tuple[Path, Path]]) -> Iterator[tuple]:
    """Each first photo under each kind of occluder in turn, with its clean partner."""
    coverer = validation.Coverer(data)
    for index, (first, second) in enumerate(pairs):
        face, partner = located(first), located(second)[0]
        for kind in validation.KINDS[index % 2 :: 2]:
            yield coverer.cover(*face, kind), partner


def _psnr(case: validation.Case, references: list) -> float:
    result = facemend.restore(case.covered, mask=case.alpha > 0, references=references)
    return cases.psnr(result.image, case.clean, case.solid)


if __name__ == "__main__":
    data = cases.data_folder(__doc__)
    print("| People | Cases | Alone (dB) | One reference (dB) | Gain | Cases that gain |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, pairs in (("London", london_pairs(data)), ("IMM", imm_pairs(data))):
        scores = [
            (_psnr(case, []), _psnr(case, [other])) for case, other in covered_pairs(data, pairs)
        ]
        alone, steered = np.transpose(scores)
        print(
            f"| {name} | {len(scores)} | {alone.mean():.2f} | {steered.mean():.2f} "
            f"| {(steered - alone).mean():+.2f} | {(steered > alone).mean():.0%} |"
        )
