"""Restoring a video. What hides a face is filled from that person's own clear frames."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facemend.files.guard import Guard
from facemend.video.restorer import Restorer

__all__ = ["VideoResult", "restore_video"]


@dataclass(frozen=True)
class VideoResult:
    total: int  # frames
    restored: int  # frames that changed
    dropped: tuple[str, ...]  # what the source has and the output lacks
    removed: tuple[str, ...]  # the kinds of occluder that were removed from any frame
    left: tuple[str, ...]  # and those that were left in any


def restore_video(
    source: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    on_frame: Callable[[int, int], None] | None = None,
    **options: Any,
) -> VideoResult:
    """Restore the video `source` into `path`, keeping its sound, timing and rotation.

    `options` are `restore`'s method, model, select (all or largest), remove, references and seed.
    `on_frame(done, total)` is called after each frame.
    """
    from facemend.files.video import edit_video

    Guard.of_options(references=options.get("references")).check(Path(path), "the video")
    restorer = Restorer(**options)
    done = edit_video(Path(source), Path(path), restorer, overwrite=overwrite, on_frame=on_frame)
    removed, left = (tuple(sorted(kinds)) for kinds in (restorer.removed, restorer.left))
    return VideoResult(done.total, done.restored, done.dropped, removed, left)
