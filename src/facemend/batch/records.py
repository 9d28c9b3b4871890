"""What became of each file, and the report that lists it."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from facemend.errors import FacemendError
from facemend.files.atomic import write_atomically

FileStatus = Literal["restored", "occluded", "clean", "skipped", "no_face", "kept", "error"]


@dataclass(frozen=True)
class Record:
    """One line of a report. `kept` is the status of a file that an earlier run finished."""

    input: str
    status: FileStatus
    outputs: list[str] = field(default_factory=list)
    faces: list[dict[str, Any]] = field(default_factory=list)
    frames: dict[str, int] | None = None  # of a video: total and restored
    dropped: list[str] = field(default_factory=list)  # attachments that showed the unedited photo
    seconds: float = 0.0
    error: str | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def start_report(path: Path, *, overwrite: bool) -> None:
    with write_atomically(path, overwrite=overwrite):
        pass


def resume_report(path: Path, is_complete: Callable[[str], bool]) -> set[str]:
    """Keep the lines of inputs that are complete, and return those inputs' real paths.

    A line cut short, a failure and a file whose outputs have gone are removed, to be done again.
    """
    finished: set[str] = set()
    with write_atomically(path, overwrite=True) as file:
        if not path.exists():
            return finished
        with path.open("rb") as lines:
            for line in lines:
                if not line.endswith(b"\n") and line[:2] in (b"{", b'{"'):
                    break
                try:
                    record = Record(**json.loads(line))
                except (ValueError, TypeError):
                    raise FacemendError(f"{path} is not a report: give another name") from None
                source = os.path.realpath(record.input)
                if record.status != "error" and source not in finished and is_complete(source):
                    finished.add(source)
                    file.write(line)
    return finished


def append_to_report(path: Path, record: Record) -> None:
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(record.to_json() + "\n")
    except OSError as error:
        problem = f"cannot write {path}: {error.strerror}"
        raise FacemendError(f"{problem}; once that is mended, run again with --resume") from error
