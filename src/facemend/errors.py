"""What facemend raises on bad input. Each message is one line that names the cause."""

import re

# Control codes, line breaks, codes that reverse the text, and bytes that are no character.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with escapes for whatever in a file's name a terminal would act on."""
    return _UNPRINTABLE.sub(lambda code: ascii(code[0])[1:-1], text)


def explain(cause: object) -> str:
    """One printable line for an error, which may be the system's about a file."""
    if isinstance(cause, OSError) and cause.strerror:
        name = cause.filename2 or cause.filename
        cause = f"{name}: {cause.strerror}" if name else cause.strerror
    return printable(str(cause))


class FacemendError(Exception):
    """The base of every error that bad input causes."""

    def __str__(self) -> str:
        return printable(super().__str__())


class PhotoError(FacemendError):
    """A photo or video cannot be read, or written as asked."""


class MaskError(FacemendError):
    """A mask cannot be read or does not fit its photo."""


class LandmarkError(FacemendError):
    """Landmarks or boxes cannot be read or do not fit the model."""


class ModelError(FacemendError):
    """A model file is damaged, or lacks what a method needs."""


class NoFaceError(FacemendError):
    """A face is needed and none was found."""


class OptionError(FacemendError):
    """An option is unknown or out of range."""


class MaskWithoutFaceError(NoFaceError):
    """A mask was given, and no face was found around it."""


class AmbiguousReferenceError(OptionError):
    """References of one person were given, and several faces are to be filled."""


class TrainingError(FacemendError):
    """The photos given cannot make a model."""


class MissingExtraError(FacemendError):
    """An optional dependency is not installed."""

    @classmethod
    def naming(cls, extra: str, feature: str) -> "MissingExtraError":
        command = f'pip install ".[{extra}]"'
        return cls(f"{feature} needs the {extra} extra: run {command} in facemend's folder")
