"""The texture eigenspace of Tu and Lien and of their baselines."""

from functools import lru_cache

from facemend.geometry.regions import hull_mask
from facemend.model.model import Model
from facemend.subspace.focused import FocusedSubspace
from facemend.subspace.pca import Subspace


@lru_cache(2)
def eigenfaces(model: Model) -> Subspace:
    """Their textures end at the mean shape's outline, while the model's frame goes beyond it."""
    if model.mesh is None:
        return model.luma
    return FocusedSubspace.of(model.luma, hull_mask(model.mesh.shape * model.size[0], model.size))
