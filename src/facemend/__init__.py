"""Find what hides a face in a photo and fill it in. The fill is a guess, and identifies no one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facemend.api import detect, restore
    from facemend.batch import restore_many
    from facemend.methods.fusion import Fusion
    from facemend.model.model import Model
    from facemend.result import Detection, Face, Result

from facemend.errors import FacemendError

__version__ = "0.1.0"
__all__ = [
    "Detection",
    "Face",
    "FacemendError",
    "Fusion",
    "Model",
    "Result",
    "detect",
    "restore",
    "restore_many",
]

# Each name loads on first use, so that `import facemend` and `--help` stay quick.
_HOMES = {
    "Detection": "result",
    "Face": "result",
    "Fusion": "methods.fusion",
    "Model": "model.model",
    "Result": "result",
    "detect": "api",
    "restore": "api",
    "restore_many": "batch",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'facemend' has no attribute {name!r}")
    return getattr(import_module(f"facemend.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
