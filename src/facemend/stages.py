"""What a method is: a frozen set of options that makes a detector, a filler and a blender."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from numpy.typing import NDArray

from facemend.detection.occlusion import Occlusion
from facemend.fill.filler import Fill, Filler, HiddenFace
from facemend.locate.face import LocatedFace, Shape
from facemend.model.model import Model

Detector = Callable[[NDArray, LocatedFace], Occlusion]
Blender = Callable[[HiddenFace, Fill], NDArray]


@dataclass(frozen=True)
class Method(ABC):
    name: ClassVar[str]

    @abstractmethod
    def detector(self, model: Model) -> Detector: ...

    @abstractmethod
    def filler(self, model: Model) -> Filler: ...

    @abstractmethod
    def blender(self, model: Model) -> Blender: ...

    def complete_shape(self, model: Model, shape: Shape) -> NDArray:
        """Where its filler takes the landmarks to be: by default, where they were located."""
        return shape.landmarks
