"""Rewriting a video frame by frame, with its sound, timing, rotation and depth."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.errors import MissingExtraError, PhotoError
from facemend.files.atomic import write_atomically
from facemend.files.formats import VIDEO_CONTAINERS
from facemend.files.orientation import to_stored, to_upright
from facemend.files.xmp import INPAINTED

try:
    import av
    from av.video.reformatter import Interpolation, VideoReformatter
except ImportError:
    raise MissingExtraError.naming("video", "video") from None

# Takes an upright RGB frame; returns the new frame and the H x W mask of where it differs.
Edit = Callable[[NDArray], tuple[NDArray, NDArray]]

# By codec, in order of preference: the encoder, and quick settings whose loss is hard to see.
_ENCODERS = {
    "h264": ("libx264", {"crf": "17", "preset": "veryfast"}),
    "vp9": ("libvpx-vp9", {"crf": "18", "b": "0", "deadline": "realtime", "cpu-used": "6"}),
    "hevc": ("libx265", {"crf": "18", "preset": "superfast", "x265-params": "log-level=error"}),
    "prores": ("prores_ks", {}),
    "ffv1": ("ffv1", {}),
}
# A display matrix's a, b, c and d, as the EXIF code of the same turn.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2, (-1, 0, 0, -1): 3, (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5, (0, 1, -1, 0): 6, (0, -1, -1, 0): 7, (0, -1, 1, 0): 8,
}  # fmt: skip
# Without this flag these containers drop the tags that they do not know.
_MUXING = {name: {"movflags": "use_metadata_tags"} for name in ("mp4", "mov")}
_COLOUR = ("colorspace", "color_range", "color_primaries", "color_trc")
# FFmpeg's quick way to RGB darkens by over a level, which would show as the fill's outline.
_EXACT = Interpolation.POINT | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_MISSING_SECONDS = 1.0  # containers overstate their length by less than this


@dataclass(frozen=True)
class FrameCounts:
    total: int
    restored: int


def edit_video(
    source: Path,
    path: Path,
    edit: Edit,
    *,
    overwrite: bool = False,
    on_frame: Callable[[int, int], None] | None = None,
) -> FrameCounts:
    """Stream `source` through `edit` into `path`, atomically. An unchanged video is copied."""
    container = VIDEO_CONTAINERS.get(path.suffix.lower())
    if container is None:
        raise PhotoError(f"{path} names no video: end it with one of {' '.join(VIDEO_CONTAINERS)}")
    with (
        _opened(source) as reader,
        write_atomically(path, overwrite=overwrite, error=PhotoError) as file,
    ):
        try:
            with av.open(file, "w", format=container, options=_MUXING.get(container)) as writer:
                counts = _transcode(reader, writer, edit, on_frame)
        except (av.FFmpegError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise PhotoError(f"cannot turn {source} into {path}: {reason}") from error
        if not counts.restored and path.suffix.lower() == source.suffix.lower():
            file.seek(0)
            file.truncate()
            with source.open("rb") as original:
                shutil.copyfileobj(original, file)
    return counts


@contextmanager
def _opened(source: Path) -> Iterator[Any]:
    # A playlist under a video's name would otherwise make FFmpeg open other files and addresses.
    only_files = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "file"}
    try:
        reader = av.open(f"file:{os.fspath(source)}", options=only_files)
    except av.FFmpegError as error:
        raise PhotoError(f"cannot read {source} as a video: {error.strerror}") from error
    with reader:
        yield reader


def _transcode(
    reader: Any, writer: Any, edit: Edit, on_frame: Callable[[int, int], None] | None
) -> FrameCounts:
    video = _main_stream(reader)
    video.codec_context.thread_type = "AUTO"
    items = _demux(reader, video)
    # The rotation and the colours are known only from a frame, and are needed before any writing.
    early = []
    for item in items:
        early.append(item)
        if isinstance(item, av.VideoFrame):
            break
    else:
        raise ValueError("it has no frames")
    frames = _FrameEditor(early[-1], edit)
    encoder = _add_encoder(writer, video, early[-1])
    copies = _add_copies(writer, reader, video)
    expected = video.frames or round(_seconds(reader) * (video.average_rate or 0))
    n_frames = 0
    for item in chain(early, items):
        if isinstance(item, av.VideoFrame):
            writer.mux(encoder.encode(frames.apply(item)))
            n_frames += 1
            if on_frame:
                on_frame(n_frames, max(n_frames, expected))
        elif item.stream.index in copies:
            item.stream = copies[item.stream.index]
            writer.mux(item)
    writer.mux(encoder.encode())
    return FrameCounts(n_frames, frames.n_edited)


def _main_stream(reader: Any) -> Any:
    cover = av.stream.Disposition.attached_pic | av.stream.Disposition.timed_thumbnails
    videos = [stream for stream in reader.streams.video if not stream.disposition & cover]
    if len(videos) != 1:
        raise ValueError(f"it has {len(videos)} video tracks, and needs exactly one")
    return videos[0]


def _seconds(reader: Any) -> float:
    return (reader.duration or 0) / av.time_base


def _demux(reader: Any, video: Any) -> Iterator[Any]:
    """The frames of `video` and the packets of other streams, in the file's order."""
    end = 0.0
    for packet in reader.demux():
        if packet.is_corrupt:
            raise ValueError(f"it is damaged or cut short after {end:.1f} s")
        if (time := packet.dts if packet.pts is None else packet.pts) is not None:
            end = max(end, float((time + (packet.duration or 0)) * packet.time_base))
        if packet.stream.index == video.index:
            yield from packet.decode()
        elif packet.size:
            yield packet
    if end < _seconds(reader) - _MISSING_SECONDS:
        raise ValueError(f"it is cut short, at {end:.1f} s of {_seconds(reader):.1f} s")


def _add_encoder(writer: Any, video: Any, first: Any) -> Any:
    """The source's own codec where it can be written, and else the first that holds its pixels."""
    pixel_format = first.format.name.replace("yuvj", "yuv")  # the j only says: full range
    own = video.codec_context.codec.canonical_name
    for codec in sorted(_ENCODERS, key=lambda codec: codec != own):
        name, settings = _ENCODERS[codec]
        if name in writer.supported_codecs and pixel_format in (
            entry.name for entry in av.Codec(name, "w").video_formats or ()
        ):
            break
    else:
        raise ValueError(f"that format cannot hold its {pixel_format} pixels; try .mkv")
    encoder = writer.add_stream(name, video.average_rate or video.guessed_rate, options=settings)
    context = encoder.codec_context
    context.width, context.height, context.pix_fmt = first.width, first.height, pixel_format
    encoder.time_base = context.time_base = video.time_base
    context.thread_type = "AUTO"
    if video.sample_aspect_ratio:
        context.sample_aspect_ratio = video.sample_aspect_ratio
    if codec == "hevc" and writer.format.name != "matroska":
        context.codec_tag = "hvc1"  # Apple's players refuse FFmpeg's default
    for property_name in _COLOUR:
        setattr(encoder.codec_context, property_name, getattr(first, property_name))
    encoder.set_display_matrix(_display_matrix(first))
    encoder.metadata.update(video.metadata)
    return encoder


def _add_copies(writer: Any, reader: Any, video: Any) -> dict[int, Any]:
    """Carry over sound, subtitles, chapters and tags. Returns the new streams by old index."""
    writer.metadata.update(reader.metadata, DigitalSourceType=INPAINTED)
    writer.set_chapters(reader.chapters())
    copies = {}
    for stream in reader.streams:
        if stream.type in ("audio", "subtitle"):
            try:
                copy = copies[stream.index] = writer.add_stream_from_template(stream)
            except ValueError as error:
                raise ValueError(f"{error}; keep the input's extension") from error
            copy.metadata.update(stream.metadata)
            copy.disposition = stream.disposition
        elif stream.index != video.index:
            kind = "cover picture" if stream.type == "video" else f"{stream.type} track"
            logging.getLogger("facemend").warning("the video's %s is left out", kind)
    return copies


def _display_matrix(frame: Any) -> list[int] | None:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return None if matrix is None else np.frombuffer(bytes(matrix), np.int32).tolist()


class _FrameEditor:
    """Applies an edit to frames like `first`, leaving samples outside it exactly as they were."""

    def __init__(self, first: Any, edit: Edit) -> None:
        components = first.format.components
        self._deep = max(component.bits for component in components) > 8
        alpha = any(component.is_alpha for component in components)
        self._rgb = (("rgb24", "rgba"), ("rgb48le", "rgba64le"))[self._deep][alpha]
        a, b, _, c, d, *_ = np.sign(_display_matrix(first) or [0] * 9).tolist()
        self._orientation = _ORIENTATIONS.get((a, b, c, d), 1)
        self._size = first.width, first.height
        self._to_rgb = VideoReformatter()
        self._from_rgb = VideoReformatter()
        self._edit = edit
        self.n_edited = 0

    def apply(self, frame: Any) -> Any:
        if (frame.width, frame.height) != self._size:
            raise ValueError("its frames change size; cut it where they do")
        frame.pict_type = av.video.frame.PictureType.NONE  # or the encoder must copy the old one
        stored = self._to_rgb.reformat(frame, format=self._rgb, interpolation=_EXACT, threads=1)
        pixels, changed = self._edit(to_upright(stored.to_ndarray(), self._orientation))
        if not changed.any():
            return frame
        self.n_edited += 1
        rgb = av.VideoFrame.from_numpy_buffer(
            np.ascontiguousarray(to_stored(pixels, self._orientation)), self._rgb
        )
        rgb.colorspace = frame.colorspace
        edited = self._from_rgb.reformat(
            rgb, format=frame.format.name, dst_color_range=frame.color_range, threads=1
        )
        if frame.format.is_planar:
            self._put_back(edited, frame, to_stored(changed.view(np.uint8), self._orientation))
        for name in ("pts", "time_base", "duration", *_COLOUR):
            setattr(edited, name, getattr(frame, name))
        return edited

    def _put_back(self, edited: Any, original: Any, changed: NDArray) -> None:
        """A trip through RGB clips and blurs colour, so only the edit makes it."""
        for new, old in zip(edited.planes, original.planes):
            kept = 1 - cv2.resize(changed, (new.width, new.height), interpolation=cv2.INTER_AREA)
            cv2.copyTo(self._samples(old), kept, self._samples(new))

    def _samples(self, plane: Any) -> NDArray:
        samples = np.frombuffer(plane, np.uint16 if self._deep else np.uint8)
        return samples.reshape(plane.height, -1)[:, : plane.width]
