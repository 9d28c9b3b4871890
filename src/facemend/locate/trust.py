"""A face's score: how far what is done to it can be trusted."""

import numpy as np
from numpy.typing import NDArray

from facemend.locate.landmarker import Reading

# Either of these halves the score: the landmarks' expected error, in face sizes, and the share of
# the face that is expected to be wrongly called hidden or visible. On held-out faces, one covered
# face in 50 is as bad as each.
LOOSE, DOUBTFUL = 0.033, 0.05


def trust(reading: Reading) -> float:
    """From 0 to 1: high if it is surely a face, with sure landmarks and a sure occluder's edge."""
    odds = reading.hidden_odds[reading.face]
    doubt = _chance(-abs(odds)).sum() / max(len(odds), 1)
    flaws = (reading.looseness / LOOSE) ** 3 + (doubt / DOUBTFUL) ** 2
    return float(_chance(reading.face_odds) / (1 + flaws))


def _chance(log_odds: NDArray | float) -> NDArray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
