"""Check the wheel, install it into a new environment, and restore a photo with the network off."""

import argparse
import os
import subprocess
import sys
import zipfile
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import numpy as np
from skimage import data, img_as_ubyte, io, transform

CHECKOUT = Path(__file__).resolve().parents[1]
MAX_WHEEL_BYTES = 40_000_000
OFFLINE = ["unshare", "--map-root-user", "--net"]  # a Linux namespace with no interface up
NETWORKS = "scout", "finder", "landmarker", "estimator", "painter"
WEIGHTS = "model.npz", "donors.npz", *(f"{name}.onnx" for name in NETWORKS)
ZOOM = 3  # only a large face calls on the donors
BAR = np.s_[88 * ZOOM : 114 * ZOOM, 180 * ZOOM : 270 * ZOOM]  # the astronaut's eyes
MAX_FILL_ERROR = 50  # grey levels, on average; the bar itself is off by about 160


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", nargs="?", help="a git+file:// URL to install, not this checkout")
    parser.add_argument("--python", default=sys.executable, help="the Python to install for")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONPATH", None)  # it could supply what the wheel lacks
    with TemporaryDirectory() as name:
        folder = Path(name)
        run(arguments.python, "-m", "venv", folder / "venv")
        pip = [folder / "venv/bin/python", "-m", "pip", "--quiet"]
        run(*pip, "wheel", "--no-deps", "--wheel-dir", folder, arguments.url or CHECKOUT)
        (wheel,) = folder.glob("*.whl")
        check_wheel(wheel)
        run(*pip, "install", "--no-compile", arguments.url or wheel)
        check_restoring(folder / "venv/bin/facemend", folder)


def run(*command: str | Path, cwd: Path | None = None) -> None:
    if subprocess.run(command, cwd=cwd).returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")


def check_wheel(wheel: Path) -> None:
    # Named, so that one that was never committed is missed too.
    weights = [f"facemend/model/bundled/{name}" for name in WEIGHTS]
    page = {"index.html", *(path.name for path in CHECKOUT.glob("src/facemend/web/assets/*"))}
    assets = [f"facemend/web/assets/{name}" for name in sorted(page)]
    licences = ["*.dist-info/licenses/LICENSE", "*.dist-info/licenses/CREDITS.md"]
    with zipfile.ZipFile(wheel) as archive:
        held = [PurePosixPath(name) for name in archive.namelist()]
    for wanted in ["facemend/py.typed", *weights, *assets, *licences]:
        if not any(path.match(wanted) for path in held):
            sys.exit(f"{wheel.name} lacks {wanted}")
    size = wheel.stat().st_size
    if size > MAX_WHEEL_BYTES:
        sys.exit(f"{wheel.name} is {size:,} bytes, and the limit is {MAX_WHEEL_BYTES:,}")
    print(f"{wheel.name} is complete, at {size / 1e6:.1f} MB", flush=True)


def check_restoring(facemend: Path, folder: Path) -> None:
    clean = img_as_ubyte(transform.rescale(data.astronaut(), ZOOM, channel_axis=2))
    barred = clean.copy()
    barred[BAR] = 0
    io.imsave(folder / "barred.png", barred)
    run(*OFFLINE, facemend, "restore", "barred.png", "-o", "restored.png", cwd=folder)
    error = np.abs(io.imread(folder / "restored.png").astype(int) - clean)[BAR].mean()
    if error > MAX_FILL_ERROR:
        sys.exit(f"the fill is off by {error:.0f} levels, and the limit is {MAX_FILL_ERROR}")
    print(f"restored a photo with the network off, to within {error:.0f} levels")


if __name__ == "__main__":
    main()
