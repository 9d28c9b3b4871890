"""A face's score: how far what is done to it can be trusted."""

from scipy.special import expit

from facemend.locate.landmarker import Reading

HALF_TRUSTED = 0.04


def trust(reading: Reading) -> float:
    """From 0 to 1."""
    return float(expit(reading.face_odds) / (1 + (reading.looseness / HALF_TRUSTED) ** 3))
