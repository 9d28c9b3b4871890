"""`evaluate`: every contender on every occluded face."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.errors import FacemendError, MissingExtraError, NoFaceError, OptionError
from facemend.evaluation import contenders, occluders
from facemend.evaluation.cases import Case
from facemend.evaluation.contenders import Contender
from facemend.evaluation.metrics import picture_errors
from facemend.evaluation.samples import Sample, finds_landmarks, read_samples
from facemend.evaluation.scores import Evaluation, Score, Strip
from facemend.files.folders import find_photos
from facemend.files.masks import write_mask
from facemend.files.photos import Photo, write_photo
from facemend.geometry.regions import box_around
from facemend.methods import METHODS, resolve
from facemend.model.model import Model
from facemend.options import check_count
from facemend.pixels import as_rgb8
from facemend.stages import Method
from facemend.trainer import Progress

Place = str | os.PathLike[str]

DEFAULT_OCCLUSIONS = "eyes", "nose", "mouth", "combined"  # Yun and Choi's Table 1
N_STRIPS, PICTURE_HEIGHT = 4, 160  # of each kind of occlusion, which keeps the page small


def evaluate(
    folder: Place,
    methods: Sequence[str | Method] = tuple(METHODS),
    *,
    model: Model | None = None,
    occlusions: Sequence[str] = (),
    cut_outs: Place | None = None,
    masks: Place | None = None,
    outputs: Mapping[str, Place] | None = None,
    export: Place | None = None,
    auto: bool = False,
    give_landmarks: bool = False,
    limit: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Evaluation:
    """Occlude the clean faces in `folder`, restore them, and measure the errors.

    Args:
        methods: Names or options objects. The mean face, Telea and biharmonic always run too.
        occlusions: Any of left-eye, right-eye, eyes, nose, mouth, combined and blocks.
        cut_outs: A folder of RGBA pictures to paste on the faces.
        masks: A mask or a folder of them: named after the photos, or else each for every photo.
        outputs: By label, folders of another tool's results on the exported photos.
        export: A folder in which to write the occluded photos and their masks.
        auto: The methods detect the occlusion, and are not given its mask.
        give_landmarks: Give the true visible landmarks. Implied by a model with its own scheme.
        limit: Use only this many photos, evenly spread.
    """
    check_count("seed", seed, 0)
    model, folder = model or Model.bundled(), Path(folder)
    others = [Path(p) for p in (cut_outs, masks, export, *(outputs or {}).values()) if p]
    paths = find_photos(folder, exclude=others)
    if limit is not None:
        check_count("limit", limit, 1)
        n_used = min(limit, len(paths))
        paths = [paths[index * len(paths) // n_used] for index in range(n_used)]
    kinds = [occluders.named(name) for name in occlusions]
    kinds += [occluders.cut_outs(Path(cut_outs))] if cut_outs else []
    names = [path.relative_to(folder).as_posix() for path in paths]
    kinds += occluders.masks(Path(masks), names) if masks else []
    kinds = kinds or [occluders.named(name) for name in DEFAULT_OCCLUSIONS]
    entries = [
        *(
            (contenders.label(method), contenders.restoring(method, give_mask=not auto))
            for method in map(resolve, [methods] if isinstance(methods, str | Method) else methods)
        ),
        *((name, contenders.outputs_in(Path(path))) for name, path in (outputs or {}).items()),
        *contenders.references().items(),
    ]
    for listed in ([kind.name for kind in kinds], [name for name, _ in entries]):
        if repeated := [name for name, count in Counter(listed).items() if count > 1]:
            raise OptionError(f"{repeated[0]} is named twice: leave one out, or rename it")
    has_landmarks = len(model.frame.mean_shape) > 0
    give_landmarks = has_landmarks and (give_landmarks or not finds_landmarks(model))

    def cases() -> Iterator[Case]:
        for done, sample in enumerate(read_samples(folder, paths, model), 1):
            for case in _occluded(sample, kinds, model, seed, give_landmarks) if sample else ():
                if export:
                    _export(case, Path(export), overwrite)
                yield case
            if progress:
                progress("evaluating", done, len(paths))

    scores, strips = compare(cases(), dict(entries))
    if not scores:
        raise NoFaceError(f"nothing to evaluate: {folder} has {len(paths)} photos, none usable")
    return Evaluation(scores, strips, _notes(scores, model, auto, give_landmarks))


def compare(
    cases: Iterable[Case], entries: Mapping[str, Contender]
) -> tuple[list[Score], list[Strip]]:
    """Score each contender on each case, and keep pictures of the first few."""
    scores: list[Score] = []
    strips: list[Strip] = []
    warm: set[str] = set()
    for case in cases:
        truth = case.sample.pixels
        pictures = {"occluded": case.covered, "truth": truth}
        for name, attempt in entries.items():
            metrics, problem = {}, None
            try:
                if name not in warm:  # loading and compiling are not part of the time
                    attempt(case)
                    warm.add(name)
                pictures[name], measured = attempt(case)
                metrics = picture_errors(pictures[name], truth, case.mask)
                metrics |= {key: value for key, value in measured.items() if value is not None}
            except OptionError:
                raise
            except FacemendError as error:
                problem = str(error)
            area, trained = int(case.mask.sum()), case.sample.in_training
            scores.append(
                Score(case.sample.name, case.occlusion, name, area, trained, metrics, problem)
            )
        if sum(strip.occlusion == case.occlusion for strip in strips) < N_STRIPS:
            small = {name: _close_up(picture, case) for name, picture in pictures.items()}
            strips.append(Strip(case.sample.name, case.occlusion, small))
    return scores, strips


def _occluded(
    sample: Sample, kinds: list[occluders.Occluder], model: Model, seed: int, give_landmarks: bool
) -> Iterator[Case]:
    for kind in kinds:
        try:
            yield Case.of(sample, kind, model, seed, give_landmarks)
        except FacemendError as error:
            logging.getLogger("facemend").warning("skipped %s: %s", sample.name, error)


def _export(case: Case, folder: Path, overwrite: bool) -> None:
    name, photo = f"{case.name}.png", Photo(case.covered)
    write_photo(folder / "occluded" / name, photo.pixels, photo, overwrite=overwrite)
    write_mask(folder / "masks" / name, case.mask, overwrite=overwrite)


def _close_up(picture: NDArray, case: Case) -> NDArray:
    outline = case.sample.features.outline
    crop = as_rgb8(picture[box_around(outline, 0.15 * np.ptp(outline, 0).max(), picture.shape)])
    size = max(round(crop.shape[1] * PICTURE_HEIGHT / len(crop)), 1), PICTURE_HEIGHT
    shrinking = len(crop) > PICTURE_HEIGHT
    return cv2.resize(crop, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def _notes(scores: list[Score], model: Model, auto: bool, give_landmarks: bool) -> list[str]:
    notes = [
        "Figures are means ± standard deviations over n photos. PSNR is in dB and MAE in grey "
        "levels; shape px is on a face 100 pixels across.",
        "The methods detected the occlusion themselves; the references were given its mask."
        if auto
        else "Fills were given the true mask. IoU is that of each method's detector, run apart.",
    ]
    if len(model.frame.mean_shape):
        how = "given where visible" if give_landmarks else "found on the occluded photo"
        notes.append(f"Landmarks were {how}.")
    photos = {score.photo: score.in_training for score in scores}
    if n_trained := sum(photos.values()):
        notes.append(
            f"Warning: {n_trained} of the {len(photos)} photos were in the model's training set, "
            "so these figures flatter it."
        )
    if failures := [score for score in scores if score.error]:
        notes.append(
            f"Warning: {len(failures)} attempts failed and are not in the means. The first was "
            f"{failures[0].method} on {failures[0].photo}: {failures[0].error}"
        )
    if "biharmonic" not in contenders.references():
        notes.append(str(MissingExtraError.naming("evaluate", "The biharmonic reference")))
    return notes
