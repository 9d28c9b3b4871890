"""One module for each photo format, loaded when a file needs it."""

from importlib import import_module
from typing import Protocol, cast

from numpy.typing import NDArray

from facemend.files.source import Source


class Codec(Protocol):
    """Pixels are upright: grey, grey and alpha, RGB, RGBA or inks, in 8 or 16 bits."""

    def decode(self, data: bytes) -> tuple[NDArray, Source]:
        """A PhotoError's message follows the file's name. Any other error stands for damage."""

    def encode(self, pixels: NDArray, how: Source) -> bytes:
        """The pixels and the metadata have been fitted to what the format holds."""


def codec_for(name: str) -> Codec:
    return cast(Codec, import_module(f"{__name__}.{name.lower()}"))
