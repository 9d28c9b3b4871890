"""How one person's landmarks are expected to move between two pictures.

It is a Gaussian prior, written as modes: each column moves all the landmarks by one standard
deviation, in face sizes. The modes carry what is seen of a turn or a smile on under an occluder.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from facemend.frame.mesh import MeshFrame
from facemend.geometry import affine
from facemend.locate import scheme

N_RIGID = 4  # the first modes shift, scale and roll the face
SHIFT, ZOOM = 0.07, 0.06
DOME = 0.016  # a turn or a nod, of a head that is deeper or flatter than most
PITCH = 0.7  # of the yaw
LIKE_OTHERS = 0.15  # of the ways in which the shapes of different people differ
SKIN, SKIN_REACH = 0.006, 0.27  # any smooth motion at all
N_MODES = 36  # but for the rigid ones: more add nothing

_LOWER_LIP, _UPPER_LIP, _CORNERS = np.r_[55:60, 65:68], np.r_[49:54, 61:64], np.r_[48, 54, 60, 64]
# Each action moves some landmarks outwards, by a share of their distance from the middle, and down.
ACTIONS: dict[str, list[tuple[NDArray, float, float]]] = {
    "jaw": [(np.r_[5:12], 0, 0.04), (_LOWER_LIP, 0, 0.055), (_CORNERS, 0, 0.025)],
    "lips": [(_LOWER_LIP, 0, 0.01), (_UPPER_LIP, 0, -0.008)],
    "pout": [(np.r_[48:68], -0.07, 0)],
    "smile": [
        (_CORNERS, 0.15, -0.027),
        (_UPPER_LIP, 0.15, -0.012),
        (_LOWER_LIP, 0.15, 0.016),
        (np.r_[31:36], 0.09, 0),
        (np.r_[82:84], 0.045, -0.009),
        (np.r_[6:11], 0, 0.006),
    ],
    "brows": [(np.r_[17:27], 0, 0.009), (np.r_[81], 0, 0.005)],
    "lids": [(np.r_[37, 38, 43, 44], 0, 0.01)],
}


@lru_cache(4)
def modes_of(frame: MeshFrame) -> NDArray:
    """Landmarks x 2 x modes, for an upright face of size 1."""
    size = frame.size_of(frame.mean_shape)
    points = (frame.mean_shape - frame.mean_shape.mean(0)) / size
    x, y = points.T
    rigid = [*_either_way(np.full_like(x, SHIFT)), ZOOM * points, ZOOM * np.c_[-y, x]]

    shapes = frame.shapes.basis * np.sqrt(frame.shapes.variances)[:, None] / size
    yaw, *others = shapes.reshape(len(shapes), -1, 2)  # in photos, nothing varies more than yaw
    bends = [yaw, PITCH * np.c_[0 * x, yaw[:, 0]], *(LIKE_OTHERS * other for other in others)]
    bends += _either_way(DOME * np.exp(-6 * x**2 - 4 * y**2))
    if len(points) == scheme.N_POINTS:
        bends += _either_way(DOME / 2 * np.exp(-54 * np.square(points - points[30]).sum(1)))
        bends += [_action(x, parts) for parts in ACTIONS.values()]
    flat = np.reshape(bends, (len(bends), -1))
    nearness = np.exp(-np.square(points[:, None] - points).sum(2) / (2 * SKIN_REACH**2))
    variances, axes = np.linalg.eigh(flat.T @ flat + SKIN**2 * np.kron(nearness, np.eye(2)))
    main = (axes * np.sqrt(variances.clip(0)))[:, -N_MODES:]
    return np.dstack([*rigid, main.reshape(len(points), 2, -1)])


def bend_between(before: NDArray, after: NDArray) -> NDArray:
    """How landmarks have moved, but for a shift, a roll and a change of size."""
    return affine.apply(affine.fit_similarity(after, before), after) - before


def _either_way(amounts: NDArray) -> list[NDArray]:
    return [np.outer(amounts, axis) for axis in np.eye(2)]


def _action(x: NDArray, parts: list) -> NDArray:
    moves = np.zeros((len(x), 2))
    for landmarks, outwards, down in parts:
        moves[landmarks, 0], moves[landmarks, 1] = outwards * x[landmarks], down
    return moves
