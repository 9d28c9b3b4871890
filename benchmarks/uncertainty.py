"""Whether `result.uncertainty` is the error that it says it is."""

import sys

import numpy as np
from numpy.typing import NDArray

import facemend
from benchmarks import cases
from benchmarks.markdown import print_table
from training.validation import Case

INTERVAL = 2.2  # the documented 90% interval, in uncertainties
HEADINGS = "Mask", "Within the 90% interval", "Expected / actual error, by fifths (grey levels)"


def errors(case: Case, give_mask: bool) -> NDArray:
    """Expected and actual error of each filled value."""
    result = facemend.restore(case.covered, mask=case.alpha > 0 if give_mask else None)
    actual = abs(result.image[result.changed] / 255 - case.clean[result.changed] / 255)
    return np.array([np.repeat(result.uncertainty[result.changed], 3), actual.ravel()], np.float32)


def _row(name: str, both: NDArray) -> list[str]:
    fifths = np.array_split(both[:, np.argsort(both[0])], 5, axis=1)
    pairs = ", ".join("{:.0f} / {:.0f}".format(*255 * fifth.mean(1)) for fifth in fifths)
    return [name, f"{(both[1] <= INTERVAL * both[0]).mean():.1%}", pairs]


if __name__ == "__main__":
    given = cases.arguments(__doc__, "a folder of clean photos with occluder layers")
    photos = list(cases.layers_in(given.data).items())[:: given.every]
    if not photos:
        sys.exit(f"{given.data} has no NAME.jpg with a NAME.pts and a NAME.KIND.png")
    some = [cases.layered(photo, layer) for photo, layers in photos for layer in layers]
    ways = {"given": True, "detected": False}
    rows = (_row(name, np.hstack([errors(case, ways[name]) for case in some])) for name in ways)
    print_table(HEADINGS, rows)
