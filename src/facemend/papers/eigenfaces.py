"""The texture eigenspace of Tu and Lien and of their baselines."""

from functools import lru_cache

from facemend.model.model import Model
from facemend.subspace.focused import FocusedSubspace
from facemend.subspace.pca import Subspace


@lru_cache(2)
def eigenfaces(model: Model) -> Subspace:
    """Their textures end at the mean shape's outline, while the model's frame goes beyond it."""
    face = model.frame.outline(model.size)
    return model.luma if face.all() else FocusedSubspace.of(model.luma, face)
