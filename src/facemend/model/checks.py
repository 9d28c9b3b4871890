"""Whether the arrays of a model file fit together. The kernels index them unchecked."""

from typing import Any

import numpy as np

from facemend.frame.texture import chroma_shape, detail_patch_size
from facemend.geometry.mesh import Mesh
from facemend.locate import scheme
from facemend.model.parts import REFINED_SIDE, Parts
from facemend.subspace.pca import Subspace

_LARGEST = 1e12  # no statistic of 8-bit pictures comes near it, and its square fits float32
_HALF_SLACK = 0.02  # how far from 1 the squared length of a row stored in float16 may be
_MESH_SLACK = 1e-3  # of the unit square
_MAX_SHAPE_GAP = 0.25  # likewise: the mean of the aligned shapes is all but the mesh's


def check_model(model: Parts) -> None:
    """Raise ValueError, naming the first array that is out of place."""
    size = _check_array("luma.mean", model.luma.mean, np.float32, (None, None))
    _check_subspace("luma", model.luma, size)
    _check_subspace("blue", model.blue, chroma_shape(size))
    _check_subspace("red", model.red, chroma_shape(size))
    for name, hashes in (("fingerprints", model.fingerprints), ("copies", model.copies)):
        if hashes is not None and (np.ndim(hashes) != 1 or hashes.dtype != np.uint64):
            raise ValueError(f"{name} must be a list of uint64")
    detail_size = (REFINED_SIDE,) * 2 if model.refined else size
    if (model.labels.shape, model.detail.shape) != (size, detail_size):
        raise ValueError(f"labels must be for a frame of {size}, and detail for {detail_size}")
    model.detail.check_patch_size(detail_patch_size(model.detail.shape))
    if model.mesh is None and model.shape is None and not model.refined:
        return
    if model.mesh is None or model.shape is None:
        raise ValueError(f"it has no '{'mesh' if model.mesh is None else 'shape'}'")
    if size[0] != size[1]:
        raise ValueError("the frame of a mesh must be square")
    n_points = _check_mesh(model.mesh)
    _check_subspace("shape", model.shape, (n_points, 2))
    if abs(model.shape.mean - model.mesh.shape).max() > _MAX_SHAPE_GAP:
        raise ValueError("shape.mean is not the mesh's shape")
    if model.refined and n_points != scheme.N_POINTS:
        raise ValueError(f"a refined model has {scheme.N_POINTS} landmarks, not {n_points}")


def _check_array(name: str, array: Any, dtype: type, shape: tuple) -> tuple:
    """Return the array's shape, which must be `shape` wherever that is not None."""
    found = np.shape(array)
    if len(found) != len(shape) or any(n not in (None, m) for n, m in zip(shape, found)):
        wanted = " x ".join("N" if n is None else str(n) for n in shape)
        raise ValueError(f"{name} has shape {found}, not {wanted}")
    if array.dtype != dtype:
        raise ValueError(f"{name} holds {array.dtype}, not {np.dtype(dtype)}")
    if not -_LARGEST < array.min(initial=0) <= array.max(initial=0) < _LARGEST:
        raise ValueError(f"{name} holds NaN or huge values")
    return found


def _check_subspace(name: str, subspace: Subspace, shape: tuple) -> None:
    _check_array(f"{name}.mean", subspace.mean, np.float32, shape)
    (rank,) = _check_array(f"{name}.variances", subspace.variances, np.float32, (None,))
    _check_array(f"{name}.basis", subspace.basis, np.float32, (rank, subspace.mean.size))
    leftover = subspace.leftover
    if not (isinstance(leftover, float) and 0 <= leftover < _LARGEST):
        raise ValueError(f"{name}.leftover must be one number from 0 up")
    if not (subspace.variances > 0).all() or (np.diff(subspace.variances) > 0).any():
        raise ValueError(f"{name}.variances must be falling, and above 0")
    if (abs(np.vecdot(subspace.basis, subspace.basis) - 1) > _HALF_SLACK).any():
        raise ValueError(f"the rows of {name}.basis must have length 1")


def _check_mesh(mesh: Mesh) -> int:
    """Return the number of landmarks."""
    n_vertices, _ = _check_array("mesh.vertices", mesh.vertices, np.float64, (None, 2))
    _, n_points = _check_array("mesh.extension", mesh.extension, np.float64, (n_vertices, None))
    _check_array("mesh.triangles", mesh.triangles, np.int32, (None, 3))
    if not (mesh.triangles.size and 0 <= mesh.triangles.min() <= mesh.triangles.max() < n_vertices):
        raise ValueError(f"mesh.triangles must name vertices from 0 to {n_vertices - 1}")
    if not 3 <= n_points <= n_vertices or not np.ptp(mesh.shape, axis=0).all():
        raise ValueError("the mesh's landmarks form no shape")
    if abs(mesh.vertices - 0.5).max() > 0.5 + 1e-9:
        raise ValueError("mesh.vertices must lie in the unit square")
    _check_geometry(mesh)
    return n_points


def _check_geometry(mesh: Mesh) -> None:
    # Only such an extension puts the mesh around a face wherever the face lies.
    placed = mesh.extension @ np.c_[mesh.shape, np.ones(len(mesh.shape))]
    if abs(placed - np.c_[mesh.vertices, np.ones(len(placed))]).max() > _MESH_SLACK:
        raise ValueError("mesh.extension does not take the landmarks to the vertices")
    corners = mesh.vertices[mesh.triangles]
    if abs(abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 2 - 1) > _MESH_SLACK:
        raise ValueError("mesh.triangles must tile the unit square")
