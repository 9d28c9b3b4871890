"""Whether restoring helps an outside face recogniser: dlib's. Needs the verification extra.

Each probe, clean, covered or restored, is compared with a clean photo of everyone in the set. All
are aligned by the same landmarks, so that only the pixels differ. Intervals are 95% bootstrap
intervals over people, and those of differences are paired.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import dlib
import numpy as np

import facemend
from benchmarks.cases import layered, read_rgb
from benchmarks.markdown import print_table

THRESHOLD = 0.6  # dlib's own, on the distance between two descriptors
FALSE_RATE, N_RESAMPLES = 0.01, 1000
KINDS = "sunglasses", "mask", "hand"
METHODS = {"detail=0": facemend.Fusion(detail=0), "default": facemend.Fusion()}
COMPARED = ("detail=0", "covered"), ("default", "covered"), ("default", "detail=0")
# Each figure's heading, and its format.
FIGURES = {
    "Own distance": ".3f",
    "Lead over the nearest stranger": ".3f",
    "Nearest is right": ".0%",
    f"Accepted at {THRESHOLD}": ".0%",
    f"False accepts at {THRESHOLD}": ".1%",
    f"Accepted at {FALSE_RATE:.0%} false": ".0%",
}
# The package's own accessors need pkg_resources, which setuptools has dropped.
MODELS = Path(find_spec("face_recognition_models").origin).with_name("models")


@dataclass(frozen=True)
class Pair:
    """A photo, clean and under each kind of occluder, and another of the person to enrol."""

    person: str
    points: np.ndarray
    clean: np.ndarray
    covered: dict[str, np.ndarray]
    enrolled: np.ndarray


def layered_pairs(folder: Path) -> Iterator[Pair]:
    """One pair a person: NAME.jpg, NAME.pts, NAME.reference.jpeg, and RGBA in NAME.KIND.webp."""

    for path in sorted(folder.glob("*.reference.jpeg")):
        name = path.name.removesuffix(".reference.jpeg")
        worn = [layered(folder / f"{name}.jpg", folder / f"{name}.{kind}.webp") for kind in KINDS]
        covered = {case.kind: case.covered for case in worn}
        yield Pair(name, worn[0].points, worn[0].clean, covered, read_rgb(path))


def describe(recogniser, photo: np.ndarray, points: np.ndarray) -> np.ndarray:
    points = points[:68].round().astype(int).tolist()
    box = dlib.rectangle(*np.min(points, 0).tolist(), *np.max(points, 0).tolist())
    shape = dlib.full_object_detection(box, [dlib.point(x, y) for x, y in points])
    return np.array(recogniser.compute_face_descriptor(np.ascontiguousarray(photo), shape))


def distances(pairs: list[Pair]) -> dict[str, dict[str, np.ndarray]]:
    """By kind of probe and then by occluder: from each probe (a row) to each enrolled photo."""
    path = MODELS / "dlib_face_recognition_resnet_model_v1.dat"
    recogniser = dlib.face_recognition_model_v1(str(path))
    gallery = [
        describe(recogniser, pair.enrolled, facemend.detect(pair.enrolled).faces[0].landmarks)
        for pair in pairs
    ]

    def row(photo: np.ndarray, pair: Pair) -> np.ndarray:
        return np.linalg.norm(gallery - describe(recogniser, photo, pair.points), axis=1)

    found = defaultdict(dict)
    found["clean"] = dict.fromkeys(KINDS, np.array([row(pair.clean, pair) for pair in pairs]))
    for kind in KINDS:
        found["covered"][kind] = np.array([row(pair.covered[kind], pair) for pair in pairs])
        for name, method in METHODS.items():
            results = (
                facemend.restore(p.covered[kind], method=method, remove="all") for p in pairs
            )
            found[name][kind] = np.array([row(r.image, p) for r, p in zip(results, pairs)])
    return found


def figures(matrices: list[np.ndarray], people: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """`FIGURES`, over the probes of the people `drawn`. The gallery stays as it is."""
    rows = np.concatenate([np.flatnonzero(people == person) for person in drawn])
    own = np.concatenate([matrix[rows, rows] for matrix in matrices])
    # The person's other enrolled photos are left out: one may be the probe itself.
    strangers = people[rows, None] != people
    others = np.concatenate([np.where(strangers, matrix[rows], np.inf) for matrix in matrices])
    lead, false = others.min(1) - own, others[np.isfinite(others)]
    accepted = own < THRESHOLD, false < THRESHOLD, own < np.quantile(false, FALSE_RATE)
    return np.array([values.mean() for values in (own, lead, lead > 0, *accepted)])


def cells(people: np.ndarray, probes: list[np.ndarray], baseline: list | None = None) -> list[str]:
    """Each figure of `probes`, minus that of `baseline` if there is one, with its interval."""

    def statistic(drawn: np.ndarray) -> np.ndarray:
        return figures(probes, people, drawn) - (
            figures(baseline, people, drawn) if baseline else 0
        )

    everyone = np.unique(people)
    draws = np.random.default_rng(0).choice(everyone, (N_RESAMPLES, len(everyone)))
    interval = np.quantile([statistic(drawn) for drawn in draws], [0.025, 0.975], axis=0)
    forms = (("+z" if baseline else "z") + form for form in FIGURES.values())
    return [
        f"{value:{form}} [{low:{form}}, {high:{form}}]"
        for form, value, low, high in zip(forms, statistic(everyone), *interval)
    ]


def rows(pairs: list[Pair]) -> Iterator[list[str]]:
    people = np.unique([pair.person for pair in pairs], return_inverse=True)[1]
    found = distances(pairs)
    yield ["none", "clean", *cells(people, [found["clean"][KINDS[0]]])]
    for group, kinds in {**{kind: [kind] for kind in KINDS}, "all three": KINDS}.items():
        probes = {name: [matrices[kind] for kind in kinds] for name, matrices in found.items()}
        for names in (["covered"], *([name] for name in METHODS), *COMPARED):
            row = cells(people, *(probes[name] for name in names))
            yield [group, " minus ".join(names), *row]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=layered_pairs.__doc__)
    parser.add_argument("--limit", type=int, help="use only the first pairs")
    arguments = parser.parse_args()
    chosen = list(islice(layered_pairs(arguments.folder), arguments.limit))
    if len(chosen) < 2:
        parser.error(f"{arguments.folder} has pairs of fewer than two people")
    print(f"{len(chosen)} people.\n")
    print_table(["Occluder", "Probe", *FIGURES], rows(chosen), n_text=2)
