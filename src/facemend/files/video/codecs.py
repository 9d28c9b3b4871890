"""Choosing a codec that loses none of a video's depth, colour or alpha, and encoding with it."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.codec.context import Flags
from av.video.reformatter import VideoReformatter

from facemend.files.video.reading import Clip
from facemend.files.video.samples import conform, depth, display_matrix, has_alpha, is_rgb


@dataclass(frozen=True)
class _Codec:
    name: str
    encoder: str
    containers: str
    pixels: tuple[str, ...]  # how the names of the pixel formats that we use start
    settings: dict[str, str] = field(default_factory=dict)  # quick, with a loss that is hard to see


_X264 = {"crf": "17", "preset": "veryfast"}
_X265 = {"crf": "18", "preset": "superfast", "a53cc": "1"}
_VPX = {"crf": "18", "b": "0", "deadline": "realtime", "cpu-used": "6"}
# In order of preference, after the source's own.
_CODECS = (
    _Codec("h264", "libx264", "mp4 mov matroska avi", ("yuv4", "gray"), _X264),
    _Codec("h264", "libx264rgb", "mp4 mov matroska avi", ("rgb24",), _X264),
    _Codec("hevc", "libx265", "mp4 mov matroska", ("yuv4", "gray", "gbrp"), _X265),
    _Codec("vp9", "libvpx-vp9", "mp4 matroska webm", ("yuv4", "gbrp"), _VPX),
    _Codec("vp9", "libvpx-vp9", "matroska webm", ("yuva420p",), _VPX),
    _Codec("prores", "prores_ks", "mov matroska", ("yuv",)),
    _Codec("ffv1", "ffv1", "matroska avi", ("yuv", "gray", "gbr", "bgr")),
    _Codec("png", "png", "mp4 mov avi", ("rgb",)),
    _Codec("qtrle", "qtrle", "mov", ("rgb24", "argb")),
)
_PRORES_BITS = 10  # its 4444 kinds are decoded to 12 bits, and can be encoded from 10 only
_HDR = {"mastering_display_metadata", "content_light_level"}
# What a track's header can say of its pictures, by FFmpeg's names.
_HEADER = {
    **dict.fromkeys(_HDR, "HDR mastering data"),
    "ambient_viewing_environment": "HDR viewing conditions",
    "dovi_conf": "Dolby Vision data",
    "frame_cropping": "crop",
    "icc_profile": "ICC profile",
    "spherical": "360-degree layout",
    "stereo_3d": "3-D layout",
}
_LATE_SECONDS = 0.1  # a picture that starts later than its sound by less is still in step


def can_copy(clip: Clip, container: str) -> bool:
    """Whether the packets can move as they are. AVI's have another framing, and no times."""
    if clip.is_avi or container == "avi" or (clip.has_side_alpha and container == "mp4"):
        return False
    trimmed = any(entry.is_discard for entry in clip.video.index_entries)
    if trimmed and container not in ("mp4", "mov"):  # only these can hide what was cut off
        return False
    return any(c.name == clip.codec and container in c.containers.split() for c in _CODECS)


def add_copy(writer: Any, clip: Clip) -> Any:
    stream = writer.add_stream_from_template(clip.video, opaque=True)
    _tag_for_apple(stream, clip.codec, writer.format.name)
    return stream


class Encoder:
    """A new video track in `writer`, like that of `clip`. `dropped` names what it cannot hold."""

    def __init__(self, writer: Any, clip: Clip) -> None:
        self._writer, self._container = writer, writer.format.name
        codec, self.pixel_format = _choose(clip, self._container)
        first = conform(clip.first, self.pixel_format, VideoReformatter())
        header = clip.side_data.keys() & _HEADER.keys()
        rate = clip.video.average_rate or clip.video.guessed_rate
        # Only a stream made from the old one gets its header, and then all of it.
        keeps_header = header and "dovi_conf" not in header and self._container != "avi"
        keeps_header = keeps_header and codec.name == clip.codec and codec.encoder != "libx264rgb"
        if keeps_header:
            self.stream, header = _add_like(writer, clip.video), set()
        else:
            self.stream = writer.add_stream(codec.encoder, rate)
            self.stream.set_display_matrix(display_matrix(first))
        self._time_base = _time_base(clip, self._container)
        self._last: int | None = None
        context = self.stream.codec_context
        context.options = {**codec.settings, **_parameters(codec, first, self._container)}
        self.stream.time_base = context.time_base = self._time_base
        _describe(context, clip.video, first, self.pixel_format)
        _tag_for_apple(self.stream, codec.name, self._container)
        context.open()
        if codec.name in ("h264", "hevc"):
            header -= _HDR
        elif "MASTERING_DISPLAY_METADATA" in first.side_data and not keeps_header:
            header |= _HDR
        self.dropped = sorted({_HEADER[name] for name in header})
        if "DYNAMIC_HDR_PLUS" in first.side_data:
            self.dropped.append("HDR10+ data")

    def write(self, frame: Any) -> None:
        scale = frame.time_base / self._time_base
        time = round(frame.pts * Fraction(scale.numerator, scale.denominator))
        # Live recordings give two frames one time, which no encoder takes.
        self._last = time if self._last is None else max(time, self._last + 1)
        frame.duration = round(frame.duration * float(scale))
        frame.pts, frame.time_base = self._last, self._time_base
        frame.pict_type = av.video.frame.PictureType.NONE  # or the encoder must copy the old one
        self._writer.mux(self.stream.encode(frame))

    def flush(self) -> None:
        self._writer.mux(self.stream.encode())


def _choose(clip: Clip, container: str) -> tuple[_Codec, Any]:
    """The source's own codec if it can be written, and the smallest format that loses nothing."""
    old = clip.first.format
    bits = min(depth(old), _PRORES_BITS) if clip.codec == "prores" else depth(old)
    choices = [
        (codec, new)
        for codec in _CODECS
        if container in codec.containers.split()
        for new in av.Codec(codec.encoder, "w").video_formats or ()
        if new.name.startswith(codec.pixels)
        and bits <= depth(new)
        and _holds(new, old)
        and (codec.name not in ("h264", "hevc") or _divides(new, clip.first))
    ]
    if not choices:
        raise ValueError(f"that format cannot hold its {old.name} pixels; try .mkv")

    def cost(choice: tuple[_Codec, Any]) -> tuple:
        codec, new = choice
        other_model = is_rgb(new) != is_rgb(old)
        order = codec.name != clip.codec, _CODECS.index(codec)
        return other_model, *order, new.name != old.name, depth(new), new.bits_per_pixel

    return min(choices, key=cost)


def _subsampling(pixel_format: Any) -> tuple[int, int]:
    return 4 // pixel_format.chroma_width(4), 4 // pixel_format.chroma_height(4)


def _holds(new: Any, old: Any) -> bool:
    if has_alpha(new) != has_alpha(old):
        return False
    if len(old.components) < 3 and not old.has_palette:
        return True
    coarser = np.greater(_subsampling(new), _subsampling(old)).any()
    return len(new.components) >= 3 and not coarser


def _divides(pixel_format: Any, frame: Any) -> bool:
    """Whether the picture, or each of its fields, has a whole number of colour samples."""
    across, down = _subsampling(pixel_format)
    return not (frame.width % across or frame.height % (down * (1 + frame.interlaced_frame)))


def _add_like(writer: Any, video: Any) -> Any:
    stream = writer.add_stream_from_template(video)
    context = stream.codec_context
    context.extradata, context.bit_rate = None, 0
    context.flags |= Flags.global_header
    context.framerate = video.average_rate or video.guessed_rate
    return stream


def _time_base(clip: Clip, container: str) -> Any:
    """The source's unit of time. In AVI each unit is a frame, and every track starts at once."""
    if container != "avi" or clip.is_avi:
        return clip.video.time_base
    starts = [float((s.start_time or 0) * s.time_base) for s in clip.reader.streams.audio]
    if any(abs(clip.first.time - start) > _LATE_SECONDS for start in starts):
        raise ValueError("its sound and picture start at different times, which AVI cannot hold")
    return 1 / clip.video.guessed_rate


def _describe(context: Any, video: Any, first: Any, pixel_format: Any) -> None:
    context.width, context.height, context.pix_fmt = first.width, first.height, pixel_format.name
    context.thread_type = "AUTO"
    if video.sample_aspect_ratio:
        context.sample_aspect_ratio = video.sample_aspect_ratio
    for name in ("colorspace", "color_range", "color_primaries", "color_trc"):
        setattr(context, name, getattr(first, name))
    context.chroma_sample_location = first.chroma_location
    context.field_order = video.codec_context.field_order
    if first.interlaced_frame:
        context.flags |= Flags.interlaced_dct


def _tag_for_apple(stream: Any, codec: str, container: str) -> None:
    if codec == "hevc" and container != "matroska":
        stream.codec_context.codec_tag = "hvc1"  # Apple's players refuse FFmpeg's default


def _parameters(codec: _Codec, first: Any, container: str) -> dict[str, str]:
    """The options that x264 and x265 take in their own words."""
    if codec.name not in ("h264", "hevc"):
        return {}
    is_hevc = codec.name == "hevc"
    own = ["log-level=error"] if is_hevc else []
    if container == "avi":
        own.append("bframes=0")  # AVI cannot say that they delay the picture, which then runs late
    if (display := first.side_data.get("MASTERING_DISPLAY_METADATA")) is not None:
        own.append(("master-display=" if is_hevc else "mastering-display=") + _display(display))
    if (light := first.side_data.get("CONTENT_LIGHT_LEVEL")) is not None:
        peak, average = np.frombuffer(bytes(light), np.uint32, 2)
        own.append(f"{'max-cll' if is_hevc else 'cll'}={peak},{average}")
    return {"x265-params" if is_hevc else "x264-params": ":".join(own)} if own else {}


def _display(side_data: Any) -> str:
    """FFmpeg's AVMasteringDisplayMetadata, ten fractions, in the units of SMPTE ST 2086."""
    above, below = np.frombuffer(bytes(side_data), np.int32, 20).reshape(10, 2).T
    units = np.repeat([50_000, 10_000], [8, 2])
    numbers = np.rint(above * units / np.maximum(below, 1)).astype(int)
    return "G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})".format(*numbers)
