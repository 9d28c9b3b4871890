"""`evaluate`: every contender on every occluded face."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from facemend import __version__
from facemend.errors import MissingExtraError, NoFaceError, OptionError
from facemend.evaluation import contenders, exports
from facemend.evaluation.cases import Trial
from facemend.evaluation.contenders import Contender
from facemend.evaluation.gallery import Gallery
from facemend.evaluation.inputs import Inputs, Suite, check_unique
from facemend.evaluation.metrics import METRICS, Metric, own_scores, picture_errors
from facemend.evaluation.scores import Evaluation
from facemend.evaluation.statistics import CONFIDENCE, Score
from facemend.locate import scheme
from facemend.methods import METHODS, resolve
from facemend.model.model import Model
from facemend.stages import Method
from facemend.trainer import Progress

Place = str | os.PathLike[str]


def evaluate(
    folder: Place,
    methods: Sequence[str | Method] = tuple(METHODS),
    *,
    model: Model | Place | None = None,
    occlusions: Sequence[str] = (),
    cut_outs: Place | None = None,
    masks: Place | None = None,
    outputs: Mapping[str, Place] | None = None,
    export: Place | None = None,
    cases: Place | None = None,
    metrics: Mapping[str, Metric] | None = None,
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
        model: A model or its file. It has no effect on the cases.
        occlusions: Any of left-eye, right-eye, eyes, nose, mouth, combined and blocks.
        cut_outs: A folder of RGBA pictures to paste on the faces.
        masks: A mask or a folder of them: named after the photos, or else each for every photo.
        outputs: By label, folders of another tool's results on the exported photos.
        export: A folder in which to write the occluded photos, their masks and a manifest.
        cases: An exported folder, whose cases are used instead of new ones.
        metrics: By name, more scores: functions of a result, its truth and the mask.
        auto: The methods detect the occlusion, and are not given its mask.
        give_landmarks: Give the true visible landmarks. Implied by a model with its own scheme.
        limit: Use only this many photos, evenly spread.
    """
    model_file = None if isinstance(model, Model) else _path(model)
    for name, given in {"outputs": outputs, "metrics": metrics}.items():
        if not isinstance(given, Mapping | None):
            raise OptionError(f"{name} must be a dict by name, not {given!r}")
    occlusions = [occlusions] if isinstance(occlusions, str) else occlusions
    tools = {name: Path(path) for name, path in (outputs or {}).items()}
    inputs = Inputs(Path(folder), model_file, _path(cut_outs), _path(masks), _path(cases), tools)
    if not isinstance(model, Model):
        model = Model.load(model) if model else Model.bundled()
    if inputs.cases is None:
        suite = Suite.made(inputs, occlusions, limit, seed, progress)
    elif occlusions or cut_outs or masks or export or limit or seed:
        raise OptionError(
            "exported cases are used as they are: leave out the occlusions, cut-outs, masks, "
            "limit, seed and export"
        )
    else:
        suite = Suite.exported(inputs.cases, inputs.folder, progress)
    chosen = [resolve(m) for m in ([methods] if isinstance(methods, str | Method) else methods)]
    entries = _contenders(chosen, tools, suite, auto)
    check_unique([*METRICS, *(metrics or ())])
    n_points = len(model.frame.mean_shape)
    give_landmarks = n_points > 0 and (give_landmarks or n_points != scheme.N_POINTS)

    made = suite.cases
    if export:
        made = exports.export_cases(made, Path(export), suite.manifest, inputs.guard(), overwrite)
    trials = (Trial(case, model, give_landmarks) for case in made)
    scores, gallery = compare(trials, entries, metrics or {})
    if not scores:
        n_photos = len(inputs.photos)
        raise NoFaceError(f"nothing to evaluate: {folder} has {n_photos} photos, none usable")
    told = {"auto": bool(auto), "give_landmarks": bool(give_landmarks)}
    run = _record(inputs, model, chosen, suite.manifest.options | told)
    return Evaluation(scores, gallery, _notes(scores, model, auto, give_landmarks), run)


def compare(
    trials: Iterable[Trial], entries: Mapping[str, Contender], metrics: Mapping[str, Metric]
) -> tuple[list[Score], Gallery]:
    """Score each contender on each case, and keep pictures of a few."""
    scores, gallery = [], Gallery()
    warm: set[str] = set()
    for trial in trials:
        case, results = trial.case, {}
        truth, area = case.sample.pixels, int(case.mask.sum())
        trained = case.sample.trained(trial.model)
        for name, contender in entries.items():
            attempt = contender(trial)
            if name not in warm and "ms" in attempt.measured:
                attempt = contender(trial)  # loading and compiling are not part of the time
                warm.add(name)
            found = picture_errors(attempt.picture, truth, case.mask) | attempt.measured
            found |= own_scores(metrics, attempt.picture, truth, case.mask)
            about = case.sample.name, case.occlusion, name, area, trained
            scores.append(Score(*about, found, attempt.error))
            results[f"{name} (failed)" if attempt.error else name] = attempt.picture
            caption = "failed" if attempt.error else f"{found['psnr_hole']:.1f} dB"
            gallery.add_result(case, name, found["psnr_hole"], caption, attempt.picture)
        gallery.add_case(case, results)
    return scores, gallery


def _path(place: Place | None) -> Path | None:
    return Path(place) if place else None


def _contenders(
    methods: list[Method], tools: Mapping[str, Path], suite: Suite, auto: bool
) -> dict[str, Contender]:
    listing = suite.manifest.listing
    entries: list[tuple[str, Contender]] = [
        *((contenders.label(m), contenders.restoring(m, give_mask=not auto)) for m in methods),
        *((name, exports.Outputs(path, listing, suite.names)) for name, path in tools.items()),
        *contenders.references().items(),
    ]
    check_unique(name for name, _ in entries)
    return dict(entries)


def _record(
    inputs: Inputs, model: Model, methods: list[Method], options: dict[str, Any]
) -> dict[str, Any]:
    """What it takes to run this again."""
    learned = model.fingerprints, model.luma.mean, model.luma.variances, model.labels.codes
    return {
        "version": __version__,
        "model": {
            "bundled": model is Model.bundled(),
            "file": inputs.model and str(inputs.model),
            "faces": len(model.fingerprints),
            "landmarks": len(model.frame.mean_shape),
            "digest": exports.digest_of(*learned),
        },
        "options": {
            "folder": str(inputs.folder),
            "cases": inputs.cases and str(inputs.cases),
            **options,
            "outputs": {name: str(path) for name, path in inputs.outputs.items()},
        },
        "methods": {contenders.label(m): dataclasses.asdict(m) for m in methods},
    }


def _notes(scores: list[Score], model: Model, auto: bool, give_landmarks: bool) -> list[str]:
    notes = [
        "Figures are means ± standard deviations over the same n photos. PSNR is in dB and MAE in "
        "grey levels; shape px is on a face 100 pixels across.",
        f"Differences are paired by photo, with {CONFIDENCE:.0%} confidence intervals. "
        "A star marks an interval that excludes 0.",
        "PSNR rewards blur, and so do SSIM and MAE: a smooth average scores above a sharp, "
        "plausible face. Look at the pictures before you rank methods.",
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
            f"Warning: {len(failures)} of the attempts failed, and count as leaving the photo "
            f"occluded. The first was {failures[0].method} on {failures[0].photo}: "
            f"{failures[0].error}"
        )
    if "biharmonic" not in contenders.references():
        notes.append(str(MissingExtraError.naming("evaluate", "The biharmonic reference")))
    return notes
