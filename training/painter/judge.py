"""The painter's losses: frozen features against the truth, and two critics.

One critic reads the frozen features, and soon knows an eye from a smudge. The other reads the
pixels, and catches the patterns that would fool the first. It soon wins, by noise too faint to see,
so it counts for little.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from training.backbones import VGG

# The early levels compare hair with hair, which rewards blur.
LEVELS = 0.3, 0.5, 1.0, 1.0, 1.0  # at strides 1 to 16
WEIGHTS = {
    "features": 1.0,
    "pixels": 0.5,
    "light": 2.5,
    "colour": 4.0,
    "seeming": 1.0,
    "fine": 0.04,
}


class Judge(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = VGG()
        self.seeming = nn.ModuleList(
            _Critic(*layers)
            for layers in (
                [(128, 64, 2, 2), (64, 96, 3, 2), (96, 96, 3, 1)],
                [(256, 96, 1, 1), (96, 128, 3, 2), (128, 128, 3, 1)],
                [(512, 128, 1, 1), (128, 160, 3, 2), (160, 160, 3, 1)],
                [(512, 160, 1, 1), (160, 160, 3, 1)],
            )
        )
        self.fine = nn.ModuleList(
            _Critic(*layers)
            for layers in (
                [(8, 48, 4, 2), (48, 96, 3, 2), (96, 96, 3, 1)],
                [(96, 128, 3, 2), (128, 128, 3, 1)],
                [(128, 192, 3, 2), (192, 192, 3, 1)],
            )
        )

    def of_painter(self, picture: Tensor, truth: Tensor, hole: Tensor) -> tuple[dict, tuple]:
        """The painter's terms, before `WEIGHTS`, and what `of_critics` needs."""
        ours, error = self.features(picture), picture - truth
        with torch.no_grad():
            true = self.features(truth)
        gaps = [(a.float() - b.float()).square().mean(1, keepdim=True) for a, b in zip(ours, true)]
        colour = error - error.mean(1, keepdim=True)
        terms = {
            "features": sum(k * _near(hole, gap) for k, gap in zip(LEVELS, gaps)),
            "pixels": _near(hole, error.abs()),
            "light": _near(hole, F.avg_pool2d(error, 8).abs()),
            "colour": _near(hole, colour.abs()),
        }
        for name, scores in self._scores(picture, hole, ours[1:], learning=False).items():
            terms[name] = _wrongness(hole, scores, real=True)
        return terms, (picture.detach(), [f.detach() for f in ours[1:]], truth, true[1:], hole)

    def of_critics(self, picture: Tensor, ours: list, truth: Tensor, true: list, hole: Tensor):
        fake = self._scores(picture, hole, ours, learning=True)
        real = self._scores(truth, hole, true, learning=True)
        return {
            f"{name} critic": _wrongness(hole, fake[name], False)
            + _wrongness(hole, real[name], True)
            for name in fake
        }

    def _scores(self, picture: Tensor, hole: Tensor, features: list, learning: bool) -> dict:
        rough = 2 * torch.tanh(4 * (picture - F.avg_pool2d(picture, 3, 1, 1)))
        x = torch.cat([picture, rough, hole, 1 - hole], 1)
        x, fine = x.contiguous(memory_format=torch.channels_last), []
        for critic in self.fine:
            x, score = critic(x, learning)
            fine.append(score)
        seeming = [critic(f, learning)[1] for critic, f in zip(self.seeming, features)]
        return {"seeming": seeming, "fine": fine}

    @torch.no_grad()
    def tighten(self) -> None:
        """One step of power iteration for each layer's spectral norm."""
        for layer in self.modules():
            if isinstance(layer, _Normed):
                layer.tighten()


def _near(hole: Tensor, values: Tensor) -> Tensor:
    """The mean of `values`, which may be coarser than the `hole`, in it and along its rim."""
    weight = (2 * F.avg_pool2d(hole, hole.shape[2] // values.shape[2])).clamp(max=1)
    return (values.mean(1, keepdim=True) * weight).sum() / (weight.sum() + 1)


def _wrongness(hole: Tensor, scores: list[Tensor], real: bool) -> Tensor:
    return sum(_near(hole, F.softplus(-s if real else s)) for s in scores) / len(scores)


class _Normed(nn.Conv2d):
    """A convolution over its spectral norm. Unlike PyTorch's, a call leaves its state alone."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int) -> None:
        super().__init__(inputs, outputs, kernel, stride, (kernel - 1) // 2)
        self.register_buffer("left", F.normalize(torch.randn(outputs), dim=0))
        self.register_buffer("strongest", torch.zeros_like(self.weight))
        for _ in range(10):
            self.tighten()

    @torch.no_grad()
    def tighten(self) -> None:
        matrix = self.weight.flatten(1)
        right = F.normalize(self.left @ matrix, dim=0)
        self.left.copy_(F.normalize(matrix @ right, dim=0))
        self.strongest.copy_(torch.outer(self.left, right).view(self.weight.shape))

    def forward(self, x: Tensor, learning: bool) -> Tensor:
        weight, bias = (p if learning else p.detach() for p in (self.weight, self.bias))
        weight = weight / (weight * self.strongest).sum()
        return F.conv2d(x, weight, bias, self.stride, self.padding)


class _Critic(nn.Module):
    """Its last features, and how real each of their places looks."""

    def __init__(self, *layers: tuple) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_Normed(*layer) for layer in layers)
        self.score = _Normed(layers[-1][1], 1, 1, 1)

    def forward(self, x: Tensor, learning: bool) -> tuple[Tensor, Tensor]:
        for layer in self.layers:
            x = 1.4 * F.leaky_relu(layer(x, learning), 0.2)
        return x, 2 * self.score(x, learning).float()
