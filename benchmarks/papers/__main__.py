"""Rebuild one of the papers' tables or figures: `python -m benchmarks.papers NAME DATA`."""

import argparse
from pathlib import Path

from benchmarks.papers import training, tu_lien, yun_choi
from facemend.threads import use_one_thread

EXPERIMENTS = {
    "yun-choi-table": yun_choi.table,
    "yun-choi-figure": yun_choi.figure,
    "yun-choi-sunglasses": yun_choi.sunglasses,
    "tu-lien-table": tu_lien.table,
    "tu-lien-figure": tu_lien.figure,
    "tu-lien-detail": tu_lien.detail,
    "tu-lien-noise": tu_lien.noise,
    "training": training.usual,
    "training-tenfold": training.tenfold,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=EXPERIMENTS)
    parser.add_argument("data", type=Path, help="the folder that holds train/, eval/ and lab/")
    arguments = parser.parse_args()
    use_one_thread()
    EXPERIMENTS[arguments.name](arguments.data)
