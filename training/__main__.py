"""Rebuild the bundled networks and model: `python -m training DATA`."""

import argparse
import shutil
from pathlib import Path

import torch

from facemend.model.model import BUNDLED, Model
from training import faces, finder, landmarker, refiner, scout, statistics
from training.compositor import Compositor

NETWORKS = {"scout": scout, "finder": finder, "landmarker": landmarker, "refiner": refiner}
STAGES = "model", *NETWORKS


def main() -> None:
    arguments = argparse.ArgumentParser(
        prog="python -m training",
        description="Rebuild the bundled networks and model. Run it again to resume.",
    )
    arguments.add_argument("data", type=Path, help="a folder with train/, hands/ and occluders/")
    arguments.add_argument("--work", type=Path, default=Path("runs"), help="for checkpoints")
    arguments.add_argument("--output", type=Path, default=BUNDLED)
    arguments.add_argument("--only", choices=STAGES, action="append", help="build this part alone")
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--share", type=float, default=1, help="of the faces and steps, to try")
    options = arguments.parse_args()
    work, output, seed, stages = options.work, options.output, options.seed, options.only or STAGES
    output.mkdir(parents=True, exist_ok=True)
    torch.set_flush_denormal(True)

    portraits = [p for p in faces.read_index(options.data / "train") if not p.held_out]
    portraits = portraits[:: round(1 / options.share)]
    bare = statistics.bare_faces(portraits)
    if {"model", "refiner"} & set(stages) and not (work / "model.npz").exists():
        statistics.fit(bare).save(work / "model.npz")
    if "model" in stages:
        shutil.copyfile(work / "model.npz", output / "model.npz")
    if set(stages) == {"model"}:
        return
    if not (work / "compositor" / "complete").exists():
        Compositor.build(portraits, options.data, seed, options.share).save(work / "compositor")
    compositor = Compositor.load(work / "compositor")
    for name, recipe in NETWORKS.items():
        if name in stages:
            needs = (Model.load(work / "model.npz"), bare) if recipe is refiner else ()
            steps = round(options.share * recipe.STEPS)
            network = recipe.train(compositor, *needs, work / f"{name}.pt", seed, steps)
            recipe.save(network, output / f"{name}.onnx", compositor)


main()
