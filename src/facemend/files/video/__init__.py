"""Rewriting a video frame by frame, with its sound, timing, rotation and depth."""

from facemend.errors import MissingExtraError

try:
    from facemend.files.video.rewriting import Edit, Rewritten, edit_video
except ModuleNotFoundError as error:
    if (error.name or "").partition(".")[0] != "av":
        raise
    raise MissingExtraError.naming("video", "video") from None

__all__ = ["Edit", "Rewritten", "edit_video"]
