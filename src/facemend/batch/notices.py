"""A batch's warnings: each kind is told a few times and then counted, in the caller's own log."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from facemend.batch.records import Record
from facemend.errors import printable
from facemend.files.formats import is_video

_MOST_NAMED = 20  # of each kind of file that is not taken: a data set may have a note a photo
_MOST_REPEATS = 3  # nearly every camera's photo loses its thumbnail
_log = logging.getLogger("facemend")


def warn_not_taken(paths: list[Path]) -> None:
    kinds = defaultdict(list)
    for path in paths:
        kinds[path.suffix.lower()].append(path)
    for kind in kinds.values():
        names = ", ".join(map(str, kind[:_MOST_NAMED]))
        more = f" and {len(kind) - _MOST_NAMED} more" if len(kind) > _MOST_NAMED else ""
        hint = " (a video is taken only when it is named)" if is_video(kind[0]) else ""
        _log.warning("not taken: %s%s%s", names, more, hint)


@contextmanager
def holding_warnings(paths: Sequence[Path]) -> Iterator[list[str]]:
    """In a worker, collect the warnings about these files in place of logging them."""
    held: list[str] = []

    def passes(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if is_ours := _without_names(message, paths) != message:
            held.append(message)
        return not is_ours

    _log.addFilter(passes)
    try:
        yield held
    finally:
        _log.removeFilter(passes)


class Relay:
    """Logs what workers have held, and on closing counts what it left unsaid."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def warn(self, record: Record, warnings: list[str]) -> None:
        for message in warnings:
            kind = _without_names(message, [record.input, *record.outputs])
            self._counts[kind] += 1
            if self._counts[kind] <= _MOST_REPEATS:
                _log.warning("%s", message)

    def close(self) -> None:
        for kind, count in self._counts.items():
            if count > _MOST_REPEATS:
                _log.warning("likewise for %d more: %s", count - _MOST_REPEATS, kind)


def _without_names(message: str, paths: Sequence[str | Path]) -> str:
    for name in sorted(map(str, paths), key=len, reverse=True):  # one may be part of another
        message = message.replace(printable(name), "the file")
    return message
