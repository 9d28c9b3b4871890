"""Opening a video, and decoding its frames with the times at which they are shown."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import av

from facemend.errors import PhotoError
from facemend.files.regular import open_regular
from facemend.files.video import chunks

# A playlist under a video's name would otherwise make FFmpeg open other files and addresses.
_ONLY_FILES = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "file"}
# FFmpeg's own decoders for these pass over the alpha plane.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
_MISSING_SECONDS = 1.0  # containers overstate their length by less than this


@contextmanager
def open_clip(source: Path) -> Iterator["Clip"]:
    try:
        with open_regular(source, error=PhotoError) as file:
            contents = chunks.survey(file)
        reader = av.open(source, options=_ONLY_FILES)
    except (av.FFmpegError, OSError) as error:
        raise PhotoError(f"cannot read {source} as a video: {error.strerror}") from error
    with reader:
        cover = av.stream.Disposition.attached_pic | av.stream.Disposition.timed_thumbnails
        videos = [stream for stream in reader.streams.video if not stream.disposition & cover]
        if len(videos) != 1:
            raise PhotoError(f"{source} has {len(videos)} video tracks, and needs exactly one")
        if videos[0].codec_context is None:
            raise PhotoError(f"cannot read {source}: FFmpeg has no decoder for its video")
        ends = (entry.pos + entry.size for s in reader.streams for entry in s.index_entries[-1:])
        if contents.cut_short or max(ends, default=0) > contents.size:
            raise PhotoError(f"{source} is cut short: the end of the video is missing")
        yield Clip(reader, videos[0], contents)


class Clip:
    """An open video, to be read once: by `frames` or by `packets`."""

    def __init__(self, reader: Any, video: Any, contents: chunks.Contents) -> None:
        self.reader, self.video, self.contents = reader, video, contents
        self.codec: str = video.codec_context.codec.canonical_name
        self.is_avi: bool = reader.format.name == "avi"
        self.side_data: dict[str, bytes] = video.codec_context.coded_side_data
        tags = {name.lower(): value for name, value in video.metadata.items()}
        self.has_side_alpha = self.codec in _ALPHA_DECODERS and tags.get("alpha_mode") == "1"
        self._seconds = (reader.duration or 0) / av.time_base
        self.n_frames: int = video.frames or round(self._seconds * float(video.average_rate or 0))
        self._items = self._decoded()
        self._early: list[Any] = []

    @cached_property
    def first(self) -> Any:
        """The first frame. Only a frame tells the rotation and the colours."""
        for item in self._items:
            self._early.append(item)
            if isinstance(item, av.VideoFrame):
                return item
        raise ValueError("it has no frames")

    def frames(self, on_packet: Callable[[Any], None]) -> Iterator[Any]:
        """The frames. The other tracks' packets go to `on_packet` as they come."""
        for item in chain(self._early, self._items):
            if isinstance(item, av.VideoFrame):
                yield item
            else:
                on_packet(item)

    def packets(self) -> Iterator[Any]:
        end = 0.0
        for packet in self.reader.demux():
            if packet.is_corrupt:
                raise ValueError(f"it is damaged or cut short after {end:.1f} s")
            if (time := packet.dts if packet.pts is None else packet.pts) is not None:
                end = max(end, float((time + (packet.duration or 0)) * packet.time_base))
            yield packet
        # The length of an AVI that was written to a pipe is FFmpeg's guess.
        if not self.is_avi and end < self._seconds - _MISSING_SECONDS:
            raise ValueError(f"it is cut short, at {end:.1f} s of {self._seconds:.1f} s")

    def _decoded(self) -> Iterator[Any]:
        decoder = self.video.codec_context
        if self.has_side_alpha:
            decoder = av.CodecContext.create(_ALPHA_DECODERS[self.codec], "r")
            for name in ("colorspace", "color_range", "color_primaries", "color_trc"):
                setattr(decoder, name, getattr(self.video.codec_context, name))
        decoder.thread_type = "AUTO"
        clock = _Clock(self.video.start_time or 0, by_arrival=self.is_avi)
        for packet in self.packets():
            if packet.stream.index != self.video.index:
                yield packet
                continue
            for frame in decoder.decode(packet):
                frame.pts = clock.time_of(frame)
                yield frame


class _Clock:
    """Gives each frame its time, in the track's units.

    AVI stores no time of showing. There a frame has the time of the packet that brought it out of
    the decoder, less the delay that the first frame had.
    """

    def __init__(self, start: int, *, by_arrival: bool) -> None:
        self._delay: int | None = None if by_arrival else 0
        self._start, self._by_arrival = start, by_arrival
        self._last: int | None = None
        self._step = 1

    def time_of(self, frame: Any) -> int:
        time = frame.dts if self._by_arrival else frame.best_effort_timestamp
        if time is None:
            time = self._start if self._last is None else self._last + self._step
        else:
            if self._delay is None:
                self._delay = time - self._start
            time -= self._delay
        if self._last is not None:
            self._step = time - self._last
        self._last = time
        return time
