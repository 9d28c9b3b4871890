"""Find what hides a face in a photo and fill it in. The fill is a guess, and identifies no one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facemend.api import detect, restore
    from facemend.batch import restore_many
    from facemend.evaluation.run import evaluate
    from facemend.methods import Fusion
    from facemend.model.model import Model
    from facemend.papers.hwang_lee import HwangLee
    from facemend.papers.lin_tang import LinTang
    from facemend.papers.park import Park
    from facemend.papers.tu_lien import TuLien
    from facemend.papers.yun_choi import YunChoi
    from facemend.result import Detection, Face, Result
    from facemend.trainer import train

from facemend.errors import FacemendError

__version__ = "0.2.0"
__all__ = [
    "Detection",
    "Face",
    "FacemendError",
    "Fusion",
    "HwangLee",
    "LinTang",
    "Model",
    "Park",
    "Result",
    "TuLien",
    "YunChoi",
    "detect",
    "evaluate",
    "restore",
    "restore_many",
    "train",
]

# Each name loads on first use, so that `import facemend` and `--help` stay quick.
_HOMES = {
    "Detection": "result",
    "Face": "result",
    "Fusion": "methods",
    "HwangLee": "papers.hwang_lee",
    "LinTang": "papers.lin_tang",
    "Model": "model.model",
    "Park": "papers.park",
    "Result": "result",
    "TuLien": "papers.tu_lien",
    "YunChoi": "papers.yun_choi",
    "detect": "api",
    "evaluate": "evaluation.run",
    "restore": "api",
    "restore_many": "batch",
    "train": "trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'facemend' has no attribute {name!r}")
    return getattr(import_module(f"facemend.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
