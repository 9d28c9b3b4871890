"""The painter's losses: frozen features against the truth, and a critic of those features.

Nothing compares the brightness of single pixels, which would reward blur.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import parametrize
from torch.nn.utils.fusion import fuse_conv_bn_eval
from torch.nn.utils.parametrizations import spectral_norm

from training.backbones import ResNet

FEATURE_WEIGHTS = "resnet18.tv_in1k"  # their gradients are less noisy than the later recipes'
STRIDES = 2, 4, 8, 16
# The deep levels' gradients are far stronger, and mostly noise.
LEVELS = 4.0, 0.8, 0.6, 0.45
TEXTURE, LIGHT, COLOUR, CRITIC = 1.0, 3.0, 5.0, 0.6
COLOUR_SHARE = 0.2
CRITIC_FROM, CRITIC_RAMP = 0.045, 0.015  # shares of the run
CRITIC_RATE = 1e-3


class Judge:
    def __init__(self) -> None:
        self.features = Features()
        self.critic = Critic().to(memory_format=torch.channels_last)
        self.optimiser = torch.optim.Adam(
            self.critic.parameters(), CRITIC_RATE, (0.0, 0.99), fused=True
        )

    def losses(
        self, picture: Tensor, truth: Tensor, hole: Tensor, progress: float
    ) -> dict[str, Tensor]:
        """The terms for a batch of pictures. The critic learns from it too."""
        # The features' gradient in colour is mostly noise, and the critic can be fooled by coloured
        # spots. So colour is taught by its own error, and hardly by them.
        error, picture = picture - truth, picture.clone()
        picture.register_hook(lambda g: torch.lerp(g.mean(1, keepdim=True), g, COLOUR_SHARE))
        ours = self.features(picture)
        with torch.no_grad():
            true = self.features(truth)
        near = [(2 * F.avg_pool2d(hole, stride)).clamp(max=1) for stride in STRIDES]
        gaps = [a - b for a, b in zip(ours, true)]
        # Stubble cannot be put hair for hair, but its features' local means can be matched.
        means = [F.avg_pool2d(gap, 16 // stride).float() for gap, stride in zip(gaps, STRIDES[:2])]
        textures = sum((mean.square().mean(1, keepdim=True) + 1e-4).sqrt() for mean in means)
        light = F.avg_pool2d(error, 8).abs().mean(1, keepdim=True)
        colour = (error - error.mean(1, keepdim=True)).abs().mean(1, keepdim=True)
        terms = {
            "features": sum(k * _Squares.apply(gap, w) for k, gap, w in zip(LEVELS, gaps, near)),
            "texture": TEXTURE * _mean(textures, near[3]),
            "light": LIGHT * _mean(light, near[2]),
            "colour": COLOUR * _mean(colour, hole),
            "critic": torch.zeros(()),
        }
        if progress >= CRITIC_FROM:
            self.optimiser.step()  # on the last batch: its graph needed the weights until now
            self.optimiser.zero_grad()
            with torch.autocast("cpu", torch.bfloat16), parametrize.cached():
                fake, real = self.critic(picture, hole, ours), self.critic(truth, hole, true)
            fooled = sum(
                _mean(F.softplus(f) + F.softplus(-r), w) for f, r, w in zip(fake, real, near[1:])
            )
            (fooled / len(fake)).backward(inputs=list(self.critic.parameters()), retain_graph=True)
            caught = sum(_mean(F.softplus(-f), w) for f, w in zip(fake, near[1:])) / len(fake)
            terms["critic"] = CRITIC * min((progress - CRITIC_FROM) / CRITIC_RAMP, 1) * caught
        return terms


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / (weight.sum() + 1)


class _Squares(torch.autograd.Function):
    """`_mean` of the squares over all channels, in far fewer passes over them than autograd's."""

    @staticmethod
    def forward(context, gap: Tensor, weight: Tensor) -> Tensor:
        gap = gap.permute(0, 2, 3, 1)
        weight = weight / (gap.shape[3] * (weight.sum() + 1))
        context.pull = gap * weight.bfloat16()[:, 0, ..., None]
        return (context.pull * gap).sum().float()

    @staticmethod
    def backward(context, gradient: Tensor) -> tuple:
        return (context.pull * (2 * gradient.item())).permute(0, 3, 1, 2), None


class Features(nn.Module):
    """A frozen ResNet-18's features at strides 2 to 16, each position scaled to unit variance."""

    def __init__(self) -> None:
        super().__init__()
        net = ResNet(FEATURE_WEIGHTS).eval()
        stem = fuse_conv_bn_eval(net.conv1, net.bn1)
        # The same 7 x 7 filters over 2 x 2 cells, whose gradient is several times quicker.
        self.stem = nn.Conv2d(12, 64, 4)
        self.stem.weight.data = F.pixel_unshuffle(F.pad(stem.weight.data, (1, 0, 1, 0)), 2)
        self.stem.bias = stem.bias
        self.layers = nn.ModuleList([net.layer1, net.layer2, net.layer3])
        for block in (block for layer in self.layers for block in layer):
            block.conv1, block.bn1 = fuse_conv_bn_eval(block.conv1, block.bn1), nn.Identity()
            block.conv2, block.bn2 = fuse_conv_bn_eval(block.conv2, block.bn2), nn.Identity()
            if isinstance(block.downsample, nn.Sequential):
                block.downsample = fuse_conv_bn_eval(*block.downsample)
        self.requires_grad_(False).to(torch.bfloat16, memory_format=torch.channels_last)

    def forward(self, picture: Tensor) -> list[Tensor]:
        cells = F.pad(F.pixel_unshuffle(picture, 2), (2, 1, 2, 1), "replicate")
        levels = [self.stem(cells.to(torch.bfloat16, memory_format=torch.channels_last)).relu_()]
        x = F.avg_pool2d(levels[0], 2)
        for layer in self.layers:
            levels.append(x := layer(x))
        return [_unit(level) for level in levels]


def _unit(x: Tensor) -> Tensor:
    x = x.permute(0, 2, 3, 1)
    return F.layer_norm(x, x.shape[3:], eps=1e-4).permute(0, 3, 1, 2)


def _normed(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    return spectral_norm(nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2))


class Critic(nn.Module):
    """Scores how real each place looks, at strides 4, 8 and 16, from the frozen features."""

    def __init__(self) -> None:
        super().__init__()
        widths = 64, 96, 128
        self.pixels = _normed(4, 64, 4, 4)
        self.down = nn.ModuleList(
            [_normed(64, 64, 2, 2), _normed(64, 96, 3, 2), _normed(96, 128, 3, 2)]
        )
        self.read = nn.ModuleList(_normed(a, b, 1) for a, b in zip((64, 128, 256), widths))
        self.mix = nn.ModuleList(_normed(width, width, 3) for width in widths)
        self.score = nn.ModuleList(_normed(width, 1, 1) for width in widths)

    def forward(self, picture: Tensor, hole: Tensor, features: list[Tensor]) -> list[Tensor]:
        # The frozen features are blind to the finest stripes, so those are shown as they are.
        fine = picture[..., 1:, 1:] - (picture[..., :-1, 1:] + picture[..., 1:, :-1]) / 2
        fine = F.pad(fine, (1, 0, 1, 0))
        fine = torch.cat([torch.tanh(8 * fine) * 2, 2 * hole], 1)
        x, scores = features[0], []
        for level in range(3):
            x = self.down[level](x) + self.read[level](features[level + 1])
            if level == 0:
                x = x + self.pixels(fine.contiguous(memory_format=torch.channels_last))
            x = F.leaky_relu(self.mix[level](F.leaky_relu(x, 0.2)), 0.2) * 1.4
            scores.append(2 * self.score[level](x).float())
        return scores
