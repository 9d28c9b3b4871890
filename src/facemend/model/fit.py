"""Fitting a model to clean faces."""

import hashlib
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.frame import texture
from facemend.frame.mesh import MeshFrame
from facemend.geometry import affine
from facemend.geometry.mesh import Mesh
from facemend.model.model import Model
from facemend.model.parts import REFINED_SIDE
from facemend.mrf.codebook import Codebook
from facemend.subspace.pca import Subspace

SIDE = 128  # of the frame, in which a face is about 100 pixels tall
# Ranks are capped by the size of the file. Aligned crops are small, and get the papers' full rank.
LUMA_RANK, ALIGNED_RANK, CHROMA_RANK, SHAPE_RANK = 300, 1200, 32, 60
N_LABELS, LABEL_STRIDE, MAX_PATCH_SIZE = 64, 8, 5


def fingerprint(rgb: NDArray) -> int:
    """64 bits that tell whether a photo's pixels were among a model's training photos."""
    return int.from_bytes(hashlib.blake2b(np.ascontiguousarray(rgb).data, digest_size=8).digest())


def mean_shape(shapes: NDArray) -> NDArray:
    """The Procrustes mean, turned as the shapes are on average."""
    centred = shapes - shapes.mean(1, keepdims=True)
    start = mean = (centred / np.linalg.norm(centred, axis=(1, 2), keepdims=True)).mean(0)
    for _ in range(2):
        mean = np.mean([affine.apply(affine.fit_similarity(s, mean), s) for s in shapes], axis=0)
    return affine.apply(affine.fit_similarity(mean, start), mean)


def fit_model(
    images: Iterable[NDArray],
    shapes: NDArray | None,
    *,
    keep_faces: bool,
    refined: bool = False,
) -> Model:
    """A model of `images` (RGB, uint8), which are read once, one at a time.

    `shapes` holds each image's landmarks. Without them, the images are aligned crops of one size.
    """

    def subspace(samples: NDArray, max_rank: int) -> Subspace:
        # At full rank every training face is a sum of components, and so in effect is kept.
        return Subspace.fit(samples, max_rank if keep_faces else min(max_rank, len(samples) // 2))

    mesh = shape = frame = None
    if shapes is not None:
        mesh = Mesh.around(mean_shape(shapes))
        aligned = np.array([affine.apply(mesh.align(points), points) for points in shapes])
        shape = Subspace.fit(aligned, SHAPE_RANK)
        frame = MeshFrame(mesh, shape)
    lumas, chromas, details, fingerprints = [], [], [], []
    for index, image in enumerate(images):
        fingerprints.append(fingerprint(image))
        if frame and shapes is not None:
            warp = frame.warp(shapes[index], REFINED_SIDE if refined else SIDE)
            size, (image, beyond) = (SIDE, SIDE), warp.to_frame(image)
            planes = texture.to_planes(image)
            planes /= frame.exposure(planes, beyond)
        else:
            size, planes = image.shape[:2], texture.to_planes(image)
        lumas.append(_stored(planes[..., 0], size))
        chromas.append(_stored(planes[..., 1:], texture.chroma_shape(size)))
        details.append(texture.fine_contrast(planes[..., 0]).astype(np.float16))
    luma, chroma, detail = map(_stacked, (lumas, chromas, details))
    if keep_faces:
        labels, detail_labels = Codebook.of_images(luma), Codebook.of_images(detail)
    else:
        labels = Codebook.learn(
            luma, n_labels=N_LABELS, stride=LABEL_STRIDE, max_patch_size=MAX_PATCH_SIZE
        )
        patch = texture.detail_patch_size(detail.shape[1:])
        detail_labels = Codebook.learn(
            detail, n_labels=N_LABELS, stride=patch, max_patch_size=patch, restore_contrast=True
        )
    return Model(
        subspace(luma, ALIGNED_RANK if shapes is None else LUMA_RANK),
        subspace(chroma[..., 0], CHROMA_RANK),
        subspace(chroma[..., 1], CHROMA_RANK),
        labels,
        detail_labels,
        np.array(fingerprints, np.uint64),
        mesh,
        shape,
        refined,
    )


def _stored(planes: NDArray, size: tuple) -> NDArray:
    # Rounding drops the colour transform's last-bit error, so that grey has no colour at all.
    return cv2.resize(planes, size[::-1], interpolation=cv2.INTER_AREA).round(2).astype(np.float16)


def _stacked(arrays: list[NDArray]) -> NDArray:
    stack = np.array(arrays)
    arrays.clear()  # so that only one copy is ever held for long
    return stack
