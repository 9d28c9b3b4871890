"""A whole batch: what is left to do, where it runs, and its report."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from facemend.batch.cluster import run_on_cluster
from facemend.batch.jobs import Job, plan_jobs
from facemend.batch.records import Record, append_to_report, resume_report, start_report
from facemend.batch.task import Task
from facemend.batch.workers import count_cores, run_in_workers
from facemend.errors import FacemendError, OptionError
from facemend.files.atomic import check_free, remove_partials
from facemend.files.formats import is_video

StrPath = str | os.PathLike[str]

_DETECT_OPTIONS = {"method", "model", "select", "boxes", "landmarks"}
_RESTORE_OPTIONS = _DETECT_OPTIONS | {"mask", "references", "seed"}


class Batch(Iterator[Record]):
    """Yields one `Record` for each of its `total` files, in the order in which they finish.

    Nothing is read or written until it is iterated. `on_frame(done, total)`, if set, hears of a
    lone video's progress.
    """

    def __init__(
        self,
        inputs: StrPath | Iterable[StrPath],
        out: StrPath,
        task: Task,
        *,
        report: StrPath | None,
        resume: bool,
        workers: int | None,
        scheduler: str | None,
    ) -> None:
        if resume and task.overwrite:
            raise OptionError(
                "--resume keeps existing outputs and --overwrite replaces them: pick one"
            )
        if workers is not None and workers < 1:
            raise OptionError(f"workers is {workers}: give 1 or more")
        paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        sources = [_as_path(path, scheduler) for path in paths]
        folders = [value for value in task.options.values() if isinstance(value, Path)]
        self._jobs = plan_jobs(sources, _as_path(out, scheduler), task, exclude=folders)
        self._task, self._resume, self._scheduler = task, resume, scheduler
        self._report = None if report is None else Path(report)
        self._n_workers = workers or count_cores()
        self._records = self._run()
        self.total = len(self._jobs)
        self.has_video = any(is_video(job.source) for job in self._jobs)
        self.on_frame: Callable[[int, int], None] | None = None

    def __next__(self) -> Record:
        return next(self._records)

    def close(self) -> None:
        """Stop early, and end the workers."""
        self._records.close()

    def _run(self) -> Generator[Record, None, None]:
        is_finished = self._start()
        pending = []
        for job in self._jobs:
            if refusal := self._refusal(job):
                yield self._reported(Record(str(job.source), "error", error=refusal))
            elif is_finished(job):
                yield Record(str(job.source), "kept", [str(path) for path in self._outputs(job)])
            else:
                pending.append(job)
        for record in self._execute(pending):
            yield self._reported(record)

    def _start(self) -> Callable[[Job], bool]:
        """Tidy up and open the report. Returns a test for jobs that an earlier run finished."""
        if not self._resume:
            if self._report:
                start_report(self._report, overwrite=self._task.overwrite)
            return lambda job: False
        self._remove_partials()
        if not self._report:
            return self._has_outputs
        # A job killed between its output and its line runs again for the line, and writes nothing.
        unfinished = {
            os.path.realpath(job.source) for job in self._jobs if not self._has_outputs(job)
        }
        finished = resume_report(self._report, lambda source: source not in unfinished)
        return lambda job: os.path.realpath(job.source) in finished

    def _remove_partials(self) -> None:
        for folder in {job.output.parent for job in self._jobs}:
            remove_partials(folder)

    def _outputs(self, job: Job) -> Iterable[Path]:
        return self._task.outputs(job.output).values()

    def _has_outputs(self, job: Job) -> bool:
        return all(path.is_file() for path in self._outputs(job))

    def _refusal(self, job: Job) -> str | None:
        if not self._task.overwrite and os.path.realpath(job.output) == os.path.realpath(
            job.source
        ):
            return f"{job.output} is the input: choose another output, or pass --overwrite"
        try:
            for path in self._outputs(job):
                check_free(path, overwrite=self._task.overwrite or self._resume)
        except (FacemendError, OSError) as error:
            return str(error)
        return None

    def _reported(self, record: Record) -> Record:
        if self._report:
            append_to_report(self._report, record)
        return record

    def _execute(self, jobs: list[Job]) -> Iterator[Record]:
        if not jobs:
            return
        if self._scheduler:
            yield from run_on_cluster(iter(jobs), self._task, self._scheduler)
            self._remove_partials()  # of workers that died
        elif self.total > 1:
            yield from run_in_workers(iter(jobs), self._task, min(self._n_workers, len(jobs)))
        else:
            from facemend.batch.work import run_job

            yield run_job(jobs[0], self._task, self.on_frame)


def restore_many(
    inputs: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    variants: int = 0,
    uncertainty: bool = False,
    compare: bool = False,
    settings: Mapping[str, str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    report: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Batch:
    """Restore photos, folders of photos and videos into `out`, lazily, as the command does.

    Iterate over the result to do the work. A bad file gives a record with status "error".
    `options` are `restore`'s keywords, where `model` may be a path, and `mask` and `landmarks`
    may be folders that mirror the input. `settings` are the method's parameters as text.
    """
    if variants < 0:
        raise OptionError(f"variants is {variants}: give 0 or more")
    options = _checked(options, _RESTORE_OPTIONS, scheduler)
    task = Task("restore", options, settings or {}, variants, uncertainty, compare, overwrite)
    return Batch(
        inputs, out, task, report=report, resume=resume, workers=workers, scheduler=scheduler
    )


def detect_many(
    inputs: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    settings: Mapping[str, str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    report: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Batch:
    """As `restore_many`, with `detect`'s keywords, writing each photo's mask as NAME.EXT.png."""
    options = _checked(options, _DETECT_OPTIONS, scheduler)
    task = Task("detect", options, settings or {}, overwrite=overwrite)
    return Batch(
        inputs, out, task, report=report, resume=resume, workers=workers, scheduler=scheduler
    )


def _checked(options: dict[str, Any], known: set[str], scheduler: str | None) -> dict[str, Any]:
    if unknown := options.keys() - known:
        raise OptionError(
            f"unknown option {min(unknown)!r}: choose from {', '.join(sorted(known))}"
        )

    def located(value: Any) -> Any:
        if not isinstance(value, str | os.PathLike):
            return value
        if not Path(value).exists():
            raise OptionError(f"{value} does not exist: check the name")
        return _as_path(value, scheduler)

    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"mask", "model", "landmarks"}:
        given[name] = located(given[name])
    if "references" in given:
        references = given["references"]
        several = isinstance(references, list | tuple)
        given["references"] = [located(each) for each in (references if several else [references])]
    return given


def _as_path(path: StrPath, scheduler: str | None) -> Path:
    """A cluster's workers run in other folders than ours."""
    return Path(path).absolute() if scheduler else Path(path)
