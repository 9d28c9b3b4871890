"""Filling a hole with the patches that the patch MRF chooses (Yun and Choi, section 3.2)."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.mrf import expansion, message_passing
from facemend.mrf.codebook import Codebook
from facemend.mrf.patch_graph import PatchGraph, build


def fill(
    estimate: NDArray,
    hidden: NDArray,
    codebook: Codebook,
    *,
    patch_size: int,
    weight: float = 1.0,
    solver: Literal["fast", "expansion"] = "fast",
    n_best: int = 32,
) -> NDArray[np.float32]:
    """`estimate` (H x W, in the codebook's units), with labels in place of its `hidden` pixels.

    The labels chosen lie near `estimate` and, by `weight`, near their neighbours. The "fast"
    solver looks at each patch's `n_best` most promising labels, and "expansion" at all.

    >>> codebook = Codebook.of_images(np.array([[[0, 0, 0]], [[9, 8, 9]]], np.uint8))
    >>> fill(np.array([[7, 7, 7]]), np.array([[0, 1, 0]], bool), codebook, patch_size=1).tolist()
    [[7.0, 8.0, 7.0]]
    """
    if solver not in ("fast", "expansion"):
        raise ValueError(f"solver must be 'fast' or 'expansion', not {solver!r}")
    filled, hidden = np.array(estimate, np.float32, order="C"), np.require(hidden, bool, ["C", "W"])
    graph = build(filled, hidden, codebook, patch_size=patch_size, weight=weight)
    labels = message_passing.solve(graph, n_best) if solver == "fast" else expansion.solve(graph)
    _paint(graph, labels, hidden, filled)
    return filled


@kernel
def _paint(graph: PatchGraph, labels: NDArray, hidden: NDArray, image: NDArray) -> None:
    height, width = image.shape
    for node in range(len(labels)):
        top, left = graph.corners[node, 0], graph.corners[node, 1]
        for y in range(top, min(top + graph.patch_size, height)):
            for x in range(left, min(left + graph.patch_size, width)):
                if hidden[y, x]:
                    code = graph.codes[graph.origin[node] + y * graph.pitch + x, labels[node]]
                    image[y, x] = graph.offset[node] + graph.scale[node] * code
