"""Clean a face data set: from a folder to a table, a filter on it, and crops for a recogniser.

Run it as `python examples/clean_faces.py PHOTOS OUT`. It needs pandas.
"""

import shutil
import sys
from pathlib import Path

import pandas as pd

import facemend.batch

MOST_HIDDEN = 0.2  # of each eye, the nose and the mouth
MOST_YAW = 30  # degrees


def main(photos: Path, out: Path) -> None:
    table, crops, kept = out / "faces.csv", out / "crops", out / "kept"
    # With `resume`, a second run looks only at the photos that are new.
    for record in facemend.batch.detect_many(photos, table=table, crops=crops, resume=True):
        if record.error:
            print(record.error, file=sys.stderr)

    faces = pd.read_csv(table).dropna(subset="face")  # without the files that have no face
    in_view = faces[["left_eye", "right_eye", "nose", "mouth"]].max(axis=1) < MOST_HIDDEN
    good = faces[in_view & (faces.yaw.abs() < MOST_YAW) & (faces.status != "skipped")]

    for crop in map(Path, good.crop):
        target = kept / crop.relative_to(crops)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(crop, target)
    print(f"kept {len(good)} of {len(faces)} faces, in {kept}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
