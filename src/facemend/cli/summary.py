"""What a command says at its end: what became of the files, and what was removed and left."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from facemend.detection.kinds import KINDS

if TYPE_CHECKING:
    from facemend.batch import Record

_WORDS = {"no_face": "with no face", "kept": "done earlier", "error": "failed"}
_EMPTY_MASK = "nothing filled, as the mask is empty (white is hidden)"


class Summary:
    def __init__(self, command: str, remove: str, *, has_mask: bool = False) -> None:
        self._fills, self._remove, self._has_mask = command == "restore", remove, has_mask
        self._statuses: Counter[str] = Counter()
        self._removed: Counter[str] = Counter()  # files, by kind
        self._left: Counter[str] = Counter()
        self._last: Record | None = None

    def add(self, record: "Record") -> None:
        self._statuses[record.status] += 1
        self._removed.update(record.removed)
        self._left.update(record.left)
        self._last = record

    @property
    def has_failures(self) -> bool:
        return "error" in self._statuses

    def lines(self, n_not_taken: int) -> Iterator[str]:
        total, others = self._statuses.total(), f"; {n_not_taken} not taken" * bool(n_not_taken)
        if total > 1:
            parts = (f"{n} {_WORDS.get(name, name)}" for name, n in self._statuses.most_common())
            yield f"{total} files: {', '.join(parts)}{others}"
        elif (record := self._last) and not record.error:
            name = record.outputs[0] if self._fills else record.input
            is_empty = self._has_mask and record.status not in ("restored", "kept")
            yield f"{name}: {_EMPTY_MASK if is_empty else _outcome(record)}{others}"
        if self._removed:
            yield f"{'removed' if self._fills else 'to remove'}: {self._kinds(self._removed)}"
        if self._left:
            yield f"found and left: {self._kinds(self._left)}{self._advice()}"

    def _kinds(self, counts: Counter[str]) -> str:
        if self._statuses.total() == 1:
            return ", ".join(counts)
        return ", ".join(f"{kind} in {_count(n, 'file')}" for kind, n in counts.most_common())

    def _advice(self) -> str:
        if self._remove == "all":
            return ""
        kinds = ",".join(kind for kind in KINDS if kind in self._removed or kind in self._left)
        return f"; to remove that too, pass --remove {kinds} or --remove all"


def _outcome(record: "Record") -> str:
    if record.status == "kept":
        return _WORDS["kept"]
    if record.frames:
        return f"{record.frames['restored']} of {record.frames['total']} frames restored"
    if record.status == "no_face":
        return "no face found; if there is one, pass --box X,Y,W,H"
    states = Counter(
        face["status"] + (f" ({face['reason']})" if face["reason"] else "") for face in record.faces
    )
    return ", ".join(f"{_count(n, 'face')} {state}" for state, n in states.items()) or record.status


def _count(n: int, noun: str) -> str:
    return f"{n} {noun}{'s' * (n != 1)}"
