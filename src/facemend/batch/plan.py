"""Which file goes where, and the check that no output lands on an input or on another output."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from facemend.batch.jobs import Job, Task, mask_name
from facemend.batch.journal import Journal
from facemend.errors import MaskError, OptionError, PhotoError
from facemend.files.folders import is_folder, search_folder
from facemend.files.formats import FORMAT_NAMES, format_named_by, is_video
from facemend.files.guard import Guard, Place, paths_in, place_of

_ROLES = {
    "mask": "the mask",
    "landmarks": "the landmarks",
    "model": "the model",
    "references": "the reference",
}


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    not_taken: list[Path]  # what else the folders hold
    guard: Guard  # all that is read, with the report and the table
    journal: Journal | None  # None if nothing is written at all
    is_lone: bool  # one file, named as such


def make_plan(
    inputs: Sequence[Path], out: Path | None, task: Task, listings: Mapping[str, Path]
) -> Plan:
    """One job a file. `out` is the output's name for one input file, and otherwise a folder.

    A folder's contents are mirrored in `out`, or in `out`/FOLDER when there are several inputs.
    `listings` are the report and the table, by what an error calls them.
    """
    is_lone = len(inputs) == 1 and not is_folder(inputs[0])
    others: list[Path] = []
    if task.crops:
        _check_folder(task.crops, "--crops")
    if is_lone and out and out.suffix and not is_folder(out):
        if is_video(out) and not is_video(inputs[0]):
            raise OptionError(f"{out} names a video but {inputs[0]} does not: give a photo's name")
        jobs, out = [_job(inputs[0], out, inputs[0].name, task)], out.parent
    else:
        if out:
            _check_folder(out, "the output for several photos")
        jobs = list(_jobs(inputs, out, task, others))
    if not jobs:
        where = ", ".join(map(str, inputs)) or "an empty list"
        hint = ": a video is taken only when it is named" if any(map(is_video, others)) else ""
        raise PhotoError(f"no {FORMAT_NAMES} photos in {where}{hint}")

    folder = out or task.crops or next((path.parent for path in listings.values()), None)
    journal = Journal(folder) if folder else None
    if journal and not is_lone and os.path.lexists(journal.path):
        jobs = _without_earlier_outputs(jobs, journal)
    guard = _guard(jobs, task, listings)
    if journal:
        guard.check(journal.path, "the journal")
    _check_outputs(jobs, task, guard)
    not_taken = [path for path in dict.fromkeys(others) if path not in guard]
    return Plan(jobs, not_taken, guard, journal, is_lone)


def _check_folder(path: Path, what: str) -> None:
    if is_folder(path):
        return
    if os.path.lexists(path):
        raise OptionError(f"{path} is a file: {what} is a folder")
    if format_named_by(path) or is_video(path):
        raise OptionError(f"{path} names a file: {what} is a folder")


def _jobs(
    inputs: Sequence[Path], out: Path | None, task: Task, others: list[Path]
) -> Iterator[Job]:
    """The jobs for a folder of outputs. What the inputs hold besides photos goes to `others`."""
    exclude = [path for path in (out, task.crops, *task.options.values()) if isinstance(path, Path)]
    seen = set()
    for path in inputs:
        named = [(path, path.name)]
        if is_folder(path):
            top = Path(path.resolve().name if len(inputs) > 1 else "")
            contents = search_folder(path, exclude=exclude)
            others += contents.others
            named = [(photo, str(top / photo.relative_to(path))) for photo in contents.photos]
        for source, name in named:
            if (whole := str(source.absolute())) not in seen:
                seen.add(whole)
                output = out and out / (mask_name(name) if task.command == "detect" else name)
                yield _job(source, output, name, task)


def _job(source: Path, output: Path | None, name: str, task: Task) -> Job:
    restores = output is not None and task.command == "restore"
    return Job(source, output, name, restores and place_of(source) == place_of(output or source))


def _without_earlier_outputs(jobs: list[Job], journal: Journal) -> list[Job]:
    """Masks, variants and crops that an earlier run put beside the photos are not photos to do."""
    names, made = {job.source.name for job in jobs}, set()
    for job in jobs:
        if entry := journal.find(job):
            for path in (journal.folder / name for name in entry.outputs):
                is_input = path.name != job.source.name and path.name in names
                if is_input and journal.wrote(entry, path):
                    made.add(place_of(path))
    return [job for job in jobs if not made or place_of(job.source) not in made]


def _guard(jobs: list[Job], task: Task, listings: Mapping[str, Path]) -> Guard:
    guard = Guard()
    for name, role in _ROLES.items():
        guard.protect(role, paths_in(task.options.get(name)))
    for job in jobs:
        with suppress(MaskError):  # that job's own failure
            for name, path in task.companions(job).items():
                guard.protect(_ROLES[name], [path])
    for job in jobs:
        if job.in_place:  # the one input that a result may replace, unless it is a reference too
            guard.check(job.source, f"the result for {job.source}")
    guard.protect("the input", (job.source for job in jobs))
    for role, path in listings.items():
        guard.check(path, role)
        if format_named_by(path) or is_video(path):
            raise OptionError(f"{path} names a photo or video: choose another name for {role}")
        guard.protect(role, [path])
    return guard


def _check_outputs(jobs: list[Job], task: Task, guard: Guard) -> None:
    writers: dict[Place, Job] = {}
    for job in jobs:
        # How many crops there are is known only later, when each is checked again.
        for role, output in task.outputs(job, faces=[{"reason": None}]).items():
            if (other := writers.setdefault(place_of(output), job)) is not job:
                raise OptionError(
                    f"{other.source} and {job.source} would both be written to {output}: "
                    "pass the folder that holds them, or run them one at a time"
                )
            if not (job.in_place and role == "main"):
                guard.check(output, f"the result for {job.source}")
