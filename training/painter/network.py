"""The painter's layers: a U-Net of plain convolutions, which run well in 8 bits."""

from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn

from training.backbones import Block, doubled

WIDTHS = 32, 64, 128, 192  # at strides 2, 4, 8 and 16
N_PLANES = 8  # those of `fill.painter.planes_of`


class Painter(nn.Module):
    """Planes in; what to add to their RGB out. Colour is at half size, as in a JPEG."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(N_PLANES, WIDTHS[0], 4, 2, 1)
        self.down = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairwise(WIDTHS))
        self.encode = nn.ModuleList(
            nn.Sequential(*(Block(width) for _ in range(n)))
            for width, n in zip(WIDTHS[1:], (1, 1, 2))
        )
        self.mirror = nn.Conv2d(WIDTHS[2], WIDTHS[2], 1)
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(WIDTHS))
        self.decode = nn.ModuleList(
            nn.Sequential(*(Block(width) for _ in range(n))) for width, n in zip(WIDTHS, (1, 2, 1))
        )
        self.head = nn.Conv2d(WIDTHS[0], 8, 3, padding=1)
        for layer in (self.stem, *self.down):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, planes: Tensor) -> list[Tensor]:
        x, skips = self.stem(planes.permute(0, 3, 1, 2)), []
        for level in range(3):
            skips.append(x)
            x = self.down[level](x.relu())
            if level == 1:  # each side sees the other, so that the eyes agree
                x = x + self.mirror(x.relu()).flip(3)
            x = self.encode[level](x)
        for level in (2, 1, 0):
            x = self.decode[level](skips[level] + doubled(self.up[level](x)))
        luma, colour, _ = self.head(x).float().split([4, 3, 1], 1)
        colour = F.interpolate(colour.contiguous(), scale_factor=2.0, mode="bilinear")
        return [colour + 0.5 * F.pixel_shuffle(luma.contiguous(), 2)]
