"""Hidden landmarks from the visible ones alone, as the papers infer them."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate.face import Shape
from facemend.model.model import Model
from facemend.subspace.pca import Subspace

Noise = Literal["points", "modes"]

# Visible points with less than this share of the face's scatter cannot fix its size and turn.
MIN_SCATTER = 0.02


def infer_hidden(
    model: Model, shape: Shape, complete: Callable[[Subspace, NDArray, NDArray], NDArray]
) -> NDArray:
    """Align on the visible points, and let `complete(space, points, hidden)` place the others."""
    mean, visible = model.frame.mean_shape, shape.visible
    if visible.all() or not visible.any() or _scatter(mean[visible]) < MIN_SCATTER * _scatter(mean):
        return shape.landmarks
    to_mean = model.frame.align(shape.landmarks, visible)
    hidden = np.repeat(~visible[:, None], 2, axis=1)
    points = complete(model.frame.shapes, affine.apply(to_mean, shape.landmarks), hidden)
    return np.where(hidden, affine.apply(affine.invert(to_mean), points), shape.landmarks)


def at_mean(model: Model, shape: Shape) -> NDArray:
    """With no shape model, hidden points lie where the mean shape has them."""
    return infer_hidden(model, shape, lambda space, points, hidden: space.mean)


def _scatter(points: NDArray) -> float:
    return float(len(points) * points.var(0).sum())


def augmented(
    space: Subspace, rank: int, noisy: NDArray, *, n_perturbations: int, noise: Noise, scale: float
) -> Subspace:
    """`rank` modes refitted to shapes with bounded errors on the `noisy` coordinates.

    Tu and Lien, section 3.1. A pair of shapes along each mode, which together have the training
    shapes' mean and covariance, stands in for those.
    """
    kept = space.truncated(rank)
    if not (n_perturbations and kept.rank):
        return kept
    residual = float(space.variances[rank]) if rank < space.rank else space.noise
    if noise == "points":
        bounds = np.sqrt(residual) * np.eye(space.mean.size)
    else:  # the printed bound, in standard deviations of each mode, and at most one
        ratio = residual / np.maximum(kept.variances - residual, residual + 1e-20)
        bounds = (ratio * np.sqrt(kept.variances))[:, None] * kept.basis
    draws = np.random.default_rng(0).uniform(-1, 1, (n_perturbations, space.rank, len(bounds)))
    errors = scale * draws @ bounds * noisy.ravel()
    shapes = space.basis * np.sqrt(space.rank * space.variances)[:, None]
    pairs = np.array([errors + shapes, errors - shapes]).reshape(-1, *space.mean.shape)
    return Subspace.fit(space.mean + pairs, space.mean.size).truncated(rank)
