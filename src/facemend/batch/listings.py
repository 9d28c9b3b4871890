"""The report and the table: files that grow by one input at a time, and survive a resumed run."""

import codecs
import csv
import io
import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from facemend.batch.records import Record
from facemend.detection.kinds import KINDS
from facemend.errors import FacemendError
from facemend.files.atomic import write_atomically
from facemend.files.guard import most_private

_BOX = ("x", "y", "width", "height")
COLUMNS = (
    *("file", "face", "status", "reason", *_BOX, "score", "yaw", "roll", "occluded_fraction"),
    *("left_eye", "right_eye", "nose", "mouth", *KINDS, "crop"),
)
# Where a spreadsheet would start a formula, also if it splits the text at semicolons or tabs.
_FORMULA = re.compile('(?:^|(?<=[;\t]))(?=[\\s"]*[-=+@\uff1d\uff0b\uff0d\uff20])')


class Listing(ABC):
    role: str  # what an error calls it

    def __init__(self, path: Path) -> None:
        self.path = path

    @staticmethod
    @abstractmethod
    def format(record: Record) -> str:
        """The lines for one input."""

    @abstractmethod
    def _header(self, names: Iterable[Path]) -> str:
        """What comes before the lines of inputs with such names."""

    @abstractmethod
    def _read(self, lines: Iterator[str]) -> Iterator[tuple[str, str]]:
        """Each entry's input and its text. Raises ValueError if this is another kind of file."""

    def start(self, sources: Sequence[Path], *, overwrite: bool, resume: bool) -> None:
        """Begin anew. A resumed run lists `sources` again, and keeps the lines of other files."""
        private = most_private(sources)
        with write_atomically(self.path, overwrite=overwrite or resume, private_as=private) as file:
            file.write(_encode(self._header(sources)))
            if resume and self.path.exists():
                self._carry_over(file, _recogniser(sources))

    def _carry_over(self, file: BinaryIO, is_ours: Callable[[str], bool]) -> None:
        try:
            with self.path.open(encoding="utf-8-sig", newline="") as old:
                for name, text in self._read(_whole_lines(old)):
                    if not is_ours(name):
                        file.write(_encode(text.removesuffix("\n") + "\n"))
        except (ValueError, csv.Error):
            kind = self.role.removeprefix("the ")
            raise FacemendError(f"{self.path} is not a {kind}: give another name") from None

    def add(self, record: Record) -> None:
        """Append all of the record's lines, or none."""
        size = None
        try:
            with self.path.open("ab") as file:
                size = file.tell()
                file.write(_encode(self.format(record)))
        except OSError as error:
            if size is not None:
                with suppress(OSError):
                    os.truncate(self.path, size)
            problem = f"cannot write {self.path}: {error.strerror}"
            raise FacemendError(f"{problem}; mend that, then run again with --resume") from error


class Report(Listing):
    """One JSON object a file."""

    role = "the report"

    @staticmethod
    def format(record: Record) -> str:
        return record.to_json() + "\n"

    def _header(self, names: Iterable[Path]) -> str:
        return ""

    def _read(self, lines: Iterator[str]) -> Iterator[tuple[str, str]]:
        for line in lines:
            try:
                yield str(Record(**json.loads(line)).input), line
            except TypeError as error:
                raise ValueError from error


class Table(Listing):
    """One CSV row a face, and one for a file that has none."""

    role = "the table"
    HEADER = ",".join(COLUMNS) + "\n"

    @staticmethod
    def format(record: Record) -> str:
        whole = {"status": record.status, "reason": record.error}
        rows = [_face_cells(index, face) for index, face in enumerate(record.faces)] or [whole]
        return "".join(_row(cells | {"file": record.input}) for cells in rows)

    def _header(self, names: Iterable[Path]) -> str:
        """Excel needs a byte-order mark to read other letters, but it trips the `csv` module."""
        is_marked = not all(str(name).isascii() for name in names)
        with suppress(OSError), self.path.open("rb") as old:
            is_marked |= old.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        return "\ufeff" * is_marked + self.HEADER

    def _read(self, lines: Iterator[str]) -> Iterator[tuple[str, str]]:
        taken: list[str] = []

        def noting() -> Iterator[str]:
            for line in lines:
                taken.append(line)
                yield line

        for number, cells in enumerate(csv.reader(noting())):
            if number == 0 and tuple(cells) != COLUMNS:
                raise ValueError
            if number and len(cells) == len(COLUMNS):
                yield cells[0], "".join(taken)
            taken.clear()


def _face_cells(index: int, face: dict[str, Any]) -> dict[str, Any]:
    shares = dict.fromkeys(KINDS, 0.0) | face["occluders"] | face["regions"]
    return face | shares | dict(zip(_BOX, face["box"])) | {"face": index}


def _row(cells: dict[str, Any]) -> str:
    """Text is always quoted. A path that a spreadsheet would take for a formula gets ./ first."""
    for column in ("file", "crop"):
        if cells.get(column) and _FORMULA.match(cells[column]):
            cells[column] = os.curdir + os.sep + cells[column]
    if cells["reason"]:
        cells["reason"] = _FORMULA.sub("'", cells["reason"])
    line = io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(cells.get, COLUMNS))
    return line.getvalue()


def _encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # a name may hold bytes that are no character


def _whole_lines(file: TextIO) -> Iterator[str]:
    """All but a last line that a kill has cut short, which began as each of ours does."""
    return (line for line in file if line.endswith(("\n", "\r")) or line[:2] not in ("{", '{"'))


def _recogniser(sources: Sequence[Path]) -> Callable[[str], bool]:
    """A test of whether a listed name is one of `sources`, even as typed in another folder."""
    places = {_encode(os.path.realpath(source)) for source in sources}

    @cache
    def tails() -> set[tuple[str, ...]]:
        wholes = (source.absolute().parts for source in sources)
        return {parts[start:] for parts in wholes for start in range(1, len(parts))}

    def is_ours(name: str) -> bool:
        if _encode(os.path.realpath(name)) in places:
            return True
        tail = tuple(part for part in Path(name).parts if part != os.pardir)
        return not os.path.lexists(name) and tail in tails()

    return is_ours
