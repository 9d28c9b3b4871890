"""One seeded, resumable training loop, on a GPU if there is one."""

import copy
import os
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

ON_GPU = torch.cuda.is_available()
DEVICE = "cuda" if ON_GPU else "cpu"
CHECKPOINT_EVERY = 200
WARM_UP = 100  # steps
MEMORY = 0.02  # of the run: about how long the weights are averaged over
N_REHEARSALS = 3  # steps with each shape of batch before the GPU's work is recorded

# From a generator, a batch's samples: each a tuple of arrays.
Draw = Callable[[Generator], list[tuple]]


class Learner:
    """Minimises the sum of `losses(network, progress, *batch)`, and averages the weights.

    A GPU is far quicker than Python can instruct it, so there a step is recorded and replayed.
    The losses must then not read a tensor's values, nor make a shape that depends on them.
    """

    def __init__(
        self,
        network: nn.Module,
        losses: Callable[..., dict[str, Tensor]],
        rate: float,
        kind: Callable[..., torch.optim.Optimizer] = torch.optim.AdamW,
        decay: float = 0.03,
    ) -> None:
        self.network = network.to(DEVICE, memory_format=torch.channels_last).train()
        self.average, self.losses, self.peak = copy.deepcopy(network).eval(), losses, rate
        self.rate, self.progress = torch.zeros((), device=DEVICE), torch.zeros((), device=DEVICE)
        self.optimiser = kind(
            network.parameters(), self.rate, weight_decay=decay, fused=True, capturable=ON_GPU
        )
        self.rehearsals, self.recordings = Counter(), {}

    def step(self, batch: list[Tensor], step: int, steps: float) -> dict[str, Tensor]:
        self.optimiser.param_groups[0]["lr"] = self.rate  # loading a checkpoint replaces it
        self.rate.fill_(self.peak * min((step + 1) / WARM_UP, 1, 0.01 + 1.6 * (1 - step / steps)))
        self.progress.fill_(step / steps)
        terms = self._replay(batch) if ON_GPU else self._learn(batch)
        if step % 8 == 0:
            for mean, now in zip(*(n.state_dict().values() for n in (self.average, self.network))):
                if mean.is_floating_point():
                    mean.lerp_(now, min(max(8 / (MEMORY * steps), 40 / (step + 40)), 1))
        return terms

    def _learn(self, batch: list[Tensor]) -> dict[str, Tensor]:
        terms = self.losses(self.network, self.progress, *batch)
        self.optimiser.zero_grad()
        sum(terms.values()).backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 5.0, foreach=True)
        self.optimiser.step()
        return {name: term.detach() for name, term in terms.items()}

    def _replay(self, batch: list[Tensor]) -> dict[str, Tensor]:
        shapes = tuple(tensor.shape for tensor in batch)
        if shapes not in self.recordings:
            inputs = [tensor.to(DEVICE, copy=True) for tensor in batch]
            self.rehearsals[shapes] += 1
            if self.rehearsals[shapes] <= N_REHEARSALS:
                torch.cuda.synchronize()
                with torch.cuda.stream(torch.cuda.Stream()):  # as PyTorch asks of a rehearsal
                    terms = self._learn(inputs)
                torch.cuda.synchronize()
                return terms
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                self.recordings[shapes] = graph, inputs, self._learn(inputs)
        graph, inputs, terms = self.recordings[shapes]
        for held, tensor in zip(inputs, batch):
            held.copy_(tensor, non_blocking=True)
        graph.replay()
        return terms


class _Batches(Dataset):
    def __init__(self, draw: Draw, seed: int) -> None:
        self.draw, self.seed = draw, seed

    def __getitem__(self, step: int) -> list[Tensor]:
        return collate(self.draw(np.random.default_rng([self.seed, step])))


def batches(draw: Draw, seed: int, steps: range, n_workers: int) -> DataLoader:
    """Each depends on the seed and its step alone, so a resumed run sees the same data."""
    cv2.setNumThreads(1)
    return DataLoader(
        _Batches(draw, seed), None, sampler=steps, num_workers=n_workers, pin_memory=ON_GPU
    )


def fit(
    learner: Learner,
    draw: Draw,
    checkpoint: Path,
    steps: int,
    seed: int,
    extras: dict | None = None,
) -> nn.Module:
    """Return the weights' running average. `extras` also belong in the checkpoint."""
    parts = {name: getattr(learner, name) for name in ("network", "average", "optimiser")}
    parts, start = parts | (extras or {}), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, DEVICE)
        start = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    torch.backends.cudnn.benchmark = True
    n_workers, history, began = os.cpu_count() - 1 if ON_GPU else 0, [], time.monotonic()
    for step, batch in enumerate(batches(draw, seed, range(start, steps), n_workers), start):
        terms = learner.step(batch, step, steps)
        history.append(torch.stack(list(terms.values())))
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == steps:
            state = {name: part.state_dict() for name, part in parts.items()}
            torch.save({"step": step + 1, **state}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            report = " ".join(f"{n} {v:.4f}" for n, v in zip(terms, torch.stack(history).mean(0)))
            pace = (time.monotonic() - began) / len(history)
            print(
                f"{checkpoint.stem} {step + 1}/{steps} {report} ({pace:.2f} s a step)", flush=True
            )
            history, began = [], time.monotonic()
    return learner.average.cpu()


def halved() -> torch.autocast:
    """In bfloat16, which is several times faster on the processors that have it."""
    return torch.autocast(DEVICE, torch.bfloat16, cache_enabled=False)


def forward(network: nn.Module, *inputs: Tensor) -> list[Tensor]:
    with halved():
        return [output.float() for output in network(*inputs)]


def compiled(function: Callable) -> Callable:
    """On a GPU, with its small steps fused. On a CPU that would need a C++ compiler."""
    return torch.compile(function, dynamic=False, disable=not ON_GPU)


def collate(samples: list[tuple]) -> list[Tensor]:
    return [torch.from_numpy(np.array(column)) for column in zip(*samples)]
