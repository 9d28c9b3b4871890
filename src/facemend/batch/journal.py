"""The hidden file that says from which input, and with which options, each output was made.

A line holds a job's key and a JSON entry, and the last line for a key counts. An entry is written
before its outputs get their names, and is believed only where the files match its fingerprints.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from facemend.batch.fingerprints import Fingerprint, digest_of
from facemend.batch.jobs import Job
from facemend.batch.records import Record
from facemend.errors import FacemendError
from facemend.files.atomic import write_atomically
from facemend.files.regular import open_regular

NAME = ".facemend-journal"


@dataclass(frozen=True)
class Entry:
    options: str  # a digest
    inputs: list[Fingerprint]
    outputs: dict[str, Fingerprint]  # by path, relative to the journal's folder
    record: Record  # without its paths, as the folder may be passed on


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / NAME
        self._n_lines = 0

    def name_of(self, output: Path) -> str:
        try:
            return os.path.relpath(output, self.folder)
        except ValueError:  # on another drive
            return str(output.absolute())

    def wrote(self, entry: Entry, output: Path) -> bool:
        """Whether `output` is there, and as `entry` left it."""
        fingerprint = entry.outputs.get(self.name_of(output))
        return fingerprint is not None and fingerprint.matches(output)

    def find(self, job: Job) -> Entry | None:
        if (offset := self._offsets.get(key := self._key(job))) is None:
            return None
        with self.path.open("rb") as file:
            file.seek(offset)
            found, _, text = file.readline().partition(b" ")
        if found != key:  # another run has compacted the file
            del self._offsets
            return self.find(job)
        with suppress(ValueError, TypeError, LookupError, AttributeError):  # cancelled, or damaged
            entry = json.loads(text)
            return Entry(
                entry["options"],
                [Fingerprint(*each) for each in entry["inputs"]],
                {name: Fingerprint(*each) for name, each in entry["outputs"].items()},
                Record(**entry["record"]),
            )
        return None

    def add(self, job: Job, entry: Entry | None) -> None:
        """Note `entry`, or with None cancel the job's last one."""
        fields = entry and vars(entry) | {"record": vars(entry.record.naming(Path(), {}))}
        text = json.dumps(fields, separators=(",", ":")).encode()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                # The first line break ends a line that a full disk or a kill has cut short.
                file.write(b"\n%b %b\n" % (self._key(job), text))
                if job.in_place:  # or after a power cut the photo would be filled again
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            problem = f"cannot write {self.path}: {error.strerror}"
            raise FacemendError(f"{problem}; mend that, then run again with --resume") from error
        with suppress(OSError):  # it describes faces, so whoever cannot read them cannot read it
            mode = self.path.stat().st_mode & 0o777
            if (private := mode & (job.source.stat().st_mode | 0o622)) != mode:
                self.path.chmod(private)

    def compact(self) -> None:
        """Drop the lines that later ones have replaced, once they are the greater part."""
        if 2 * len(offsets := self._offsets) >= self._n_lines:
            return
        with write_atomically(self.path, overwrite=True) as new, self.path.open("rb") as old:
            for offset in offsets.values():
                old.seek(offset)
                new.write(old.readline())
        del self._offsets

    def _key(self, job: Job) -> bytes:
        return (digest_of(self.name_of(job.output)) if job.output else job.tag).encode()

    @cached_property
    def _offsets(self) -> dict[bytes, int]:
        """Where each key's last whole line starts. The entries themselves stay on disk."""
        offsets, offset, self._n_lines = {}, 0, 0
        if os.path.lexists(self.path):
            with open_regular(self.path) as lines:
                for line in lines:
                    if line.endswith((b"}}\n", b" null\n")):
                        offsets[line.partition(b" ")[0]] = offset
                        self._n_lines += 1
                    offset += len(line)
        return offsets
