"""The kinds of occluder, and the caller's choice among them."""

from collections.abc import Iterable
from typing import Literal

from facemend.errors import OptionError

KINDS = "sunglasses", "spectacles", "mask", "hand", "object", "mark"
WORN = frozenset({"sunglasses", "spectacles", "mask"})  # held on at the ears
Removal = Literal["auto", "all"] | frozenset[str]


def removal(remove: str | Iterable[str]) -> Removal:
    """`remove=`, checked. Kinds come as a list, or as one text with commas."""
    names = remove.split(",") if isinstance(remove, str) else remove
    kinds = [str(name).strip() for name in names] if isinstance(names, Iterable) else [""]
    if kinds == ["auto"]:
        return "auto"
    if kinds == ["all"]:
        return "all"
    if not set(kinds) <= set(KINDS):
        raise OptionError(f"remove must be auto, all, or any of {', '.join(KINDS)}, not {remove!r}")
    return frozenset(kinds)
