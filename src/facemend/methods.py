"""The default method, and all the methods by name."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from facemend.blend.blenders import paste, seamless
from facemend.detection import network
from facemend.errors import OptionError
from facemend.fill.aligned import AlignedFiller
from facemend.fill.filler import Filler
from facemend.fill.fusion import FusionFiller
from facemend.frame.mesh import MeshFrame
from facemend.model.model import Model
from facemend.options import check_number
from facemend.papers.hwang_lee import HwangLee
from facemend.papers.lin_tang import LinTang
from facemend.papers.park import Park
from facemend.papers.tu_lien import TuLien
from facemend.papers.yun_choi import YunChoi
from facemend.stages import Blender, Detector, Method


@dataclass(frozen=True)
class Fusion(Method):
    """`detail` runs from 0, the smooth fill of least error, to 1, the fill that looks real."""

    name: ClassVar[str] = "fusion"
    detail: float = 1.0

    def __post_init__(self) -> None:
        check_number("detail", self.detail, 0, 1)

    def detector(self, model: Model) -> Detector:
        return network.detect

    def filler(self, model: Model) -> Filler:
        if isinstance(model.frame, MeshFrame):
            return FusionFiller(model, model.frame, self.detail)
        return AlignedFiller(model, self.detail, YunChoi(solver="fast").recover_luma)

    def blender(self, model: Model) -> Blender:
        return partial(seamless, grain=self.detail) if isinstance(model.frame, MeshFrame) else paste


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
