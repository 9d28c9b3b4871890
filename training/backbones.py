"""The first stages of three ImageNet networks, as plain modules with timm's pretrained weights."""

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def doubled(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0)


class Block(nn.Module):
    """A residual block with no normalisation, for the networks that start from nothing."""

    def __init__(self, width: int, dropout: float = 0) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.dropout = nn.Dropout(dropout) if dropout else nn.Identity()
        nn.init.kaiming_normal_(self.first.weight, nonlinearity="relu")
        self.second.weight.data *= 0.25

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(self.dropout(self.first(x).relu_()))


def standardised(pixels: Tensor) -> Tensor:
    """N x H x W x 3 uint8 as the backbones expect it, with the blank grey near zero."""
    return (pixels.permute(0, 3, 1, 2).float() - 116) * (1 / 58)


def _pretrain(module: nn.Module, name: str) -> None:
    weights = load_file(hf_hub_download(f"timm/{name}", "model.safetensors"))
    module.load_state_dict({key: weights[key] for key in module.state_dict()})


class VGG(nn.Module):
    """VGG-16's frozen features at strides 1 to 16, each position scaled to unit RMS."""

    def __init__(self) -> None:
        super().__init__()
        layers, inputs = [], 3
        for width, depth in zip((64, 128, 256, 512, 512), (2, 2, 3, 3, 3)):
            for _ in range(depth):
                layers += [nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU()]
                inputs = width
            layers.append(nn.MaxPool2d(2))
        self.features = nn.Sequential(*layers[:-1])
        _pretrain(self, "vgg16.tv_in1k")
        self.requires_grad_(False).bfloat16()

    def forward(self, picture: Tensor) -> list[Tensor]:
        x, levels = (1.1 * picture + 0.2).contiguous(memory_format=torch.channels_last), []
        for layer in self.features:
            if isinstance(layer, nn.MaxPool2d):
                levels.append(x)
                # Near the maximum, but with a smooth gradient (Ding and others, 2020).
                x = (1.3 * F.avg_pool2d(x.float().square(), 2) + 1e-3).sqrt().to(x.dtype)
            else:
                x = layer(x)
        return [
            (f * (f.float().square().mean(1, keepdim=True) + 0.03).rsqrt()).to(f.dtype)
            for f in (*levels, x)
        ]


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = conv(inputs, outputs, 3, outputs // inputs)
        self.conv2, self.bn2, _ = conv(outputs, outputs)
        self.downsample = conv(inputs, outputs, 1, 2)[:2] if inputs != outputs else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())) + self.downsample(x)).relu_()


class ResNet(nn.Module):
    """ResNet-18 to layer 3: 64, 64, 128 and 256 features at strides 2, 4, 8 and 16."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = conv(3, 64, 7, 2)
        self.layer1 = nn.Sequential(_Residual(64, 64), _Residual(64, 64))
        self.layer2 = nn.Sequential(_Residual(64, 128), _Residual(128, 128))
        self.layer3 = nn.Sequential(_Residual(128, 256), _Residual(256, 256))
        _pretrain(self, "resnet18.a1_in1k")

    def forward(self, x: Tensor) -> list[Tensor]:
        # The stem stays as ImageNet left it: its gradient is a fifth of a step's time.
        with torch.no_grad():
            stem = F.max_pool2d(self.bn1(self.conv1(x)).relu_(), 3, 2, 1)
        fine = self.layer1(stem)
        middle = self.layer2(fine)
        return [fine, middle, self.layer3(middle)]


class _Inverted(nn.Module):
    """MobileNetV3's block without its global gate, which would tie a find to the picture's size."""

    def __init__(self, inputs: int, wide: int, outputs: int, kernel: int, stride: int) -> None:
        super().__init__()
        self.conv_pw, self.bn1, _ = conv(inputs, wide, 1)
        self.conv_dw = nn.Conv2d(wide, wide, kernel, stride, kernel // 2, groups=wide, bias=False)
        self.bn2 = nn.BatchNorm2d(wide)
        self.conv_pwl, self.bn3, _ = conv(wide, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn1(self.conv_pw(x)).relu_()
        with torch.autocast("cpu", enabled=False):  # its bfloat16 gradient is ten times slower
            y = self.conv_dw(y.float())
        y = self.bn3(self.conv_pwl(self.bn2(y).relu_()))
        return x + y if self.conv_pw.in_channels == self.conv_pwl.out_channels else y


class _Separable(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_dw = nn.Conv2d(16, 16, 3, 1, 1, groups=16, bias=False)
        self.bn1 = nn.BatchNorm2d(16)
        self.conv_pw, self.bn2, _ = conv(16, 16, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.bn2(self.conv_pw(self.bn1(self.conv_dw(x)).relu_()))


class MobileNet(nn.Module):
    """MobileNetV3-large to its fourth stage: 40 and 80 features at strides 8 and 16."""

    def __init__(self) -> None:
        super().__init__()
        self.conv_stem, self.bn1, _ = conv(3, 16, 3, 2)
        stages = [
            [(16, 64, 24, 3, 2), (24, 72, 24, 3, 1)],
            [(24, 72, 40, 5, 2), (40, 120, 40, 5, 1), (40, 120, 40, 5, 1)],
            [(40, 240, 80, 3, 2), (80, 200, 80, 3, 1), (80, 184, 80, 3, 1), (80, 184, 80, 3, 1)],
        ]
        self.blocks = nn.Sequential(
            nn.Sequential(_Separable()),
            *(nn.Sequential(*(_Inverted(*block) for block in stage)) for stage in stages),
        )
        _pretrain(self, "mobilenetv3_large_100.ra_in1k")

    def forward(self, x: Tensor) -> list[Tensor]:
        with torch.no_grad():  # as in ResNet, the costly first layers are left as they are
            fine = self.blocks[:2](F.hardswish(self.bn1(self.conv_stem(x))))
        middle = self.blocks[2](fine)
        return [middle, self.blocks[3](middle)]
