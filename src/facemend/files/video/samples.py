"""Between a frame's stored samples and upright RGB."""

from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray

from facemend.files.orientation import to_stored, to_upright

# A display matrix's a, b, c and d, as the EXIF code of the same turn.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2, (-1, 0, 0, -1): 3, (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5, (0, 1, -1, 0): 6, (0, -1, -1, 0): 7, (0, -1, 1, 0): 8,
}  # fmt: skip
# FFmpeg's quick way to RGB darkens by over a level, which would show as the fill's outline.
_EXACT = Interpolation.POINT | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_SMOOTH = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_RGB_MATRIX, _BT709_MATRIX = 0, 1  # ITU-T H.273


def display_matrix(frame: Any) -> list[int] | None:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return None if matrix is None else np.frombuffer(bytes(matrix), np.int32).tolist()


def depth(pixel_format: Any) -> int:
    return max(component.bits for component in pixel_format.components)


def has_alpha(pixel_format: Any) -> bool:
    return any(component.is_alpha for component in pixel_format.components)


def is_rgb(pixel_format: Any) -> bool:
    return bool(pixel_format.is_rgb or pixel_format.has_palette)


def conform(frame: Any, pixel_format: Any, reformatter: VideoReformatter) -> Any:
    """`frame` in `pixel_format`, tagged with the matrix and range that it then has."""
    if frame.format.name.replace("yuvj", "yuv") == pixel_format.name:  # the j only says: full range
        return frame
    matrix, levels = frame.colorspace, frame.color_range
    to_yuv = is_rgb(frame.format) and not is_rgb(pixel_format)
    if is_rgb(pixel_format):
        matrix, levels = _RGB_MATRIX, ColorRange.JPEG
    elif to_yuv:
        matrix, levels = _BT709_MATRIX, ColorRange.MPEG
    new = reformatter.reformat(
        frame,
        format=pixel_format.name,
        dst_colorspace="ITU709" if to_yuv else None,
        dst_color_range=levels,
        interpolation=_SMOOTH,
        threads=1,
    )
    new.colorspace, new.color_range = matrix, levels
    return new


class Converter:
    """Edits frames like `first`, leaving samples outside the edit exactly as they were."""

    def __init__(self, first: Any, pixel_format: Any) -> None:
        self._format = pixel_format
        self._deep = depth(pixel_format) > 8
        self._rgb = (("rgb24", "rgba"), ("rgb48le", "rgba64le"))[self._deep][
            has_alpha(pixel_format)
        ]
        a, b, _, c, d, *_ = np.sign(display_matrix(first) or [0] * 9).tolist()
        self._orientation = _ORIENTATIONS.get((a, b, c, d), 1)
        self._size = first.width, first.height
        self._to_format, self._to_rgb, self._from_rgb = (VideoReformatter() for _ in range(3))
        self.n_edited = 0

    def conform(self, frame: Any) -> Any:
        if (frame.width, frame.height) != self._size:
            raise ValueError("its frames change size; cut it where they do")
        return conform(frame, self._format, self._to_format)

    def to_rgb(self, frame: Any) -> NDArray:
        stored = self._to_rgb.reformat(frame, format=self._rgb, interpolation=_EXACT, threads=1)
        # Frames that are RGB already share their memory with the decoder.
        pixels = stored.to_ndarray(copy=True if stored is frame else None)
        return to_upright(pixels, self._orientation)

    def put(self, frame: Any, pixels: NDArray, changed: NDArray) -> Any:
        """Write `pixels` into `frame` where `changed`. Its flags and side data stay with it."""
        if not changed.any():
            return frame
        self.n_edited += 1
        stored = np.ascontiguousarray(to_stored(pixels, self._orientation))
        rgb = av.VideoFrame.from_numpy_buffer(stored, self._rgb)
        rgb.colorspace = frame.colorspace
        edited = self._from_rgb.reformat(
            rgb, format=frame.format.name, dst_color_range=frame.color_range, threads=1
        )
        frame.make_writable()
        mask = to_stored(changed.view(np.uint8) * np.uint8(255), self._orientation)
        # A trip through RGB clips and blurs colour, so only the edit makes it.
        for new, old in zip(edited.planes, frame.planes):
            share = cv2.resize(mask, (old.width, old.height), interpolation=cv2.INTER_AREA)
            cv2.copyTo(self._samples(new), share, self._samples(old))
        return frame

    def _samples(self, plane: Any) -> NDArray:
        """A plane as height x width x the bytes of one pixel."""
        packed = self._format.padded_bits_per_pixel // 8
        n_bytes = 1 + self._deep if self._format.is_planar else packed
        rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)
        return rows[:, : plane.width * n_bytes].reshape(plane.height, plane.width, n_bytes)
