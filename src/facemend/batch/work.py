"""The work on one file: the same function in this process, in a worker and on a cluster."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from facemend import references
from facemend.api import detect, pipeline_of, restore
from facemend.batch.fingerprints import Fingerprint
from facemend.batch.jobs import Job, Task
from facemend.batch.notices import holding_warnings
from facemend.batch.records import Draft, FileStatus, Outcome, Record
from facemend.crops import MAX_SIZE
from facemend.detection.kinds import KINDS
from facemend.errors import FacemendError, OptionError
from facemend.files.atomic import staging
from facemend.files.comparison import side_by_side
from facemend.files.formats import is_video
from facemend.files.masks import write_mask
from facemend.files.photos import Photo, read_photo, write_derived, write_photo
from facemend.files.source import Source
from facemend.frame.frame import Frame
from facemend.methods import resolve
from facemend.model.model import Model
from facemend.options import check_count
from facemend.result import Detection, Face, Result


def run_job(job: Job, task: Task, on_frame: Callable[[int, int], None] | None = None) -> Outcome:
    """Draft one file's outputs. Its own failure is recorded; one that all would meet is raised."""
    options = _load_options(task)
    started = time.perf_counter()
    try:
        paths = [job.source, *task.outputs(job).values()]
        with staging(job.tag) as staged, holding_warnings(paths) as warnings:
            companions = task.companions(job)
            inputs = [Fingerprint.of(path) for path in (job.source, *companions.values())]
            if is_video(job.source):
                record = _run_video(job, task, options | companions, on_frame)
            else:
                record = _run_photo(job, task, options | companions)
            drafts = {
                role: Draft(staged[path], Fingerprint.of(staged[path], temporary=True))
                for role, path in task.outputs(job, record.faces).items()
            }
    except Exception as error:  # not even a bug of ours may end a batch
        record = Record.failed(job, error if isinstance(error, FacemendError) else repr(error))
        inputs, drafts, warnings = [], {}, []
    record = replace(record, seconds=round(time.perf_counter() - started, 4))
    return Outcome(job, record, inputs, drafts, warnings)


@lru_cache(maxsize=1)
def _load_options(task: Task) -> dict[str, Any]:
    check_count("the crop size", task.crop_size, 1, MAX_SIZE)
    options = dict(task.options)
    options["method"] = resolve(options.get("method", "fusion"), task.settings)
    if isinstance(options.get("model"), str | os.PathLike):
        options["model"] = Model.load(options["model"])
    if "references" in options:
        frame = pipeline_of(options.get("model"), options["method"]).model.frame
        options["references"] = _read_once(options["references"], frame)
    return options


def _read_once(photos: Any, frame: Frame) -> Any:
    """Each reference file as its face and what hides it, so that no job looks for those again."""
    if isinstance(photos, Mapping):
        return {face: _read_once(each, frame) for face, each in photos.items()}
    listed = photos if isinstance(photos, list | tuple) else [photos]
    return [references.read(frame, each) if isinstance(each, Path) else each for each in listed]


def _run_photo(job: Job, task: Task, options: dict[str, Any]) -> Record:
    photo = read_photo(job.source)
    found = detect(photo, **options) if task.command == "detect" else restore(photo, **options)
    faces = [_describe(face) for face in found.faces]
    outputs, dropped = task.outputs(job, faces), []
    if isinstance(found, Result):
        dropped = found.save(outputs["main"], overwrite=True)
        _write_extras(found, outputs, task, options)
    elif job.output:  # with its rim, so that `restore --mask` fills what an automatic run does
        write_mask(job.output, found.changed, overwrite=True, private_as=photo.source.stat)
    _write_crops(found, outputs, task.crop_size)
    removed = {kind for face in found.faces for kind in face.removed}
    treated = (face for face in found.faces if face.status != "skipped")
    left = {kind for face in treated for kind in face.occluders if kind not in face.removed}
    return Record(
        str(job.source),
        _status(found),
        faces=faces,
        removed=sorted(removed, key=KINDS.index),
        left=sorted(left, key=KINDS.index),
        dropped=dropped,
    )


def _status(found: Detection) -> FileStatus:
    statuses = {face.status for face in found.faces}
    if statuses & {"restored", "occluded"} or found.changed.any():
        return "restored" if isinstance(found, Result) else "occluded"
    return "no_face" if not statuses else "skipped" if "skipped" in statuses else "clean"


def _write_crops(found: Detection, outputs: dict[str, Path], size: int) -> None:
    for index, face in enumerate(found.faces):
        if path := outputs.get(f"crop{index}"):
            crop, photo = found.crop(index, size), found.original
            # Only the crop of a face that was filled is marked as edited.
            before = photo if face.status == "restored" else Photo(crop, photo.source)
            write_derived(path, crop, before, overwrite=True)


def _write_extras(
    result: Result, outputs: dict[str, Path], task: Task, options: dict[str, Any]
) -> None:
    photo = result.original
    if options.get("mask") is None:  # with one, faces are found with the hole blanked
        options = options | {"detection": result, "boxes": None, "landmarks": None}
    for number in range(1, task.variants + 1):
        variant = restore(photo, **options | {"seed": options.get("seed", 0) + number})
        variant.save(outputs[f"variant{number}"], overwrite=True)
    if task.uncertainty:
        if result.uncertainty is None:
            raise OptionError("only the fusion method with the bundled model gives --uncertainty")
        errors = np.asarray(result.uncertainty)
        bare = Photo(errors, Source(stat=photo.source.stat))
        write_photo(outputs["uncertainty"], errors, bare, overwrite=True)
    if task.compare:
        picture = side_by_side(photo.pixels, result.mask, result.image)
        write_derived(outputs["compare"], picture, photo, overwrite=True)


def _describe(face: Face) -> dict[str, Any]:
    return {
        "status": face.status,
        "reason": face.reason,
        "box": [round(float(value), 1) for value in face.box],
        "score": round(float(face.score), 3),
        "yaw": None if face.yaw is None else round(float(face.yaw), 1),
        "roll": None if face.roll is None else round(float(face.roll), 1),
        "occluded_fraction": round(float(face.occluded_fraction), 3),
        "regions": _rounded(face.regions),
        "occluders": _rounded(face.occluders),
        "removed": list(face.removed),
        "landmarks": face.landmarks.astype(float).round(1).tolist(),
        "visible": face.visible.tolist(),
    }


def _rounded(shares: Mapping[str, float]) -> dict[str, float]:
    return {name: round(float(share), 3) for name, share in shares.items()}


def _run_video(
    job: Job, task: Task, options: dict[str, Any], on_frame: Callable[[int, int], None] | None
) -> Record:
    from facemend.video import restore_video

    if task.command == "detect" or job.output is None:
        raise OptionError(f"{job.source} is a video: detect takes photos, restore takes both")
    if task.variants or task.uncertainty or task.compare or task.crops:
        raise OptionError(
            f"{job.source} is a video: leave out --variants, --uncertainty, --compare and --crops"
        )
    video = restore_video(job.source, job.output, overwrite=True, on_frame=on_frame, **options)
    return Record(
        str(job.source),
        "restored" if video.restored else "clean",
        frames={"total": video.total, "restored": video.restored},
        removed=sorted(video.removed, key=KINDS.index),
        left=sorted(video.left, key=KINDS.index),
        dropped=list(video.dropped),
    )
