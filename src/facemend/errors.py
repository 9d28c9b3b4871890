"""What facemend raises on bad input. Each message is one line that names the cause."""


class FacemendError(Exception):
    """The base of every error that bad input causes."""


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


class TrainingError(FacemendError):
    """The photos given cannot make a model."""


class MissingExtraError(FacemendError):
    """An optional dependency is not installed."""

    @classmethod
    def naming(cls, extra: str, feature: str) -> "MissingExtraError":
        command = f'pip install ".[{extra}]"'
        return cls(f"{feature} needs the {extra} extra: run {command} in facemend's folder")
