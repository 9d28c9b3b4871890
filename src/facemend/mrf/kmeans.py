"""K-means in which every centre is an average of several samples."""

import numpy as np
from numpy.typing import NDArray

# The fewest samples in a centre, so that none is a piece of one photograph.
MIN_MEMBERS = 4
# Lloyd's rounds move the centres little after this many, and need only this many samples a centre.
_N_ROUNDS = 6
_SAMPLES_PER_CENTRE = 24


def centres(samples: NDArray, n_centres: int, *, restore_norm: bool) -> NDArray[np.float32]:
    """Cluster `samples` (N x D float32, in random order) and return `n_centres` x D means.

    Averaging shrinks what members do not share; `restore_norm` scales each mean back to its
    members' mean norm.
    """
    origin = samples.mean(0)  # distances by inner products lose precision far from the origin
    centred = samples - origin
    few = centred[: _SAMPLES_PER_CENTRE * n_centres]
    means = few[:n_centres]
    for _ in range(_N_ROUNDS):
        means = _shares(few, means) @ few
    shares = _shares(centred, means)
    means = shares @ centred + origin
    if restore_norm:
        wanted = shares @ np.sqrt(np.einsum("ij,ij->i", samples, samples))
        norms = np.linalg.norm(means, axis=1)
        means *= np.divide(wanted, norms, out=np.ones_like(norms), where=norms > 0)[:, None]
    return means


def _shares(samples: NDArray, means: NDArray) -> NDArray[np.float32]:
    """Each sample's share in each new mean. A cluster too small takes its nearest samples."""
    closeness = samples @ means.T
    closeness -= np.einsum("ij,ij->i", means, means) / 2
    nearest = closeness.argmax(1)
    counts = np.bincount(nearest, minlength=len(means))
    shares = np.zeros((len(means), len(samples)), np.float32)
    shares[nearest, np.arange(len(samples))] = 1 / counts[nearest]
    small = np.flatnonzero(counts < MIN_MEMBERS)
    if len(small):
        distance = np.einsum("ij,ij->i", samples, samples) / 2 - closeness.T[small]
        members = np.argpartition(distance, MIN_MEMBERS - 1)[:, :MIN_MEMBERS]
        shares[small] = 0
        shares[small[:, None], members] = 1 / MIN_MEMBERS
    return shares
