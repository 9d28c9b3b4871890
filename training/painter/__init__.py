"""The estimator and the painter, which learn together: their training and export."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from facemend.fill.painter import NOISE
from facemend.fill.planes import UNIT
from facemend.locate.pose import BLANK
from training import export, loop
from training.muon import Muon
from training.painter.judge import WEIGHTS, Judge
from training.painter.network import Estimator, Painter, in_units
from training.painter.samples import SCALES, Sampler

STEPS, RATE, DECAY = 43000, 1e-3, 0.08
CRITIC_RATE = 5e-4
CRITIC_FROM, CRITIC_RAMP = 0.015, 0.02  # shares of the run
ESTIMATE_WEIGHT, ERROR_WEIGHT = 1.0, 0.2
LEAST_ERROR = 0.01  # squared, in the networks' units: a sample can gain no more by going lower


class Pair(nn.Module):
    """Both networks, joined as `fill.painter.painted` joins them."""

    def __init__(self) -> None:
        super().__init__()
        self.estimator, self.painter = Estimator(), Painter()

    def forward(self, crop: Tensor, planes: Tensor, hole: Tensor, places: Tensor) -> list[Tensor]:
        """The estimate, and the window with its `hole` painted."""
        estimate, features = self.estimator(crop)
        planes = drafted(planes, estimate.detach(), places)
        (change,) = self.painter(planes, features, places)
        return [estimate, in_units(planes[..., :3]) + change * hole[:, None]]


def drafted(planes: Tensor, estimate: Tensor, places: Tensor) -> Tensor:
    """The painter's planes: what is hidden in `planes` gives way to the estimate, and has noise."""
    step = places[:, :1, 1:2] - places[:, :1, :1], places[:, 1:2, :1] - places[:, :1, :1]
    where = places[:, :1, :1]
    for axis, size in ((0, planes.shape[2]), (1, planes.shape[1])):
        cells = (torch.arange(size, device=planes.device) + 0.5) * places.shape[2 - axis] / size
        where = where + step[axis] * (cells - 0.5).view((-1, 1, 1) if axis else (-1, 1))
    draft = F.grid_sample(estimate[:, :3], where, padding_mode="border", align_corners=False)
    draft, hidden = BLANK + UNIT * draft.permute(0, 2, 3, 1), planes[..., 3:4] == BLANK
    noise = BLANK + UNIT * NOISE * torch.randn_like(draft[..., :1]) * hidden
    planes = torch.cat([torch.where(hidden, draft, planes[..., :3]), planes[..., 3:], noise], 3)
    return planes.clamp(0, 255).round()


def _estimate_losses(estimate: Tensor, truth: Tensor) -> dict[str, Tensor]:
    """Each sample's log of squared error, as decibels count it, and the error's likelihood."""
    error, weight = estimate[:, :3] - in_units(truth[..., :3]), truth[:, None, ..., 3] / 255
    total = weight.sum((1, 2, 3)) + 20
    squares = (error.square().mean(1, keepdim=True) * weight).sum((1, 2, 3)) / total
    surprise = error.detach().abs().mean(1, keepdim=True) / estimate[:, 3:] + estimate[:, 3:].log()
    return {
        "estimate": ESTIMATE_WEIGHT * (squares + LEAST_ERROR).log().mean(),
        "error": ERROR_WEIGHT * ((surprise * weight).sum((1, 2, 3)) / total).mean(),
    }


class Lesson(nn.Module):
    """The pair's losses for a batch. The critics learn from it too."""

    def __init__(self) -> None:
        super().__init__()
        self.judge = Judge().to(loop.DEVICE, memory_format=torch.channels_last)
        critics = [p for p in self.judge.parameters() if p.requires_grad]
        self.optimiser = torch.optim.Adam(
            critics, CRITIC_RATE, (0.0, 0.99), fused=True, capturable=loop.ON_GPU
        )
        self.of_pair, self.of_critics = map(loop.compiled, (self._of_pair, self._of_critics))

    def forward(self, pair: Pair, progress: Tensor, *batch: Tensor) -> dict[str, Tensor]:
        # The critics' step comes late: until now the pair's gradient needed their weights.
        self.optimiser.step()
        self.optimiser.zero_grad(set_to_none=False)
        self.judge.tighten()
        terms, judged, seen = self.of_pair(pair, *batch)
        critics = self.of_critics(*seen)
        sum(critics.values()).backward()
        ramp = ((progress - CRITIC_FROM) / CRITIC_RAMP).clamp(0, 1)
        for name, term in judged.items():
            terms[name] = WEIGHTS[name] * term * (ramp if f"{name} critic" in critics else 1)
        return terms | {name: term.detach() for name, term in critics.items()}

    def _of_pair(self, pair: Pair, crop, small_truth, planes, hole, places) -> tuple:
        estimate, picture = loop.forward(pair, crop, planes, hole, places)
        hole = hole[:, None].float()
        truth = torch.lerp(picture.detach(), in_units(planes[..., :3]), hole)
        # Moved against the judge's grid, so that the painter cannot learn where its cells lie.
        for axis in (2, 3):
            size = hole.shape[axis]
            shift = torch.randint(16, (1,), device=hole.device)
            order = (torch.arange(size, device=hole.device) + shift) % size
            picture, truth, hole = (t.index_select(axis, order) for t in (picture, truth, hole))
        with loop.halved():
            judged, seen = self.judge.of_painter(picture, truth, hole)
        return _estimate_losses(estimate, small_truth), judged, seen

    def _of_critics(self, *seen) -> dict[str, Tensor]:
        with loop.halved():
            return self.judge.of_critics(*seen)


def train(sampler: Sampler, checkpoint: Path, seed: int, steps: int = STEPS) -> nn.Module:
    torch.manual_seed(seed)
    lesson = Lesson()
    learner = loop.Learner(Pair(), lesson, RATE, Muon, DECAY)
    extras = {"judge": lesson.judge, "critics' optimiser": lesson.optimiser}
    return loop.fit(learner, sampler.batch, checkpoint, steps=steps, seed=seed, extras=extras)


def save(pair: Pair, path: Path, sampler: Sampler) -> None:
    """The painter at `path`, and the estimator beside it."""
    rng, crops, windows = np.random.default_rng(0), [], []
    for scale in 32 * SCALES:
        crop, _, planes, _, places = loop.collate([sampler.sample(rng, scale)])
        with torch.no_grad():
            estimate, features = pair.eval().estimator(crop)
        planes = drafted(planes, estimate, places).byte()
        crops.append({"crop": crop})
        windows.append({"planes": planes, "features": features, "places": places})
    free = {"planes": {1: "height", 2: "width"}, "places": {1: "rows", 2: "columns"}}
    for network, file, inputs, axes in (
        (pair.estimator, path.with_stem("estimator"), crops, None),
        (pair.painter, path, windows, free),
    ):
        export.write(network, inputs[0], file, axes)
        export.quantise(file, [{k: v.numpy() for k, v in i.items()} for i in inputs], ("/head",))
