"""The work on one file: the same function in this process, in a worker and on a cluster."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from facemend.api import detect, restore
from facemend.batch.jobs import Job
from facemend.batch.records import FileStatus, Record
from facemend.batch.task import Task
from facemend.errors import FacemendError, NoFaceError, OptionError
from facemend.files.comparison import side_by_side
from facemend.files.formats import is_video
from facemend.files.masks import write_mask
from facemend.files.photos import Photo, read_photo, write_photo
from facemend.files.source import Metadata, Source
from facemend.methods import resolve
from facemend.model.model import Model
from facemend.result import Face, Result

Writers = dict[str, Callable[..., None]]  # by role; each takes a path and `overwrite`


def run_job(job: Job, task: Task, on_frame: Callable[[int, int], None] | None = None) -> Record:
    """Process one file. Its own failure is recorded; one that every file would meet is raised."""
    options = _load_options(task)
    started = time.perf_counter()
    try:
        if is_video(job.source):
            record = _run_video(job, task, options, on_frame)
        else:
            record = _run_photo(job, task, _options_for(job, options))
    except Exception as error:  # not even a bug of ours may end a batch
        cause = str(error) if isinstance(error, FacemendError) else repr(error)
        record = Record(str(job.source), "error", error=" ".join(cause.splitlines()))
    return replace(record, seconds=round(time.perf_counter() - started, 4))


@lru_cache(maxsize=1)
def _load_options(task: Task) -> dict[str, Any]:
    options = dict(task.options)
    options["method"] = resolve(options.get("method", "fusion"), task.settings)
    if isinstance(options.get("model"), str | os.PathLike):
        options["model"] = Model.load(options["model"])
    if "references" in options:
        model = options.get("model")
        options["references"] = [_located(each, model) for each in options["references"]]
    return options


def _located(reference: Any, model: Model | None) -> Any:
    """A reference file as a photo and its landmarks, which are then found only once."""
    if not isinstance(reference, Path):
        return reference
    photo = read_photo(reference)
    faces = detect(photo, model=model).faces
    if not faces:
        raise NoFaceError(f"no face found in reference {reference}: use a clearer photo")
    return photo, faces[0].landmarks


def _options_for(job: Job, options: dict[str, Any]) -> dict[str, Any]:
    options = dict(options)
    if _is_folder(options.get("landmarks")):
        options["landmarks"] = job.landmarks_in(options["landmarks"])
    return options


def _is_folder(value: object) -> bool:
    return isinstance(value, Path) and value.is_dir()


def _run_photo(job: Job, task: Task, options: dict[str, Any]) -> Record:
    photo = read_photo(job.source)
    status: FileStatus
    if task.command == "detect":
        detection = detect(photo, **options)
        faces, status = detection.faces, "occluded" if detection.mask.any() else "clean"
        writers: Writers = {"main": partial(write_mask, mask=detection.changed)}
    else:
        restore_photo = _restorer(job, photo, options)
        result = restore_photo()
        faces, status = result.faces, "restored" if result.changed.any() else "clean"
        if task.uncertainty and result.uncertainty is None:
            raise OptionError("only the fusion method with the bundled model gives --uncertainty")
        writers = _writers(result, restore_photo, task.variants, options.get("seed") or 0)
    outputs = task.outputs(job.output)
    for role, path in outputs.items():
        # What exists by now was finished by an interrupted run, or by a worker that then died.
        if task.overwrite or not path.exists():
            writers[role](path, overwrite=task.overwrite)
    if status == "clean" and "mask" not in options:
        status = "no_face" if not faces else "skipped" if _any_skipped(faces) else "clean"
    return Record(
        str(job.source),
        status,
        outputs=[str(path) for path in outputs.values()],
        faces=[_describe(face) for face in faces],
        dropped=list(photo.source.attachments) if status == "restored" else [],
    )


def _any_skipped(faces: list[Face]) -> bool:
    return any(face.status == "skipped" for face in faces)


def _restorer(job: Job, photo: Photo, options: dict[str, Any]) -> Callable[..., Result]:
    if not _is_folder(options.get("mask")):
        return partial(restore, photo, **options)
    return partial(restore, photo, **{**options, "mask": job.mask_in(options["mask"])})


def _writers(
    result: Result, restore_photo: Callable[..., Result], n_variants: int, first_seed: int
) -> Writers:
    def write_variant(path: Path, *, overwrite: bool, seed: int) -> None:
        restore_photo(seed=seed).save(path, overwrite=overwrite)

    def write_uncertainty(path: Path, *, overwrite: bool) -> None:
        errors = np.asarray(result.uncertainty)
        write_photo(path, errors, Photo(errors), overwrite=overwrite)

    def write_comparison(path: Path, *, overwrite: bool) -> None:
        before = result.original
        profile = Source(metadata=Metadata(icc_profile=before.source.metadata.icc_profile))
        picture = side_by_side(before.pixels, result.mask, result.image)
        write_photo(path, picture, Photo(before.pixels, profile), overwrite=overwrite)

    variants = {
        f"variant{number}": partial(write_variant, seed=first_seed + number)
        for number in range(1, n_variants + 1)
    }
    return {
        "main": result.save,
        "uncertainty": write_uncertainty,
        "compare": write_comparison,
        **variants,
    }


def _describe(face: Face) -> dict[str, Any]:
    return {
        "status": face.status,
        "reason": face.reason,
        "box": [round(float(value), 1) for value in face.box],
        "score": round(float(face.score), 3),
        "occluded_fraction": round(float(face.occluded_fraction), 3),
        "regions": {name: round(float(share), 3) for name, share in face.regions.items()},
        "landmarks": face.landmarks.astype(float).round(1).tolist(),
        "visible": face.visible.tolist(),
    }


def _run_video(
    job: Job, task: Task, options: dict[str, Any], on_frame: Callable[[int, int], None] | None
) -> Record:
    from facemend.video import restore_video

    if task.command == "detect":
        raise OptionError(f"{job.source} is a video: detect takes photos, restore takes both")
    if task.variants or task.uncertainty or task.compare:
        raise OptionError(
            f"{job.source} is a video: leave out --variants, --uncertainty, --compare"
        )
    if job.output.exists() and not task.overwrite:
        return Record(str(job.source), "kept", [str(job.output)])
    counts = restore_video(
        job.source, job.output, overwrite=task.overwrite, on_frame=on_frame, **options
    )
    return Record(
        str(job.source),
        "restored" if counts.restored else "clean",
        outputs=[str(job.output)],
        frames={"total": counts.total, "restored": counts.restored},
    )
