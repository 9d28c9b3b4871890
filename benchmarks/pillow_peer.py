"""Decode and re-encode a folder of JPEGs with Pillow: `pillow_peer.py IN OUT WORKERS`."""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import Image


def reencode(path: Path) -> None:
    with Image.open(path) as photo:
        photo.save(Path(sys.argv[2], path.name), quality="keep")


if __name__ == "__main__":
    with ProcessPoolExecutor(int(sys.argv[3])) as pool:
        list(pool.map(reencode, Path(sys.argv[1]).iterdir()))
