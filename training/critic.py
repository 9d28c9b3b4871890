"""A critic that tells fills from faces. Against it, the refiner learns crisp features."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from training import loop

WIDTHS = 32, 64, 64, 96


class Critic(nn.Module):
    """Luma and the hole in; each layer's features, then a verdict for each patch, out."""

    def __init__(self, side: int) -> None:
        super().__init__()
        shapes = zip((2, *WIDTHS), WIDTHS, (6, 3, 3, 3), (4, 2, 1, 2))
        self.layers = nn.ModuleList(
            spectral_norm(nn.Conv2d(a, b, kernel, stride, 1)) for a, b, kernel, stride in shapes
        )
        self.place = nn.Parameter(0.1 * torch.randn(1, WIDTHS[1], side // 8, side // 8))
        self.verdict = nn.Conv2d(WIDTHS[-1], 1, 3, padding=1)

    def forward(self, luma: Tensor, hidden: Tensor) -> list[Tensor]:
        # It sees contrast alone: shading is for the pixel loss to settle.
        smooth = F.interpolate(F.avg_pool2d(luma, 8), scale_factor=8.0, mode="bilinear")
        x = torch.cat([(luma - smooth) / 8, hidden], 1).contiguous(
            memory_format=torch.channels_last
        )
        features = []
        for level, layer in enumerate(self.layers):
            x = layer(x)
            x = F.leaky_relu(x + self.place.to(x.dtype) if level == 1 else x, 0.2)
            features.append(x)
        return [*features[1:], self.verdict(x)]

    def losses(self, fill: Tensor, truth: Tensor, hidden: Tensor, weight: Tensor) -> dict:
        """The critic's own hinge loss, and the refiner's for being told apart."""

        def mean(values: Tensor) -> Tensor:
            return (values * F.adaptive_avg_pool2d(weight, values.shape[2:])).mean()

        both = loop.forward(self, torch.cat([truth, fill.detach()]), hidden.repeat(2, 1, 1, 1))
        real, fake = both[-1].chunk(2)
        self.requires_grad_(False)
        *features, verdict = loop.forward(self, fill, hidden)
        self.requires_grad_(True)
        likeness = sum(
            mean((ours - true[: len(fill)].detach()).abs().mean(1, keepdim=True))
            / true.detach().abs().mean()
            for ours, true in zip(features, both)
        )
        return {
            "critic": mean((1 - real).relu() + (1 + fake).relu()),
            "caught": 0.12 * mean(F.softplus(-verdict)),
            "likeness": 0.08 * likeness,
        }
