"""The files that an evaluation reads, and the cases that they make."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from facemend.errors import FacemendError, OptionError
from facemend.evaluation import exports, occluders
from facemend.evaluation.cases import Case
from facemend.evaluation.exports import Manifest
from facemend.evaluation.samples import Sample, read_samples
from facemend.files.folders import find_photos, is_folder
from facemend.files.guard import Guard
from facemend.options import check_count
from facemend.trainer import Progress

DEFAULT_OCCLUSIONS = "eyes", "nose", "mouth", "combined"  # Yun and Choi's Table 1


@dataclass(frozen=True)
class Inputs:
    folder: Path
    model: Path | None
    cut_outs: Path | None
    masks: Path | None
    cases: Path | None
    outputs: Mapping[str, Path]

    @cached_property
    def photos(self) -> list[Path]:
        """The clean photos: not what the other options name, and no export that lies among them."""
        others = [path for path in (self.cut_outs, self.masks, *self.outputs.values()) if path]
        photos = find_photos(self.folder, exclude=others)
        parents = {parent for photo in photos for parent in photo.parents}
        exported = {
            parent
            for parent in parents
            if parent.name in exports.FOLDERS
            and self.folder in parent.parents
            and os.path.lexists(parent.with_name(exports.MANIFEST))
        }
        return [photo for photo in photos if exported.isdisjoint(photo.parents)]

    def guard(self) -> Guard:
        guard = Guard()
        guard.protect("the photo", self.photos)
        guard.protect("the landmarks", (photo.with_suffix(".pts") for photo in self.photos))
        named = [("the model", self.model), ("the cut-out", self.cut_outs)]
        named += [("the mask", self.masks), ("the case", self.cases)]
        for role, path in (*named, *(("the result", path) for path in self.outputs.values())):
            if path:
                guard.protect(role, find_photos(path) if is_folder(path) else [path])
        guard.protect("the manifest", [self.cases / exports.MANIFEST] if self.cases else [])
        return guard


@dataclass(frozen=True)
class Suite:
    """The `cases` of a run, which are made as they are needed, and the `names` they may have."""

    manifest: Manifest
    names: set[str]
    cases: Iterator[Case]

    @classmethod
    def made(
        cls,
        inputs: Inputs,
        occlusions: Sequence[str],
        limit: int | None,
        seed: int,
        progress: Progress | None,
    ) -> "Suite":
        check_count("seed", seed, 0)
        paths = inputs.photos
        if limit is not None:
            check_count("limit", limit, 1)
            n_used = min(limit, len(paths))
            paths = [paths[index * len(paths) // n_used] for index in range(n_used)]
        photos = [path.relative_to(inputs.folder).as_posix() for path in paths]
        kinds = [occluders.named(name) for name in occlusions]
        kinds += [occluders.cut_outs(inputs.cut_outs)] if inputs.cut_outs else []
        kinds += occluders.masks(inputs.masks, photos) if inputs.masks else []
        kinds = kinds or [occluders.named(name) for name in DEFAULT_OCCLUSIONS]
        occlusions = check_unique(kind.name for kind in kinds)

        def cases() -> Iterator[Case]:
            for done, sample in enumerate(read_samples(inputs.folder, paths), 1):
                yield from _occluded(sample, kinds, seed) if sample else ()
                if progress:
                    progress("evaluating", done, len(paths))

        options = {
            "occlusions": occlusions,
            "cut_outs": inputs.cut_outs and str(inputs.cut_outs),
            "masks": inputs.masks and str(inputs.masks),
            "limit": limit and int(limit),
            "seed": int(seed),
        }
        manifest = Manifest(exports.digest_of(sorted(photos), sorted(occlusions)), options)
        return cls(manifest, {f"{p}.{name}" for p in photos for name in occlusions}, cases())

    @classmethod
    def exported(cls, folder: Path, clean: Path, progress: Progress | None) -> "Suite":
        manifest = Manifest.read(folder)

        def cases() -> Iterator[Case]:
            for done, case in enumerate(exports.exported_cases(folder, manifest, clean), 1):
                yield case
                if progress:
                    progress("evaluating", done, len(manifest.entries))

        return cls(manifest, {f"{e.photo}.{e.occlusion}" for e in manifest.entries}, cases())


def _occluded(sample: Sample, kinds: list[occluders.Occluder], seed: int) -> Iterator[Case]:
    for kind in kinds:
        try:
            yield Case.of(sample, kind, seed)
        except FacemendError as error:
            logging.getLogger("facemend").warning("skipped %s: %s", sample.name, error)


def check_unique(names: Iterable[str]) -> list[str]:
    counts = Counter(names)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise OptionError(f"{repeated[0]} is named twice: leave one out, or rename it")
    return list(counts)
