"""Check the wheel, install it into a new environment, and restore a photo with the network off."""

import argparse
import os
import subprocess
import sys
import zipfile
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import numpy as np
from skimage import data, io

CHECKOUT = Path(__file__).resolve().parents[1]
MAX_WHEEL_BYTES = 40_000_000
OFFLINE = ["unshare", "--map-root-user", "--net"]  # a Linux namespace with no interface up
BAR = np.s_[88:114, 180:270]  # the astronaut's eyes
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
    source = CHECKOUT / "src"
    weights = [path.relative_to(source) for path in source.glob("facemend/model/bundled/*")]
    if not weights:
        sys.exit("the checkout holds no weights")
    assets = [path.relative_to(source) for path in source.glob("facemend/web/assets/*")]
    licences = ["*.dist-info/licenses/LICENSE", "*.dist-info/licenses/CREDITS.md"]
    with zipfile.ZipFile(wheel) as archive:
        held = [PurePosixPath(name) for name in archive.namelist()]
    for wanted in map(str, ["facemend/py.typed", *weights, *assets, *licences]):
        if not any(path.match(wanted) for path in held):
            sys.exit(f"{wheel.name} lacks {wanted}")
    size = wheel.stat().st_size
    if size > MAX_WHEEL_BYTES:
        sys.exit(f"{wheel.name} is {size:,} bytes, and the limit is {MAX_WHEEL_BYTES:,}")
    print(f"{wheel.name} is complete, at {size / 1e6:.1f} MB", flush=True)


def check_restoring(facemend: Path, folder: Path) -> None:
    clean = data.astronaut()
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
