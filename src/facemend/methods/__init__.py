"""The methods, by name."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from facemend.errors import OptionError
from facemend.methods.fusion import Fusion
from facemend.methods.hwang_lee import HwangLee
from facemend.methods.lin_tang import LinTang
from facemend.methods.method import Method
from facemend.methods.park import Park
from facemend.methods.tu_lien import TuLien
from facemend.methods.yun_choi import YunChoi

METHODS: dict[str, type[Method]] = {
    method.name: method for method in (Fusion, YunChoi, TuLien, LinTang, HwangLee, Park)
}


def resolve(method: str | Method, settings: Mapping[str, str] | None = None) -> Method:
    """The options object for a name, with `settings` as typed on a command line."""
    if isinstance(method, str) and method in METHODS:
        method = METHODS[method]()
    if not isinstance(method, Method):
        raise OptionError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    if not settings:
        return method
    known = [field.name for field in dataclasses.fields(method)]
    for key in settings:
        if key not in known:
            raise OptionError(f"{method.name} has no option {key!r}: it has {', '.join(known)}")
    return dataclasses.replace(method, **{key: _typed(text) for key, text in settings.items()})


def _typed(text: str) -> Any:
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
