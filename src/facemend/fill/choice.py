"""Choosing a source for each patch: Yun and Choi's patch MRF, with a face's features as patches.

A label is a source. A node costs its distance from the painted face (their eq. 24), and an edge the
disagreement of two labels where their patches overlap (eq. 26). The person's own pictures are
preferred to a stranger's, and a label pays for a shape or a turn of the head that is not ours.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from facemend.fill.donors import Donors
from facemend.fill.filler import Reference
from facemend.fill.finish import Finish
from facemend.fill.patches import Patch, patches_of
from facemend.fill.sources import Source, thumbnail
from facemend.frame.mesh import MeshFrame
from facemend.mrf import tree

LEFT_PAINTED = -1
N_BEST = 8  # labels kept for each patch
MIN_HIDDEN = 0.04  # of a patch; less is left to the painter
MAX_UNSEEN = 0.7  # of what is hidden in a patch: a source that shows less is of no use
# Costs are mean squared differences of log brightness. A good donor's is about 0.01.
BOOST = 1.25  # a painted face is fainter than a real one, and would pick the faintest donors
EDGE_WEIGHT = 0.3
SHAPE_WEIGHT, TURN_WEIGHT = 0.6, 0.25  # for each squared relative difference of shapes
ROUGHNESS_WEIGHT = 0.004  # for the squared log of how much rougher a donor's skin is
BLUR_WEIGHT = 1.0  # for a donor's blur, in face sizes
UNSEEN_COST = 0.02  # for a source that shows none of what is hidden
NO_SOURCE_COST = 0.045  # a patch is left as painted, rather than pay more
# No donor may change the face's sex or age: a beard or wrinkles need this much sign of them.
BEARDED, WRINKLED = 1.7, 0.03  # as `Finish.stubble` and `Finish.roughness`
VARIETY = 0.003  # the spread of a seed's whims among donors


def choose(
    frame: MeshFrame,
    painted: Reference,
    own: Sequence[Source],
    donors: Donors | None,
    finish: Finish,
    seed: int | None,
) -> list[int]:
    """Each patch's label: an index into `own` and then `donors`, or `LEFT_PAINTED`.

    `painted.hidden` is the hole, and `finish` that of the rest of the face.
    """
    patches, shares = patches_of(frame)
    shares = shares.reshape(len(patches), -1)
    target, inside = thumbnail(frame, Reference(painted.rgb, painted.landmarks))
    hole = inside & ~thumbnail(frame, painted)[1]
    needed = shares @ hole > MIN_HIDDEN * shares.sum(1)

    pictures, costs = [], [np.empty((len(patches), 0))]
    for source in own:
        picture, seen = thumbnail(frame, source.picture)
        unseen = shares @ (hole & ~seen) / (shares @ hole + 1e-6)
        distance = shares @ (seen * inside * (picture - target) ** 2) / (shares @ seen + 1e-6)
        cost = distance + UNSEEN_COST * unseen - source.kind.bonus * (1 - unseen)
        bends = _bends(patches, _shapes(patches, source.picture.landmarks[None]), painted.landmarks)
        pictures.append(np.where(seen, picture, target))
        costs.append(np.where(unseen > MAX_UNSEEN, np.inf, cost)[:, None] + bends)
    if donors:
        costs.append(_donor_costs(frame, donors, BOOST * target, painted.landmarks, finish, seed))
    unary = np.hstack(costs)

    def picture_of(label: int) -> NDArray:
        if donors and label >= len(own):
            return donors.thumbnails[label - len(own)]
        return target if label == LEFT_PAINTED else pictures[label]

    shortlists = [np.argsort(cost)[: N_BEST if need else 0] for cost, need in zip(unary, needed)]
    nodes = [np.r_[NO_SOURCE_COST, cost[labels]] for cost, labels in zip(unary, shortlists)]
    shortlists = [np.r_[LEFT_PAINTED, labels] for labels in shortlists]
    listed = [np.array([picture_of(label) for label in labels]) for labels in shortlists]
    parents = [patch.parent for patch in patches[1:]]
    tables = [
        EDGE_WEIGHT * _disagreement(listed[parent], listed[node], shares[parent] * shares[node])
        for node, parent in enumerate(parents, 1)
    ]
    return [int(labels[n]) for labels, n in zip(shortlists, tree.solve(nodes, parents, tables))]


def _donor_costs(
    frame: MeshFrame,
    donors: Donors,
    target: NDArray,
    landmarks: NDArray,
    finish: Finish,
    seed: int | None,
) -> NDArray:
    """Patches x donors."""
    terms, shapes = _donor_terms(frame, donors)
    costs = np.array(
        [
            squares - 2 * (weighted @ target[pixels]) + weights @ target[pixels] ** 2
            for pixels, weights, weighted, squares in terms
        ]
    )
    costs += ROUGHNESS_WEIGHT * np.log(donors.finishes.roughness / finish.roughness) ** 2
    patches = patches_of(frame)[0]
    costs[[not patch.feature for patch in patches]] = np.inf  # the painter's skin suits better
    if finish.stubble < BEARDED:
        costs[np.outer([patch.bearded for patch in patches], donors.bearded)] = np.inf
    if finish.roughness < WRINKLED:
        costs[:, donors.wrinkled] = np.inf
    costs += BLUR_WEIGHT * donors.finishes.blur
    if seed is not None:
        costs -= VARIETY * np.random.default_rng([seed, 3]).gumbel(size=costs.shape)
    return costs + _bends(patches, shapes, landmarks)


@lru_cache(2)
def _donor_terms(frame: MeshFrame, donors: Donors) -> tuple[list[tuple], list[NDArray]]:
    """All of the donors' costs that does not depend on the face."""
    patches, shares = patches_of(frame)
    terms = []
    for share in shares.reshape(len(patches), -1):
        pixels = np.flatnonzero(share > 0.1)
        weights, values = share[pixels] / share[pixels].sum(), donors.thumbnails[:, pixels]
        terms.append((pixels, weights, np.ascontiguousarray(values * weights), values**2 @ weights))
    return terms, _shapes(patches, donors.landmarks)


def _disagreement(first: NDArray, second: NDArray, overlap: NDArray) -> NDArray:
    seam = np.flatnonzero(overlap > 0.05)
    return np.square(first[:, None, seam] - second[:, seam]) @ overlap[seam] / overlap[seam].sum()


def _shapes(patches: Sequence[Patch], landmarks: NDArray) -> list[NDArray]:
    """Faces' shapes as centred complex unit vectors: whole, and then within each patch."""
    points = landmarks @ [1, 1j]
    parts = [points, *(points[:, patch.landmarks] for patch in patches)]
    parts = [part - part.mean(1, keepdims=True) for part in parts]
    return [part / (np.linalg.norm(part, axis=1, keepdims=True) + 1e-9) for part in parts]


def _bends(patches: Sequence[Patch], shapes: list[NDArray], ours: NDArray) -> NDArray:
    """Patches x sources: the cost of how far each must bend, by its Procrustes distances."""
    whole, *parts = (
        1 - abs(theirs @ mine[0].conj()) ** 2
        for theirs, mine in zip(shapes, _shapes(patches, ours[None]))
    )
    features = np.array([patch.feature for patch in patches])
    return TURN_WEIGHT * whole + SHAPE_WEIGHT * features[:, None] * parts
