"""Tu and Lien's Table 1 and Figure 5, and their shape augmentation under noisy landmarks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import facemend
from benchmarks.markdown import print_table, spread
from facemend.evaluation.cases import TEXTURE_SIDE
from facemend.evaluation.contenders import MeanFace, label
from facemend.evaluation.regions import Features, region_mask
from facemend.files.landmarks import read_landmarks
from facemend.files.photos import read_photo
from facemend.frame import texture
from facemend.locate.face import Shape
from facemend.stages import Method
from training.faces import read_index

REGIONS = "left-eye", "right-eye", "eyes", "nose", "mouth"
IMM_FEATURES = np.r_[16:24], np.r_[24:32], np.r_[34:46], np.r_[46:56]
N_FOLDS = 4  # of IMM's 12 people


def _recovery(method: Method, model: facemend.Model) -> texture.Recover:
    """The method's work in the frame. Fusion adds its detail later, in the picture."""
    filler = method.filler(model)
    return filler.estimate if isinstance(method, facemend.Fusion) else filler.recover


@dataclass(frozen=True)
class Trial:
    """A face, and a model that has not seen the person."""

    model: facemend.Model
    path: Path

    def hole(self, region: str, points: NDArray, shape: tuple) -> NDArray:
        features = Features.of(points)
        if len(points) == 73:
            features = Features(points, np.array([points[part].mean(0) for part in IMM_FEATURES]))
        return region_mask(region, features, shape)

    def shape_errors(self, method: Method, jitter: float = 0) -> Iterator[float]:
        """On a face of 100 pixels, whose visible points are off by `jitter` of them."""
        truth = read_landmarks(self.path.with_suffix(".pts"))
        rng, zoom = np.random.default_rng(int(truth.sum())), 4
        truth = zoom * TEXTURE_SIDE * (truth - truth.min(0)) / np.ptp(truth, axis=0).max()
        for region in REGIONS:
            hole = self.hole(region, truth, (zoom * TEXTURE_SIDE + 1,) * 2)
            hidden = hole[tuple(truth.round().astype(int).T[::-1])]
            seen = (truth + rng.normal(0, zoom * jitter, truth.shape)) * ~hidden[:, None]
            points = method.complete_shape(self.model, Shape(seen, ~hidden, np.zeros(len(seen))))
            yield np.linalg.norm(points - truth, axis=1)[hidden].mean() / zoom

    def texture_errors(self, methods: list[Method]) -> Iterator[list[float]]:
        """In the mean shape's frame, as the paper's Figure 5 shows them."""
        model, points = self.model, read_landmarks(self.path.with_suffix(".pts"))
        warp = model.frame.warp(points, model.size[0])
        frame, beyond = warp.to_frame(read_photo(self.path).pixels)
        planes = texture.to_planes(frame)
        for region in REGIONS:
            hole = self.hole(region, model.mesh.shape * model.size[0] - 0.5, model.size)
            exposure = model.frame.exposure(planes, hole | beyond)
            seen = planes * ~hole[..., None] / exposure
            fills = (_recovery(m, model)(seen, hole | beyond, points) for m in methods)
            yield [abs(exposure * fill - planes)[hole, 0].mean() for fill in fills]


def _london(data: Path, *, held_out: bool) -> list[Path]:
    """The frontal photos, as in the paper."""
    index = read_index(data / "train")
    return [p.path for p in index if p.path.parent.name == "london" and p.held_out == held_out]


def _trials(data: Path) -> dict[str, list[Trial]]:
    model = facemend.train(_london(data, held_out=False), keep_faces=True)
    trials = {"London": [Trial(model, path) for path in _london(data, held_out=True)], "IMM": []}
    imm = sorted(data.glob("lab/imm/*.jpg"))
    for fold in range(N_FOLDS):
        tested = [path for path in imm if int(path.name[:2]) % N_FOLDS == fold]
        model = facemend.train([path for path in imm if path not in tested], keep_faces=True)
        trials["IMM"] += [Trial(model, path) for path in tested]
    return trials


def _some(trials: list[Trial]) -> list[Trial]:
    """17 or 18 of them, which keeps a comparison of many methods under a minute."""
    return trials[:: len(trials) // 16]


def _cells(errors: list) -> list[str]:
    return [spread(column, 1) for column in zip(*errors)]


def table(data: Path) -> None:
    rows, method = [], facemend.TuLien()
    for name, trials in _trials(data).items():
        shapes = [list(trial.shape_errors(method)) for trial in trials]
        textures = [np.ravel(list(trial.texture_errors([method]))) for trial in trials]
        rows += [[f"Shape, {name}", *_cells(shapes)], [f"Texture, {name}", *_cells(textures)]]
    print_table(["Error", *REGIONS], sorted(rows))


def figure(data: Path) -> None:
    """Texture error by method, with one basis of tu-lien's total rank among them."""
    whole = facemend.TuLien()
    methods = [whole, facemend.HwangLee()]
    methods += [facemend.HwangLee(rank=whole.rank + whole.detail_rank), facemend.Park()]
    methods += [facemend.YunChoi(solver="fast"), facemend.Fusion(detail=0), MeanFace()]
    rows = []
    for name, trials in _trials(data).items():
        errors = np.mean([list(trial.texture_errors(methods)) for trial in _some(trials)], 0).T
        rows += [
            [f"{name}, {label(method)}", *(f"{e:.1f}" for e in row), f"{row.mean():.2f}"]
            for method, row in zip(methods, errors)
        ]
    print_table(["Texture error", *REGIONS, "mean"], rows)


def detail(data: Path) -> None:
    """Texture error over all regions, without and with the detail layer."""
    known, others = _london(data, held_out=False), _london(data, held_out=True)
    small, rows = facemend.train(known, keep_faces=True), []
    methods = [facemend.TuLien(detail_rank=0), facemend.TuLien()]
    for name, model, paths in (
        ("London's model, on its own training photos", small, known),
        ("London's model, on other people", small, others),
        ("The bundled model, on those people", facemend.Model.bundled(), others),
    ):
        errors = [list(Trial(model, path).texture_errors(methods)) for path in paths]
        rows.append([name, *(f"{error:.1f}" for error in np.mean(errors, (0, 1)))])
    print_table(["Texture error", "Without the layer", "With it"], rows)


def noise(data: Path) -> None:
    """Shape error, over all regions, as the visible landmarks get worse."""
    methods = [facemend.TuLien(), facemend.TuLien(noise="modes", noise_scale=1)]
    methods += [facemend.TuLien(n_perturbations=0), facemend.HwangLee(), facemend.Park()]
    jitters, rows = (0, 1, 2), []
    for name, trials in _trials(data).items():
        some = _some(trials)
        for method in methods:
            errors = (np.mean([list(t.shape_errors(method, j)) for t in some]) for j in jitters)
            rows.append([f"{name}, {label(method)}", *(f"{error:.2f}" for error in errors)])
    print_table(["Shape error at noise of", *(f"{j} px" for j in jitters)], rows)
