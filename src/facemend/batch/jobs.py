"""Which file goes where."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from facemend.batch.task import Task
from facemend.errors import MaskError, OptionError, PhotoError
from facemend.files.folders import find_photos
from facemend.files.formats import FORMAT_NAMES, format_named_by, is_video


@dataclass(frozen=True, slots=True)
class Job:
    """One input file. `name` is its place in the folders of outputs, masks and landmarks."""

    source: Path
    output: Path
    name: str

    def mask_in(self, folder: Path) -> Path:
        """NAME.jpg.png as `detect` writes it, or else NAME.png or NAME.jpg."""
        twin = folder / self.name
        candidates = (folder / mask_name(self.name), twin.with_suffix(".png"), twin)
        for candidate in candidates:
            if candidate.is_file() and not candidate.samefile(self.source):
                return candidate
        raise MaskError(f"{self.source} has no mask: expected {candidates[0]} or {candidates[1]}")

    def landmarks_in(self, folder: Path) -> Path:
        return (folder / self.name).with_suffix(".pts")


def mask_name(photo_name: str) -> str:
    """The photo's extension stays in the name, so that a.jpg and a.png get a mask each."""
    return f"{photo_name}.png"


def plan_jobs(inputs: Sequence[Path], out: Path, task: Task, exclude: Sequence[Path]) -> list[Job]:
    """One job a file. `out` is the output's name for one input file, and otherwise a folder.

    A folder's contents are mirrored in `out`, or in `out`/FOLDER when there are several inputs.
    """
    if len(inputs) == 1 and not inputs[0].is_dir() and out.suffix and not out.is_dir():
        _check_kind(inputs[0], out)
        return [Job(inputs[0], out, inputs[0].name)]
    if out.exists() and not out.is_dir():
        raise OptionError(f"{out} is a file: the output for several photos is a folder")
    if not out.exists() and (format_named_by(out) or is_video(out)):
        raise OptionError(f"{out} names a file: the output for several photos is a folder")
    jobs = [
        Job(source, out / (mask_name(name) if task.command == "detect" else name), name)
        for source, name in _named_sources(inputs, [out, *exclude])
    ]
    if not jobs:
        where = ", ".join(map(str, inputs)) or "an empty list"
        raise PhotoError(f"no {FORMAT_NAMES} photos in {where}")
    _check_clashes(jobs, task)
    return jobs


def _named_sources(inputs: Sequence[Path], exclude: list[Path]) -> Iterator[tuple[Path, str]]:
    for path in inputs:
        if not path.is_dir():
            yield path, path.name
            continue
        top = Path(path.resolve().name if len(inputs) > 1 else "")
        for photo in find_photos(path, exclude=exclude):
            yield photo, str(top / photo.relative_to(path))


def _check_kind(source: Path, output: Path) -> None:
    if is_video(output) and not is_video(source):
        raise OptionError(f"{output} names a video but {source} does not: give a photo's name")


def _check_clashes(jobs: list[Job], task: Task) -> None:
    readers = {os.path.realpath(job.source): job for job in jobs}
    writers: dict[str, Job] = {}
    for job in jobs:
        for output in task.outputs(job.output).values():
            place = os.path.realpath(output)
            if (other := writers.setdefault(place, job)) is not job:
                raise OptionError(
                    f"{other.source} and {job.source} would both be written to {output}: "
                    "pass the folder that holds them, or run them one at a time"
                )
            if place in readers and place != os.path.realpath(job.source):
                raise OptionError(
                    f"the result for {job.source} would replace the input {output}: "
                    "choose another output folder"
                )
