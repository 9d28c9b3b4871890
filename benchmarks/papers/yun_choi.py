"""Yun and Choi's Table 1, Figure 4 and section 4.2."""

import json
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

import facemend
from benchmarks.markdown import print_table, spread
from facemend.evaluation import contenders
from facemend.evaluation.cases import Case, Trial
from facemend.evaluation.plot import time_against_area
from facemend.evaluation.run import compare
from facemend.evaluation.samples import read_samples
from facemend.files.masks import read_mask
from facemend.files.photos import read_photo
from facemend.methods import METHODS, resolve

MASKS = "eyes", "nose", "mouth", "combined"
N_FACES = 1180  # the paper's training set
AREAS, N_TIMED = range(100, 1600, 200), 5
FIGURE = Path(__file__).parents[2] / "docs" / "time-against-area.svg"


def table(data: Path) -> None:
    """Whole-image PSNR on the ORL faces."""
    folder = data / "lab" / "orl64"
    model = facemend.train(folder / "train", aligned=True)
    methods = [*map(resolve, METHODS), facemend.YunChoi(solver="fast"), contenders.MeanFace()]
    psnr = defaultdict(list)
    for name in MASKS:
        mask = read_mask(folder / "masks" / f"{name}.png", model.size)
        for truth in (read_photo(path).pixels for path in sorted(folder.glob("test/*.png"))):
            for method in methods:
                image = facemend.restore(truth * ~mask, mask=mask, method=method, model=model).image
                psnr[method, name].append(cv2.PSNR(image, truth))
    rows = ([contenders.label(m), *(spread(psnr[m, name], 2) for name in MASKS)] for m in methods)
    print_table(["Method", *MASKS], rows)


def bent(photo: np.ndarray, face_width: float, rng: np.random.Generator) -> np.ndarray:
    """Another photo, as far as training can tell. A mirrored or shifted one would be a copy."""
    height, width = photo.shape[:2]
    knots = (np.array([height, width]) * 4 / face_width).astype(int) + 2
    moves = rng.normal(0, face_width / 50, (*knots, 2)).astype(np.float32)
    grid = np.dstack(np.indices((height, width), np.float32)[::-1])
    where = grid + cv2.resize(moves, (width, height))
    return cv2.remap(photo, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def paper_sized(data: Path) -> list[np.ndarray]:
    """As many crops as the paper trained on: the ORL training faces, each bent in several ways."""
    faces = [read_photo(path).pixels for path in sorted(data.glob("lab/orl64/train/*.png"))]
    rng = np.random.default_rng(0)
    return [bent(faces[index % len(faces)], 64, rng) for index in range(N_FACES)]


def figure(data: Path) -> None:
    """Milliseconds as the hole grows about a random place. It also draws `FIGURE`."""
    model = facemend.train(paper_sized(data), aligned=True)
    folder, rng = data / "lab" / "orl64" / "test", np.random.default_rng(0)
    paths = rng.permutation(sorted(folder.glob("*.png")))[: N_TIMED * len(AREAS)].tolist()
    cases = []
    for sample, area in zip(read_samples(folder, paths), N_TIMED * [*AREAS]):
        distance = np.hypot(*(np.indices(model.size) - rng.uniform(24, 40, (2, 1, 1))))
        mask = distance < np.sort(distance, None)[area]
        if sample:
            cases.append(Trial(Case(sample, str(area), sample.pixels * ~mask, mask), model))
    methods = facemend.LinTang(), facemend.YunChoi(), facemend.YunChoi(solver="fast")
    entries = {contenders.label(m): contenders.restoring(m, detects=False) for m in methods}
    scores, _ = compare(cases, entries, {})
    FIGURE.write_text(time_against_area(scores))

    def median(name: str, area: int) -> str:
        times = [s.metrics["ms"] for s in scores if (s.method, s.occlusion) == (name, str(area))]
        return f"{np.median(times):.0f}"

    rows = ([name, *(median(name, area) for area in AREAS)] for name in entries)
    print_table(["Hidden pixels", *map(str, AREAS)], rows)


def sunglasses(data: Path) -> None:
    """End to end on worn sunglasses, judged at points labelled covered or visible."""
    photos = [p for p in sorted(data.glob("eval/worn/*.jpg")) if not p.name.startswith("mask")]
    rows = []
    for method in (facemend.YunChoi(patch_size=2), facemend.LinTang(), facemend.Fusion()):
        outcomes = []
        for photo in photos:
            mask = facemend.restore(photo, method=method).mask
            marks = json.loads(photo.with_suffix(".json").read_text())
            hit = {k: [mask[round(y), round(x)] for x, y in v] for k, v in marks.items()}
            outcomes.append(
                "missed" if not all(hit["covered"]) else "too much" if any(hit["visible"]) else ""
            )
        rows.append([contenders.label(method), *map(outcomes.count, ("", "too much", "missed"))])
    print_table([f"Of {len(photos)} photos", "right", "too much", "missed a part"], rows)
