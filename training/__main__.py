"""Rebuild all that is bundled: `python -m training DATA`."""

import argparse
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch

from facemend import networks
from facemend.model.model import Model
from training import donors, faces, finder, landmarker, painter, runs, scout, statistics
from training.compositor import Compositor
from training.holes import N_HOLES, Holes

DETECTORS = {"scout": scout, "finder": finder, "landmarker": landmarker}
# In this order: the painter's holes come from the landmarker. The estimator is built with it.
STAGES = "model", "donors", *DETECTORS, "painter"
MAX_FILLED_YAW = 48


@dataclass
class Run:
    data: Path
    work: Path
    output: Path
    seed: int
    share: float

    @cached_property
    def portraits(self) -> list[faces.Portrait]:
        portraits = [p for p in faces.read_index(self.data / "train") if not p.held_out]
        return portraits[:: round(1 / self.share)]

    @cached_property
    def model(self) -> Model:
        return Model.load(self.output / "model.npz")

    @cached_property
    def compositor(self) -> Compositor:
        folder = self.work / "compositor"
        if not (folder / "complete").exists():
            Compositor.build(self.portraits, self.data, self.seed, self.share).save(folder)
        return Compositor.load(folder)

    @cached_property
    def holes(self) -> Holes:
        path = self.work / "holes.npz"
        if not path.exists():
            Holes.detect(self.compositor, self.seed, round(self.share * N_HOLES)).save(path)
        return Holes.load(path)

    def build(self, stage: str) -> None:
        path, bare = self.output / f"{stage}.onnx", statistics.bare_faces(self.portraits)
        filled = statistics.bare_faces(self.portraits, MAX_FILLED_YAW)
        if stage == "model":
            statistics.fit(bare).save(self.output / "model.npz", overwrite=True)
        elif stage == "donors":
            donors.save(
                faces.read_index(self.data / "train"), self.model, self.output / "donors.npz"
            )
        elif stage == "painter":
            sampler = painter.Sampler(filled, self.holes, self.model.frame)
            painter.save(self._train(stage, painter, sampler), path, sampler)
        else:
            recipe = DETECTORS[stage]
            recipe.save(self._train(stage, recipe, self.compositor), path, self.compositor)
        networks.network.cache_clear()

    def _train(self, stage: str, recipe, *needs) -> torch.nn.Module:
        steps = round(self.share * recipe.STEPS)
        return recipe.train(*needs, self.work / f"{stage}.pt", self.seed, steps)


def main() -> None:
    arguments = argparse.ArgumentParser(
        prog="python -m training",
        description="Rebuild the bundled networks, model and donors. Run it again to resume.",
    )
    arguments.add_argument("data", type=Path, help="a folder with train/, hands/ and occluders/")
    arguments.add_argument("--work", type=Path, default=Path("runs"), help="for checkpoints")
    arguments.add_argument("--output", type=Path, default=networks.BUNDLED)
    arguments.add_argument("--only", choices=STAGES, action="append", help="build this part alone")
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--share", type=float, default=1, help="of the faces and steps, to try")
    options = arguments.parse_args()
    work = runs.folder_for(options.work, options.data, seed=options.seed, share=options.share)
    work.mkdir(parents=True, exist_ok=True)
    # Later stages run the product, with the parts built so far and the bundled ones for the rest.
    options.output.mkdir(parents=True, exist_ok=True)
    for part in networks.BUNDLED.iterdir():
        if not (options.output / part.name).exists():
            shutil.copyfile(part, options.output / part.name)
    networks.BUNDLED = options.output
    torch.set_flush_denormal(True)
    run = Run(options.data, work, options.output, options.seed, options.share)
    for stage in STAGES:
        if stage in (options.only or STAGES):
            run.build(stage)


main()
