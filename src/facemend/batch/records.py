"""What became of each file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from facemend.batch.fingerprints import Fingerprint
from facemend.batch.jobs import Job
from facemend.errors import explain

FileStatus = Literal["restored", "occluded", "clean", "skipped", "no_face", "kept", "error"]


@dataclass(frozen=True)
class Record:
    """One line of a report. `kept` is the status of a file that an earlier run finished."""

    input: str
    status: FileStatus
    outputs: list[str] = field(default_factory=list)
    faces: list[dict[str, Any]] = field(default_factory=list)
    frames: dict[str, int] | None = None  # of a video: total and restored
    removed: list[str] = field(default_factory=list)  # the kinds of occluder that go
    left: list[str] = field(default_factory=list)  # and those that were found and stay
    dropped: list[str] = field(default_factory=list)  # what the input held and the output lacks
    seconds: float = 0.0
    error: str | None = None

    @classmethod
    def failed(cls, job: Job, cause: object) -> "Record":
        return cls(str(job.source), "error", error=explain(cause))

    def naming(self, source: Path, outputs: Mapping[str, Path]) -> "Record":
        """This record with these paths, given by role, in place of any that it had."""
        names = {role: str(path) for role, path in outputs.items()}
        faces = [face | {"crop": names.get(f"crop{i}")} for i, face in enumerate(self.faces)]
        return replace(self, input=str(source), outputs=list(names.values()), faces=faces)

    def to_json(self) -> str:
        return json.dumps(vars(self))


class Draft(NamedTuple):
    """A finished output, under its temporary name."""

    partial: Path
    fingerprint: Fingerprint


@dataclass(frozen=True)
class Outcome:
    """What a worker hands back. `inputs` are of the photo, then of its own mask and landmarks."""

    job: Job
    record: Record
    inputs: list[Fingerprint] = field(default_factory=list)
    drafts: dict[str, Draft] = field(default_factory=dict)  # by role
    warnings: list[str] = field(default_factory=list)

    def discard(self) -> None:
        """Delete the drafts that have not been given their names."""
        for draft in self.drafts.values():
            draft.partial.unlink(missing_ok=True)
