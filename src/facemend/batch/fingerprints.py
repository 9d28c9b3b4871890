"""Telling whether a file or an option is what it was in an earlier run."""

import dataclasses
import hashlib
import pickle
from collections.abc import Iterator, Mapping
from io import BufferedReader
from pathlib import Path
from typing import Any, NamedTuple, cast

from facemend.errors import PhotoError
from facemend.files.regular import open_regular

_DIGITS = 32  # 128 bits


class Fingerprint(NamedTuple):
    """A digest of a file's contents, and the `stamp` that spares reading an untouched file."""

    digest: str
    stamp: str

    @classmethod
    def of(cls, path: Path, *, temporary: bool = False) -> "Fingerprint":
        """A `temporary` file is yet to be renamed, which will alter its time of change."""
        with open_regular(path, error=PhotoError) as file:
            stamps = _stamps(path)
            digest = hashlib.file_digest(cast(BufferedReader, file), "sha256")
        return cls(digest.hexdigest()[:_DIGITS], stamps[0 if temporary else 1])

    def matches(self, path: Path) -> bool:
        try:
            return self.stamp in _stamps(path) or self.digest == Fingerprint.of(path).digest
        except (OSError, ValueError, PhotoError):
            return False


def _stamps(path: Path) -> tuple[str, str]:
    """Without and with the time of change, which gives away even a copy that keeps its date."""
    status = path.stat()
    stamp = f"{status.st_size} {status.st_ino} {status.st_mtime_ns}"
    return stamp, f"{stamp} {status.st_ctime_ns}"


def digest_of(value: object) -> str:
    """Equal only for values with the same contents. A path to a file stands for that file's."""
    digest = hashlib.sha256()
    for part in _parts(value):
        digest.update(b"%d:" % len(part))
        digest.update(part)
    return digest.hexdigest()[:_DIGITS]


def _parts(value: Any) -> Iterator[bytes]:
    if isinstance(value, Path):  # a folder's files are fingerprinted with the job that reads them
        yield Fingerprint.of(value).digest.encode() if value.is_file() else b"folder"
    elif dataclasses.is_dataclass(value):  # by its fields, as it may also hold what it has cached
        fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
        yield from _parts([type(value).__name__, *fields])
    elif isinstance(value, Mapping):
        yield from _parts(sorted(value.items(), key=lambda item: str(item[0])))
    elif isinstance(value, list | tuple):
        yield b"%d items" % len(value)
        for item in value:
            yield from _parts(item)
    else:
        yield pickle.dumps(value, protocol=4)
