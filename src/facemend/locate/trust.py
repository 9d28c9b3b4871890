"""A face's score: how far what is done to it can be trusted."""

import numpy as np
from scipy.special import expit

from facemend.geometry import affine, regions
from facemend.locate.landmarker import Reading

# Either of these halves the score: the landmarks' expected error, in face sizes, and the share of
# the face that is expected to be wrongly called hidden or visible. On held-out faces, one covered
# face in 50 is as bad as each.
LOOSE, DOUBTFUL = 0.033, 0.05


def trust(reading: Reading) -> float:
    """From 0 to 1: high if it is surely a face, with sure landmarks and a sure occluder's edge."""
    odds = reading.hidden_odds
    face = regions.hull_mask(affine.apply(reading.to_crop, reading.landmarks), odds.shape)
    doubt = expit(-abs(odds[face])).sum() / max(np.count_nonzero(face), 1)
    flaws = (reading.looseness / LOOSE) ** 3 + (doubt / DOUBTFUL) ** 2
    return float(expit(reading.face_odds) / (1 + flaws))
