"""What a batch does to every file, and the job of doing it to one."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from facemend.batch.fingerprints import digest_of
from facemend.errors import MaskError
from facemend.files.folders import is_folder
from facemend.files.formats import is_video

CROP_SIZE = 112  # what ArcFace and its successors take


@dataclass(frozen=True, slots=True)
class Job:
    """One input file. `name` is its place in the folders of outputs, crops, masks and landmarks."""

    source: Path
    output: Path | None  # None if only its faces are listed or cropped
    name: str
    in_place: bool = False

    @property
    def tag(self) -> str:
        """Tells this job's temporary files from those of other runs into the same folder."""
        return digest_of(str(self.source.absolute()))

    def mask_in(self, folder: Path) -> Path:
        """NAME.jpg.png as `detect` writes it, or else NAME.png or NAME.jpg."""
        twin = folder / self.name
        candidates = (folder / mask_name(self.name), twin.with_suffix(".png"), twin)
        for candidate in filter(os.path.isfile, candidates):
            if os.path.realpath(candidate) != os.path.realpath(self.source):
                return candidate
        raise MaskError(f"{self.source} has no mask: expected {candidates[0]} or {candidates[1]}")

    def landmarks_in(self, folder: Path) -> Path:
        return (folder / self.name).with_suffix(".pts")


def mask_name(photo_name: str) -> str:
    """The photo's extension stays in the name, so that a.jpg and a.png get a mask each."""
    return f"{photo_name}.png"


@dataclass(frozen=True, eq=False)
class Task:
    """`options` are keywords of `restore` or `detect`; `settings` are the method's, as text."""

    command: Literal["restore", "detect"]
    options: Mapping[str, Any]
    settings: Mapping[str, str]
    variants: int = 0
    uncertainty: bool = False
    compare: bool = False
    crops: Path | None = None
    crop_size: int = CROP_SIZE
    # Shared by the copies that reach other processes, so that each loads the model only once.
    identity: bytes = field(default_factory=lambda: os.urandom(16))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Task) and other.identity == self.identity

    def __hash__(self) -> int:
        return hash(self.identity)

    def companions(self, job: Job) -> dict[str, Path]:
        """The job's own mask and landmarks, by option, where the option is a folder of them."""
        finders = {"mask": job.mask_in, "landmarks": job.landmarks_in}
        return {
            name: find(self.options[name])
            for name, find in finders.items()
            if is_folder(self.options.get(name))
        }

    def outputs(self, job: Job, faces: Sequence[Mapping[str, Any]] = ()) -> dict[str, Path]:
        """Every file written for `job`, by its role. Crops are known once the `faces` are."""
        paths = {} if job.output is None else {"main": job.output}
        if (output := job.output) and not is_video(output):
            for number in range(1, self.variants + 1):
                paths[f"variant{number}"] = output.with_stem(f"{output.stem}.variant{number}")
            if self.uncertainty:
                paths["uncertainty"] = output.with_name(f"{output.name}.uncertainty.png")
            if self.compare:
                paths["compare"] = output.with_name(f"{output.name}.compare.jpg")
        for index, face in enumerate(faces):
            if self.crops and face["reason"] != "not selected":
                paths[f"crop{index}"] = self.crops / f"{job.name}.face{index}.png"
        return paths
