"""The labels of the patch MRF: what each position of a grey frame may look like."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import gcd

import numpy as np
from numpy.typing import NDArray

from facemend.mrf import kmeans

# More images than this for each label hardly change its mean.
_IMAGES_PER_LABEL = 96


@dataclass(frozen=True, eq=False)
class Codebook:
    """Labels in 8 bits, on a grid of overlapping tiles, in the units of the images they came from.

    `codes` is rows x columns x tile height x tile width x labels. Tile (i, j) starts at pixel
    (i * stride - 1, j * stride - 1) of the frame, and a code in it stands for
    `offset[i, j] + scale[i, j] * code`. Whole images are one tile.
    """

    codes: NDArray[np.uint8]
    offset: NDArray[np.float32]
    scale: NDArray[np.float32]
    shape: tuple[int, int]
    stride: int
    max_patch_size: int | None

    def __post_init__(self) -> None:
        # The kernels index these arrays unchecked.
        layout = _layout(self.shape, self.stride, self.max_patch_size)
        if self.codes.dtype != np.uint8 or self.codes.shape[:-1] != layout or not self.codes.size:
            raise ValueError(
                f"codes must be uint8 of shape {layout} x labels, "
                f"not {self.codes.dtype} of shape {self.codes.shape}"
            )
        for name, array in (("offset", self.offset), ("scale", self.scale)):
            if array.dtype != np.float32 or array.shape != layout[:2]:
                raise ValueError(
                    f"{name} must be float32 of shape {layout[:2]}, "
                    f"not {array.dtype} of shape {array.shape}"
                )
        if not (np.isfinite([self.offset, self.scale]).all() and self.scale.min() > 0):
            raise ValueError("offset and scale must be finite, and scale above 0")

    @property
    def n_labels(self) -> int:
        return self.codes.shape[-1]

    @classmethod
    def of_images(cls, images: NDArray) -> "Codebook":
        """Keep `images` (N x H x W) as the labels, as Yun and Choi do. Serves any patch size."""
        shape = _frame_of(images, 1)
        codes = np.zeros((*_layout(shape, max(shape), None), len(images)), np.uint8)
        offset, scale = np.zeros((2, 1, 1), np.float32)
        offset[0, 0], scale[0, 0] = _quantise(images, codes[0, 0, 1:-1, 1:-1])
        return cls(codes, offset, scale, shape, max(shape), None)

    @classmethod
    def learn(
        cls,
        images: NDArray,
        *,
        n_labels: int,
        stride: int,
        max_patch_size: int,
        seed: int = 0,
        restore_contrast: bool = False,
    ) -> "Codebook":
        """Cluster `images` (N x H x W) into labels for a tile every `stride` pixels.

        Every label averages several images, so few images give fewer labels than asked. The result
        serves patch sizes up to `max_patch_size`; if that equals `stride`, tiles are as small as
        can be and serve only its divisors. `restore_contrast` gives each label its members' mean
        norm, which suits zero-mean detail.
        """
        shape = _frame_of(images, kmeans.MIN_MEMBERS)
        if n_labels < 1:
            raise ValueError(f"n_labels must be at least 1, not {n_labels}")
        n_rows, n_columns, height, width = layout = _layout(shape, stride, max_patch_size)
        n_labels = min(n_labels, len(images) // kmeans.MIN_MEMBERS)
        codes = np.zeros((*layout, n_labels), np.uint8)
        offset, scale = np.empty((2, n_rows, n_columns), np.float32)
        rng = np.random.default_rng(seed)
        for i in range(n_rows):
            chosen = rng.permutation(len(images))[: _IMAGES_PER_LABEL * n_labels]
            top = i * stride - 1
            band = _finite(images[chosen, max(top, 0) : top + height].astype(np.float32))
            for j in range(n_columns):
                left = j * stride - 1
                tiles = band[:, :, max(left, 0) : left + width]
                samples = tiles.reshape(len(tiles), -1)
                labels = kmeans.centres(samples, n_labels, restore_norm=restore_contrast)
                in_frame = codes[i, j, i == 0 :, j == 0 :][: tiles.shape[1], : tiles.shape[2]]
                offset[i, j], scale[i, j] = _quantise(
                    labels.reshape(-1, *tiles.shape[1:]), in_frame
                )
        return cls(codes, offset, scale, shape, stride, max_patch_size)

    def check_patch_size(self, patch_size: int) -> None:
        """Raise ValueError unless every diamond of a grid of `patch_size` lies inside a tile."""
        if self.max_patch_size is None:
            served, allowed = patch_size >= 1, "at least 1"
        else:
            sizes = _patch_sizes(self.stride, self.max_patch_size)
            served, allowed = patch_size in sizes, f"from 1 to {self.max_patch_size}"
            if len(sizes) < self.max_patch_size:
                allowed = f"one of {', '.join(map(str, sizes))}"
        if not (served and isinstance(patch_size, int | np.integer)):
            raise ValueError(f"patch_size must be {allowed} for this codebook, not {patch_size}")

    def to_arrays(self) -> dict[str, NDArray]:
        """Plain arrays, from which `from_arrays` rebuilds this codebook exactly."""
        grid = np.array([*self.shape, self.stride, self.max_patch_size or 0], np.int64)
        return {"codes": self.codes, "offset": self.offset, "scale": self.scale, "grid": grid}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> "Codebook":
        """The codebook that gave `arrays`. Raises ValueError if they do not fit together."""
        names = ("codes", "offset", "scale", "grid")
        if missing := [name for name in names if name not in arrays]:
            raise ValueError(f"the codebook lacks {', '.join(missing)}")
        codes, offset, scale, grid = (np.require(arrays[name], None, ["C", "W"]) for name in names)
        if grid.shape != (4,) or grid.dtype.kind not in "iu":
            raise ValueError(f"grid must be 4 integers, not {grid.dtype} of shape {grid.shape}")
        height, width, stride, max_patch_size = grid.tolist()
        return cls(codes, offset, scale, (height, width), stride, max_patch_size or None)


def _patch_sizes(stride: int, max_patch_size: int) -> list[int]:
    sizes = range(1, max_patch_size + 1)
    return [size for size in sizes if max_patch_size != stride or stride % size == 0]


def _layout(
    shape: tuple[int, int], stride: int, max_patch_size: int | None
) -> tuple[int, int, int, int]:
    """The rows and columns of tiles, and a tile's height and width."""
    height, width = shape
    if min(height, width, stride) < 1:
        raise ValueError(f"the frame and stride must be at least 1, not {shape} and {stride}")
    if max_patch_size is None:
        core = stride + max(shape)
    elif 1 <= max_patch_size <= max(shape):
        # Patches of one size start at most stride - gcd(size, stride) pixels into their tile.
        core = max(
            stride - gcd(size, stride) + size for size in _patch_sizes(stride, max_patch_size)
        )
    else:
        raise ValueError(f"max_patch_size must be from 1 to {max(shape)}, not {max_patch_size}")
    return -(-height // stride), -(-width // stride), min(core, height) + 2, min(core, width) + 2


def _frame_of(images: NDArray, fewest: int) -> tuple[int, int]:
    if images.ndim != 3 or len(images) < fewest:
        raise ValueError(f"images must be N x H x W with N at least {fewest}, not {images.shape}")
    return images.shape[1], images.shape[2]


def _finite(values: NDArray) -> NDArray:
    if not np.isfinite(values).all():
        raise ValueError("images hold NaN or infinity")
    return values


def _quantise(labels: NDArray, codes: NDArray) -> tuple[float, float]:
    """Write `labels` (N x H x W) to `codes` (H x W x N), and return the offset and scale."""
    low, high = _finite(np.array([labels.min(), labels.max()], float)).tolist()
    scale = 1.0 if labels.dtype == np.uint8 else float(np.float32((high - low) / 255)) or 1.0
    for y, row in enumerate(codes):  # a row at a time, so that no float copy of all is made
        row[:] = np.rint((labels[:, y].T.astype(np.float32) - low) / scale).clip(0, 255)
    return low, scale
