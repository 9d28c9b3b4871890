"""The fill's two networks: U-Nets of plain convolutions, which run well in 8 bits."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from facemend.fill.planes import UNIT
from facemend.locate.pose import BLANK, CROP_SIDE
from training.backbones import Block, doubled

N_PLANES = 11  # those of `fill.planes.stacked`. The painter has noise too.
ESTIMATOR_WIDTHS = 48, 96, 160, 224  # at strides 4, 8, 16 and 32
PAINTER_WIDTHS = 32, 64, 128, 192  # at strides 2, 4, 8 and 16
DROPOUT = 0.15  # the estimator sees each whole face a thousand times, and would learn it by heart


def in_units(planes: Tensor) -> Tensor:
    """N x H x W x C uint8 as the networks' N x C x H x W."""
    return (planes.permute(0, 3, 1, 2).float() - BLANK) * (1 / UNIT)


def _stages(widths: tuple, depths: tuple, dropout: float = 0) -> nn.ModuleList:
    return nn.ModuleList(
        nn.Sequential(*(Block(width, dropout) for _ in range(depth)))
        for width, depth in zip(widths, depths)
    )


def _begin(entries: list[nn.Conv2d], head: nn.Conv2d) -> None:
    for layer in entries:
        nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    nn.init.zeros_(head.weight)
    nn.init.zeros_(head.bias)


def _unpacked(luma: Tensor, coarse: Tensor, stride: int) -> tuple[Tensor, Tensor]:
    """Brightness at full size, and planes that were made at half of it, as a JPEG's colour is."""
    coarse = F.interpolate(coarse.contiguous(), scale_factor=2.0, mode="bilinear")
    return 0.5 * F.pixel_shuffle(luma.contiguous(), stride), coarse


class Estimator(nn.Module):
    """A crop's planes in; its RGB with the expected error, and features for the painter, out.

    The face is always in the same place, so each position has weights of its own.
    """

    def __init__(self) -> None:
        super().__init__()
        widths = ESTIMATOR_WIDTHS
        self.stem = nn.Conv2d(N_PLANES, widths[0], 4, 4)
        self.places = nn.ParameterList(
            0.02 * torch.randn(1, width, CROP_SIDE >> level, CROP_SIDE >> level)
            for level, width in enumerate(widths[1:], 3)
        )
        self.mirror = nn.Conv2d(widths[1], widths[1], 1)
        self.down = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairwise(widths))
        self.first, self.last = Block(widths[0]), Block(widths[0])
        self.encode = _stages(widths[1:], (1, 1, 1), DROPOUT)
        self.whole = nn.Sequential(
            nn.Linear(widths[3], 128), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(128, widths[3])
        )
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.decode = _stages(widths[1:], (1, 1), DROPOUT)
        self.head = nn.Conv2d(widths[0], 32, 3, padding=1)
        _begin([self.stem, *self.down], self.head)

    def forward(self, crop: Tensor) -> list[Tensor]:
        x, skips = self.first(self.stem(in_units(crop))), []
        for level in range(3):
            skips.append(x)
            x = self.down[level](x.relu())
            x = x + (4 * self.places[level]).to(x.dtype)
            if level == 0:  # each side sees the other: a visible eye predicts a hidden one
                x = x + self.mirror(x.relu()).flip(3)
            x = self.encode[level](x)
        x = x + self.whole(x.mean((2, 3)))[..., None, None]
        for level in (2, 1):
            x = self.decode[level - 1](skips[level] + doubled(self.up[level](x)))
        luma, coarse = self.head(self.last(skips[0] + doubled(self.up[0](x)))).float().split(16, 1)
        coarse = F.pixel_shuffle(coarse.contiguous(), 2)
        coarse = torch.cat([coarse[:, :3], F.softplus(coarse[:, 3:] - 1) + 0.01], 1)
        luma, coarse = _unpacked(luma, coarse, 4)
        return [torch.cat([coarse[:, :3] + luma, coarse[:, 3:]], 1), x.float()]


class Painter(nn.Module):
    """A window's planes, and the estimator's features with their `places` in it; RGB to add out."""

    def __init__(self) -> None:
        super().__init__()
        widths = PAINTER_WIDTHS
        self.stem = nn.Conv2d(N_PLANES + 1, widths[0], 4, 2, 1)
        self.down = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairwise(widths))
        self.encode = _stages(widths[1:], (1, 1, 2))
        self.mirror = nn.Conv2d(widths[2], widths[2], 1)
        self.told = nn.Conv2d(ESTIMATOR_WIDTHS[1], widths[3], 1)
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.decode = _stages(widths, (1, 2, 1))
        self.head = nn.Conv2d(widths[0], 8, 3, padding=1)
        _begin([self.stem, *self.down], self.head)

    def forward(self, planes: Tensor, features: Tensor, places: Tensor) -> list[Tensor]:
        x, skips = self.stem(in_units(planes)), []
        for level in range(3):
            skips.append(x)
            x = self.down[level](x.relu())
            if level == 1:  # each side sees the other, so that the eyes agree
                x = x + self.mirror(x.relu()).flip(3)
            if level == 2:
                x = x + self.told(F.grid_sample(features, places, align_corners=False))
            x = self.encode[level](x)
        for level in (2, 1, 0):
            x = self.decode[level](skips[level] + doubled(self.up[level](x)))
        luma, colour, _ = self.head(x).float().split([4, 3, 1], 1)
        luma, colour = _unpacked(luma, colour, 2)
        return [colour + luma]
