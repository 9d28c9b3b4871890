"""`restore_many` and `detect_many`: from keywords to a `Batch`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from facemend.batch.cluster import WAIT_SECONDS, Cluster
from facemend.batch.jobs import CROP_SIZE, Task
from facemend.batch.listings import Listing, Report, Table
from facemend.batch.run import Batch
from facemend.detection.kinds import removal
from facemend.errors import OptionError

StrPath = str | os.PathLike[str]

_DETECT_OPTIONS = {"method", "model", "select", "boxes", "landmarks", "remove"}
_KNOWN = {"detect": _DETECT_OPTIONS, "restore": _DETECT_OPTIONS | {"mask", "references", "seed"}}
_FILE_OPTIONS = {"mask", "model", "landmarks", "references"}


def restore_many(
    inputs: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    variants: int = 0,
    uncertainty: bool = False,
    compare: bool = False,
    crops: StrPath | None = None,
    crop_size: int = CROP_SIZE,
    report: StrPath | None = None,
    table: StrPath | None = None,
    settings: Mapping[str, str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    wait: float = WAIT_SECONDS,
    **options: Any,
) -> Batch:
    """Restore photos, folders of photos and videos into `out`, lazily, as the command does.

    Iterate over the result to do the work. A bad file gives a record with status "error".
    `options` are `restore`'s keywords, where `model` may be a path, and `mask` and `landmarks`
    may be folders that mirror the input. `settings` are the method's parameters as text.
    """
    if variants < 0:
        raise OptionError(f"variants is {variants}: give 0 or more")
    task = Task("restore", options, settings or {}, variants, uncertainty, compare, None, crop_size)
    cluster = Cluster(scheduler, wait) if scheduler else None
    listings = _listings(report, table)
    return _batch(inputs, out, task, crops, listings, overwrite, resume, workers, cluster)


def detect_many(
    inputs: StrPath | Iterable[StrPath],
    out: StrPath | None = None,
    *,
    crops: StrPath | None = None,
    crop_size: int = CROP_SIZE,
    report: StrPath | None = None,
    table: StrPath | None = None,
    settings: Mapping[str, str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    wait: float = WAIT_SECONDS,
    **options: Any,
) -> Batch:
    """As `restore_many`, with `detect`'s keywords. `out`, if given, gets masks as NAME.EXT.png."""
    task = Task("detect", options, settings or {}, crop_size=crop_size)
    cluster = Cluster(scheduler, wait) if scheduler else None
    listings = _listings(report, table)
    return _batch(inputs, out, task, crops, listings, overwrite, resume, workers, cluster)


def _listings(report: StrPath | None, table: StrPath | None) -> list[Listing]:
    if report and Path(report).suffix.lower() in (".csv", ".tsv", ".xls", ".xlsx"):
        name = Path(report).with_suffix(".csv")
        raise OptionError(f"--report writes JSON lines: for a table, pass --table {name}")
    if table and Path(table).suffix.lower() in (".json", ".jsonl", ".tsv", ".xls", ".xlsx"):
        raise OptionError(f"--table writes CSV, not {table}: end it in .csv, or pass --report")
    return [kind(Path(path)) for kind, path in ((Report, report), (Table, table)) if path]


def _batch(
    inputs: StrPath | Iterable[StrPath],
    out: StrPath | None,
    task: Task,
    crops: StrPath | None,
    listings: list[Listing],
    overwrite: bool,
    resume: bool,
    workers: int | None,
    cluster: Cluster | None,
) -> Batch:
    def as_path(path: StrPath) -> Path:
        """A cluster's workers run in other folders than ours."""
        return Path(path).absolute() if cluster else Path(path)

    def located(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: located(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return (list if isinstance(value, list) else tuple)(map(located, value))
        if hasattr(value, "read"):  # an open file can be read only once, and in this process
            return value.read()
        if not isinstance(value, str | os.PathLike):
            return value
        if not os.path.exists(value):  # noqa: PTH110 (Path.exists raises for a name too long)
            raise OptionError(f"{value} does not exist: check the name")
        return as_path(value)

    known = _KNOWN[task.command]
    if unknown := task.options.keys() - known:
        choices = ", ".join(sorted(known))
        raise OptionError(f"unknown option {min(unknown)!r}: choose from {choices}")
    options = {
        name: located(value) if name in _FILE_OPTIONS else value
        for name, value in task.options.items()
        if value is not None
    }
    if "remove" in options:  # checked once, and in one spelling for the journal
        kinds = removal(options["remove"])
        options["remove"] = kinds if isinstance(kinds, str) else sorted(kinds)
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return Batch(
        [as_path(path) for path in paths],
        None if out is None else as_path(out),
        replace(task, options=options, crops=None if crops is None else as_path(crops)),
        listings,
        overwrite=overwrite,
        resume=resume,
        workers=workers,
        cluster=cluster,
    )
