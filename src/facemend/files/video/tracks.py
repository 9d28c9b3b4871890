"""Carrying over all but the pictures: sound, subtitles, attachments, chapters and tags."""

from typing import Any

import av

from facemend.files.video.reading import Clip
from facemend.files.xmp import INPAINTED, clean_xmp

# Tags that describe the old file's bytes, and would be false of the new one's.
_STALE = ("major_brand", "minor_version", "compatible_brands", "xmp")
_STALE_STATISTICS = ("bps", "number_of_bytes", "_statistics")
_PRIMING_SECONDS = 0.05  # decoders need this much of what comes before the start
_ADVICE = "keep the input's extension"


class Carried:
    """What goes from `clip` to `writer` as it is. `dropped` names what cannot."""

    def __init__(self, clip: Clip, writer: Any, *, edited: bool) -> None:
        self.writer, self._clip = writer, clip
        self.dropped = list(dict.fromkeys(clip.contents.unread))
        self._container = writer.format.name
        self._copies: dict[int, Any] = {}
        tags = clip.reader.metadata
        xmp = clip.contents.xmp or tags.get("XMP", "").encode(errors="surrogateescape")
        in_tag = self._container in ("matroska", "webm")
        # A Matroska file is marked by its own tag, and gets no XMP just for that.
        self.xmp, lost = clean_xmp(xmp, upright=False, edited=edited and bool(xmp or not in_tag))
        self.dropped += dict.fromkeys(lost)
        writer.metadata.update({k: v for k, v in tags.items() if k.lower() not in _STALE})
        if edited:
            writer.metadata["DigitalSourceType"] = INPAINTED
        if in_tag and self.xmp:
            writer.metadata["XMP"] = self.xmp.decode()
        writer.set_chapters(clip.reader.chapters())
        if self._container == "avi" and clip.reader.chapters():
            self.dropped.append("chapters")

    def start(self, video: Any, *, copied: bool = False) -> None:
        """Add the other tracks after the new `video` track, and write the file's header."""
        old = self._clip.video
        video.disposition = old.disposition
        for name, value in old.metadata.items():
            if copied or not name.lower().startswith(_STALE_STATISTICS):
                video.metadata[name] = value
        if copied:
            self._copies[old.index] = video
        for stream in self._clip.reader.streams:
            if stream.index != old.index:
                self._add(stream)
        if self._clip.reader.streams.audio and not self.writer.streams.audio:
            raise ValueError("FFmpeg does not know the format of its sound, and cannot copy it")
        try:
            self.writer.start_encoding()
        except av.ArgumentError as error:
            raise ValueError(f"that format cannot hold all its tracks; {_ADVICE}") from error

    def copy(self, packet: Any) -> None:
        # A trimmed MP4 hides the sound before its start, and other containers would play it.
        shows_all = self._container not in ("mp4", "mov")
        if shows_all and packet.is_discard and packet.pts * packet.time_base < -_PRIMING_SECONDS:
            return
        if packet.size and packet.stream.index in self._copies:
            packet.stream = self._copies[packet.stream.index]
            self.writer.mux(packet)

    def _add(self, stream: Any) -> None:
        if stream.type in ("audio", "subtitle") and stream.codec_context is not None:
            self._add_copy(stream)
        elif stream.type == "attachment" and self._container == "matroska":
            self.writer.add_attachment(stream.name, stream.mimetype, stream.data)
        elif not self._is_made_anew(stream):
            self.dropped.append(_name(stream))

    def _add_copy(self, stream: Any) -> None:
        try:
            copy = self.writer.add_stream_from_template(stream, opaque=True)
        except ValueError as error:
            if self._container not in self._clip.reader.format.name.split(","):
                raise ValueError(f"{error}; {_ADVICE}") from error
            if self._container == "webm":
                raise ValueError(f"{error}; try .mkv") from error
            self.dropped.append(_name(stream))
            return
        copy.metadata.update(stream.metadata)
        copy.disposition = stream.disposition
        self._copies[stream.index] = copy

    def _is_made_anew(self, stream: Any) -> bool:
        """Whether this is a track that only holds the timecode or the chapters, which are kept."""
        if stream.type != "data" or self._container == "avi":
            return False
        is_text = stream.name == "bin_data" and bool(self._clip.reader.chapters())
        return is_text or "timecode" in stream.metadata


def _name(stream: Any) -> str:
    if stream.type == "video":
        return "cover picture"
    return f"{'sound' if stream.type == 'audio' else stream.type} track {stream.index}"
