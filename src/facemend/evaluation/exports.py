"""Handing the cases to another tool, and knowing its results for theirs.

An exported file's name ends in a digest of its case and of the list of all cases. A result under
that name was therefore made from these very pixels, and one that is missing was asked for.
"""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend import __version__
from facemend.errors import FacemendError, OptionError
from facemend.evaluation.cases import Case, Trial
from facemend.evaluation.contenders import Attempt
from facemend.evaluation.samples import read_sample
from facemend.files.atomic import check_free, write_atomically
from facemend.files.folders import find_photos
from facemend.files.guard import Guard
from facemend.files.masks import write_mask
from facemend.files.photos import Photo, read_photo, write_photo
from facemend.files.regular import open_regular
from facemend.files.source import Source
from facemend.pixels import as_rgb8

FORMAT_VERSION = 1
MANIFEST, FOLDERS = "manifest.json", ("occluded", "masks")
_REMEDY = "keep the exported names, and pass --cases with the exported folder"


def digest_of(*parts: NDArray | list[str] | str) -> str:
    digest = hashlib.blake2b(digest_size=4)
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode())
    return digest.hexdigest()


def stem_of(case: Case, listing: str) -> str:
    return f"{case.name}.{digest_of(listing, case.sample.pixels, case.covered, case.mask)}"


@dataclass(frozen=True)
class Entry:
    photo: str
    occlusion: str
    file: str  # in both `FOLDERS`


@dataclass(frozen=True)
class Manifest:
    """`listing` is a digest of the photos' and occlusions' names. `options` made the cases."""

    listing: str
    options: dict[str, Any]
    entries: list[Entry] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        with open_regular(path, error=OptionError) as file:
            try:
                record = json.load(file)
                if record["format_version"] != FORMAT_VERSION:
                    raise OptionError(f"{path} is of another version of facemend: export again")
                entries = [Entry(**entry) for entry in record["cases"]]
                if not all(isinstance(text, str) for e in entries for text in vars(e).values()):
                    raise TypeError
                return cls(str(record["listing"]), dict(record["options"]), entries)
            except (ValueError, KeyError, TypeError, RecursionError) as error:
                raise OptionError(f"{path} is damaged, or not from --export") from error

    def write(self, folder: Path, overwrite: bool) -> None:
        record = {
            "format_version": FORMAT_VERSION,
            "version": __version__,
            "listing": self.listing,
            "options": self.options,
            "cases": [vars(entry) for entry in self.entries],
        }
        with write_atomically(folder / MANIFEST, overwrite=overwrite) as file:
            file.write(json.dumps(record, indent=1).encode())


def export_cases(
    cases: Iterator[Case], folder: Path, manifest: Manifest, guard: Guard, overwrite: bool
) -> Iterator[Case]:
    """Write each case as it passes, and the manifest last. It replaces an earlier export whole."""
    guard.check(folder / MANIFEST, "the export")
    check_free(folder / MANIFEST, overwrite=overwrite)
    stale = exported_files(folder)
    for path in stale:
        guard.check(path, "the export")
    for case in cases:
        name = f"{stem_of(case, manifest.listing)}.png"
        occluded, mask = paths = [folder / part / name for part in FOLDERS]
        for path in paths:
            guard.check(path, "the export")
            stale.discard(path)
        photo = Photo(case.covered, Source(stat=case.sample.stat))
        write_photo(occluded, photo.pixels, photo, overwrite=overwrite)
        write_mask(mask, case.mask, overwrite=overwrite, private_as=case.sample.stat)
        manifest.entries.append(Entry(case.sample.name, case.occlusion, name))
        yield case
    if manifest.entries:
        manifest.write(folder, overwrite)
        _remove(stale)


def exported_files(folder: Path) -> set[Path]:
    """What is in `folder` and its manifest lists. No other file is ours to remove."""
    if not os.path.lexists(folder / MANIFEST):
        return set()
    listed = {folder / part / e.file for e in Manifest.read(folder).entries for part in FOLDERS}
    return listed.intersection(find_photos(folder))


def _remove(paths: set[Path]) -> None:
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise FacemendError(f"cannot remove the earlier {path}: {error.strerror}") from error


def exported_cases(folder: Path, manifest: Manifest, clean: Path) -> Iterator[Case]:
    """The cases as they were exported, whatever this version or machine would make."""
    sample = None
    for entry in manifest.entries:
        if sample is None or sample.name != entry.photo:
            try:
                sample = read_sample(clean, entry.photo)
            except FacemendError as error:
                raise OptionError(f"{folder} was made from {entry.photo}: {error}") from error
        covered, mask = (read_photo(folder / part / entry.file).pixels for part in FOLDERS)
        case = Case(sample, entry.occlusion, covered, mask > 0)
        if f"{stem_of(case, manifest.listing)}.png" != entry.file:
            raise OptionError(
                f"{clean / entry.photo}, or {entry.file} in {folder}, has changed since the export"
            )
        yield case


class Outputs:
    """A contender: another tool's results, named as the exported photos are, in any format."""

    def __init__(self, folder: Path, listing: str, case_names: set[str]) -> None:
        self.folder, self.listing = folder, listing
        self._paths: dict[str, list[Path]] = defaultdict(list)
        for path in find_photos(folder):
            self._paths[path.relative_to(folder).with_suffix("").as_posix()].append(path)
        self._answered = {stem.rpartition(".")[0] for stem in self._paths}
        if not self._answered & case_names:
            raise OptionError(f"{folder} has no result for any case of this run: {_REMEDY}")

    def __call__(self, trial: Trial) -> Attempt:
        case = trial.case
        stem = stem_of(case, self.listing)
        if stem not in self._paths:
            if case.name in self._answered:
                raise OptionError(
                    f"the result for {case.name} in {self.folder} was made from other cases than "
                    f"this run's, with other photos or options: {_REMEDY}"
                )
            return Attempt(case.covered, error=f"{self.folder} has no {stem}.png")
        path, *others = self._paths[stem]
        if others:
            raise OptionError(f"{path} and {others[0]} are results for one case: remove one")
        try:
            rgb = as_rgb8(read_photo(path).pixels)
        except FacemendError as error:
            return Attempt(case.covered, error=str(error))
        (height, width), (rows, columns) = rgb.shape[:2], case.mask.shape
        if (height, width) != (rows, columns):
            raise OptionError(f"{path} is {width} x {height}, and its case is {columns} x {rows}")
        return Attempt(rgb if case.covered.ndim == 3 else cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
