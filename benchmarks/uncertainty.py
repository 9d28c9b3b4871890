"""Whether `result.uncertainty` is the error that it says it is."""

import numpy as np

import facemend
from benchmarks import cases

INTERVAL = 2.2  # the documented 90% interval, in uncertainties


def errors(case, mask) -> np.ndarray:
    """Expected and actual error of each filled value."""
    result = facemend.restore(case.covered, mask=mask)
    actual = abs(result.image / 255 - case.clean / 255)[result.changed]
    return np.array([np.repeat(result.uncertainty[result.changed], 3), actual.ravel()], np.float32)


if __name__ == "__main__":
    pasted = list(cases.pasted(cases.data_folder(__doc__)))
    print("| Mask | Within the 90% interval | Expected / actual error, by fifths (grey levels) |")
    print("|---|--:|---|")
    for name in ("given", "detected"):
        both = np.hstack([errors(c, c.alpha > 0 if name == "given" else None) for c in pasted])
        fifths = np.array_split(both[:, np.argsort(both[0])], 5, axis=1)
        pairs = ", ".join("{:.0f} / {:.0f}".format(*255 * fifth.mean(1)) for fifth in fifths)
        print(f"| {name} | {(both[1] <= INTERVAL * both[0]).mean():.1%} | {pairs} |")
