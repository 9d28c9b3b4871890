"""Keeping outputs off the files that a run reads, and off each other."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from stat import S_IRGRP, S_IROTH
from typing import Any

from facemend.errors import OptionError

Place = tuple[int, int] | str


class Guard:
    """Files that no output may replace, under any of their names, even with `overwrite`."""

    def __init__(self) -> None:
        self._roles: dict[Place, str] = {}

    @classmethod
    def of_options(cls, mask: Any = None, landmarks: Any = None, references: Any = None) -> "Guard":
        """For the files among these keywords of `restore`."""
        guard = cls()
        guard.protect("the mask", paths_in(mask))
        guard.protect("the landmark file", paths_in(landmarks))
        guard.protect("the reference", paths_in(references))
        return guard

    def protect(self, role: str, paths: Iterable[Path]) -> None:
        """`role` is what an error calls each of these files, such as "the mask"."""
        for path in paths:
            self._roles.setdefault(place_of(path), role)

    def __contains__(self, path: Path) -> bool:
        return place_of(path) in self._roles

    def check(self, path: Path, writer: str) -> None:
        """Raise `OptionError` if `writer`, such as "the report", must not go to `path`."""
        if role := self._roles.get(place_of(path)):
            raise OptionError(f"{writer} would replace {role} {path}: choose another name for it")


def paths_in(given: Any) -> Iterator[Path]:
    """The paths in an option's value, which may nest them in lists and dicts."""
    if isinstance(given, str | os.PathLike):
        yield Path(os.fsdecode(given))
    elif isinstance(given, Mapping | list | tuple):
        for item in given.values() if isinstance(given, Mapping) else given:
            yield from paths_in(item)


def place_of(path: Path) -> Place:
    """Equal for all the spellings of one file: by links, or in another case where that is ignored.

    Hard links are places of their own, since replacing one leaves the others as they were.
    """
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    except ValueError:  # a null character, which the reader or writer will name
        return str(path)
    if status.st_ino and status.st_nlink == 1:
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def most_private(paths: Iterable[Path]) -> os.stat_result | None:
    """The `private_as` of an output that shows something of all these files."""
    statuses = []
    for path in paths:
        with suppress(OSError, ValueError):  # it was not read either
            statuses.append(path.stat())
    return min(statuses, key=lambda s: (s.st_mode & S_IROTH, s.st_mode & S_IRGRP), default=None)
