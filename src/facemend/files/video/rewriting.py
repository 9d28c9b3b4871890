"""The passes over a video: through the edit, and again as it was if the edit changed nothing."""

import logging
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import av
from numpy.typing import NDArray

from facemend.errors import PhotoError
from facemend.files.atomic import write_atomically
from facemend.files.formats import VIDEO_CONTAINERS
from facemend.files.video import chunks, codecs
from facemend.files.video.reading import Clip, open_clip
from facemend.files.video.samples import Converter
from facemend.files.video.tracks import Carried

# Takes the upright RGB(A) frames, and may read ahead. For each, in order, it yields the new frame
# and the H x W mask of where that differs.
Edit = Callable[[Iterator[NDArray]], Iterable[tuple[NDArray, NDArray]]]

# Without these, MP4 and MOV drop the tags that they do not know, and 3-D and 360-degree layouts.
_MUXING = {
    name: {"movflags": "use_metadata_tags", "strict": "unofficial"} for name in ("mp4", "mov")
}


@dataclass(frozen=True)
class Rewritten:
    """How many frames there are, how many changed, and what of the source the output lacks."""

    total: int
    restored: int
    dropped: tuple[str, ...] = ()


def edit_video(
    source: Path,
    path: Path,
    edit: Edit,
    *,
    overwrite: bool = False,
    on_frame: Callable[[int, int], None] | None = None,
) -> Rewritten:
    """Stream `source` through `edit` into `path`, atomically. An unchanged video is copied."""
    container = VIDEO_CONTAINERS.get(path.suffix.lower())
    if container is None:
        raise PhotoError(f"{path} names no video: end it with one of {' '.join(VIDEO_CONTAINERS)}")
    with open_clip(source):  # so that a bad source leaves no new folder behind
        private_as = source.stat()
    # The source is closed before the output takes its name, or Windows would refuse that.
    with write_atomically(
        path, overwrite=overwrite, error=PhotoError, private_as=private_as
    ) as file:
        try:
            done = _encode(source, file, container, edit, on_frame)
            if not done.restored:
                same_kind = path.suffix.lower() == source.suffix.lower()
                dropped = _copy(source, file) if same_kind else _convert(source, file, container)
                done = Rewritten(done.total, 0, dropped)
        except (av.FFmpegError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise PhotoError(f"cannot turn {source} into {path}: {reason}") from error
    if names := ", ".join(done.dropped):
        logging.getLogger("facemend").warning("%s is without the original's %s", path, names)
    return done


@contextmanager
def _writing(file: BinaryIO, container: str, clip: Clip, *, edited: bool) -> Iterator[Carried]:
    file.seek(0)
    file.truncate()
    with av.open(file, "w", format=container, options=_MUXING.get(container)) as writer:
        carried = Carried(clip, writer, edited=edited)
        yield carried
    chunks.append_xmp(file, container, carried.xmp)


def _encode(
    source: Path,
    file: BinaryIO,
    container: str,
    edit: Edit | None,
    on_frame: Callable[[int, int], None] | None = None,
) -> Rewritten:
    with (
        open_clip(source) as clip,
        _writing(file, container, clip, edited=edit is not None) as carried,
    ):
        encoder = codecs.Encoder(carried.writer, clip)
        carried.start(encoder.stream)
        converter = Converter(clip.first, encoder.pixel_format)
        frames = map(converter.conform, clip.frames(carried.copy))
        n_frames = 0
        for n_frames, frame in enumerate(_edited(frames, edit, converter) if edit else frames, 1):
            encoder.write(frame)
            if on_frame:
                on_frame(n_frames, max(n_frames, clip.n_frames))
        encoder.flush()
    return Rewritten(n_frames, converter.n_edited, (*carried.dropped, *encoder.dropped))


def _edited(frames: Iterator[Any], edit: Edit, converter: Converter) -> Iterator[Any]:
    waiting: deque[Any] = deque()

    def pictures() -> Iterator[NDArray]:
        for frame in frames:
            waiting.append(frame)
            yield converter.to_rgb(frame)

    for pixels, changed in edit(pictures()):
        yield converter.put(waiting.popleft(), pixels, changed)


def _copy(source: Path, file: BinaryIO) -> tuple[str, ...]:
    file.seek(0)
    file.truncate()
    with source.open("rb") as original:
        shutil.copyfileobj(original, file)
    return ()


def _convert(source: Path, file: BinaryIO, container: str) -> tuple[str, ...]:
    """Put an unedited video into another container: unmarked, and without loss where it can."""
    with open_clip(source) as clip:
        if codecs.can_copy(clip, container):
            with _writing(file, container, clip, edited=False) as carried:
                carried.start(codecs.add_copy(carried.writer, clip), copied=True)
                for packet in clip.packets():
                    carried.copy(packet)
            return tuple(carried.dropped)
    return _encode(source, file, container, None).dropped
