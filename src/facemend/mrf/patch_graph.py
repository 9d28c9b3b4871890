"""The graph and costs of the diamond patch MRF (Yun and Choi, eq. 22-26).

The frame is cut into squares of `patch_size`. A patch is a square with an arm one pixel thick on
each side, so neighbours overlap on a seam two pixels thick. Patches with a hidden pixel are the
nodes, in raster order. The others keep the estimate (eq. 25), so an edge to one is a node cost.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.mrf.codebook import Codebook

# Sides are numbered so that `side ^ 1` is the opposite one, and odd sides lead to later nodes.
LEFT, RIGHT, UP, DOWN = range(4)
NO_NODE = -1


class PatchGraph(NamedTuple):
    """One problem, as the solvers read it. Label `l` of node `i` has the value
    `offset[i] + scale[i] * codes[origin[i] + y * pitch + x, l]` at pixel (y, x) of the frame.
    """

    corners: NDArray[np.int64]  # nodes x 2: the y and x at which each square starts
    costs: NDArray[np.float32]  # nodes x labels: eq. 24, plus eq. 26 towards fixed patches
    neighbours: NDArray[np.int64]  # nodes x 4 sides, or NO_NODE
    seams: NDArray[np.uint32]  # nodes x 4 x pixels: rows of `codes`, in one order from both sides
    lengths: NDArray[np.int64]  # nodes x 4: the pixels in each seam, fewer at the frame's edge
    codes: NDArray[np.uint8]
    origin: NDArray[np.int64]
    offset: NDArray[np.float32]
    scale: NDArray[np.float32]
    pitch: int
    patch_size: int
    weight: float


def build(
    estimate: NDArray, hidden: NDArray, codebook: Codebook, *, patch_size: int, weight: float = 1.0
) -> PatchGraph:
    """The MRF that asks for labels near `estimate` on `hidden` (both H x W), and near each other.

    `weight` is the paper's w_P, the weight of the edges.
    """
    codebook.check_patch_size(patch_size)
    estimate, hidden = (
        np.require(estimate, np.float32, ["C", "W"]),
        np.require(hidden, bool, ["C", "W"]),
    )
    if not estimate.shape == hidden.shape == codebook.shape:
        raise ValueError(
            f"estimate and hidden must have the codebook's shape {codebook.shape}, "
            f"not {estimate.shape} and {hidden.shape}"
        )
    if not 0 <= weight < np.inf:
        raise ValueError(f"weight must be finite and at least 0, not {weight}")
    if not np.isfinite(estimate).all():
        raise ValueError("estimate holds NaN or infinity")
    size = int(min(patch_size, max(hidden.shape)))

    # The node at each square, in a border of squares that have none.
    nodes = np.full([-(-extent // size) + 2 for extent in hidden.shape], NO_NODE)
    _number_nodes(hidden, size, nodes)
    rows, columns = np.nonzero(nodes != NO_NODE)
    corners = np.column_stack([rows - 1, columns - 1]) * size
    neighbours = nodes[np.add.outer(rows, [0, 0, -1, 1]), np.add.outer(columns, [-1, 1, 0, 0])]

    i, j = corners.T // codebook.stride
    _, n_columns, height, pitch, n_labels = codebook.codes.shape
    tile_start = (i * n_columns + j) * height * pitch
    graph = PatchGraph(
        corners=corners,
        costs=np.zeros((len(corners), n_labels), np.float32),
        neighbours=np.ascontiguousarray(neighbours),
        seams=np.empty((len(corners), 4, 2 * size), np.uint32),
        lengths=np.zeros((len(corners), 4), np.int64),
        codes=codebook.codes.reshape(-1, n_labels),
        origin=tile_start - (i * codebook.stride - 1) * pitch - (j * codebook.stride - 1),
        offset=codebook.offset[i, j],
        scale=codebook.scale[i, j],
        pitch=pitch,
        patch_size=size,
        weight=float(weight),
    )
    most = (size + 2) ** 2 + 8 * size + 4
    _fill_in(graph, estimate, hidden, np.zeros(most, np.uint32), np.zeros((2, most), np.float32))
    return graph


def energy(graph: PatchGraph, labels: NDArray) -> float:
    """Eq. 23 for one label at each node."""
    labels = check_labels(graph, labels)
    total = graph.costs[np.arange(len(labels)), labels].sum(dtype=float)
    costs = np.empty(graph.costs.shape[1], np.float32)
    for node, side in np.argwhere(graph.neighbours > np.arange(len(labels))[:, None]):
        edge_costs(graph, node, side, labels[graph.neighbours[node, side]], costs)
        total += costs[labels[node]]
    return float(total)


def check_labels(graph: PatchGraph, labels: NDArray) -> NDArray[np.int64]:
    """`labels` as the kernels take them. Raises ValueError unless there is one for each node."""
    labels = np.require(labels, np.int64, ["C", "W"])
    n_nodes, n_labels = graph.costs.shape
    if labels.shape != (n_nodes,) or not ((labels >= 0) & (labels < n_labels)).all():
        raise ValueError(f"labels must be {n_nodes} integers from 0 to {n_labels - 1}")
    return labels


@kernel
def edge_costs(graph: PatchGraph, node: int, side: int, other_label: int, out: NDArray) -> None:
    """Set `out` to eq. 26, weighted, between each label of `node` and one of its neighbour."""
    other, length, codes = graph.neighbours[node, side], graph.lengths[node, side], graph.codes
    scale, share = graph.scale[node], np.float32(graph.weight / length)
    for label in range(len(out)):
        out[label] = 0
    for pixel in range(length):
        row, theirs = graph.seams[node, side, pixel], graph.seams[other, side ^ 1, pixel]
        target = graph.offset[other] - graph.offset[node]
        target += graph.scale[other] * codes[theirs, other_label]
        for label in range(len(out)):
            out[label] += share * (scale * codes[row, label] - target) ** 2


@kernel
def _number_nodes(hidden: NDArray, size: int, nodes: NDArray) -> None:
    height, width = hidden.shape
    n_nodes = 0
    for top in range(0, height, size):
        for left in range(0, width, size):
            found = False
            for y in range(max(top - 1, 0), min(top + size + 1, height)):
                arm = 1 if top <= y < top + size else 0
                for x in range(max(left - arm, 0), min(left + size + arm, width)):
                    found |= hidden[y, x]
                if found:
                    nodes[top // size + 1, left // size + 1] = n_nodes
                    n_nodes += 1
                    break


@kernel
def _fill_in(
    graph: PatchGraph, estimate: NDArray, hidden: NDArray, rows: NDArray, terms: NDArray
) -> None:
    """Work out the seams and node costs.

    A node cost is a sum of squared errors, on the hidden pixels and on the seams with fixed
    patches. `rows` and `terms` (weight, target) list them, so that labels can be the inner loop.
    """
    height, width = hidden.shape
    size, codes, costs = graph.patch_size, graph.codes, graph.costs
    for node in range(len(costs)):
        top, left = graph.corners[node, 0], graph.corners[node, 1]
        bottom, right = min(top + size, height), min(left + size, width)
        origin, offset, scale = graph.origin[node], graph.offset[node], graph.scale[node]

        n_terms = 0
        for y in range(max(top - 1, 0), min(bottom + 1, height)):
            arm = 1 if top <= y < bottom else 0
            for x in range(max(left - arm, 0), min(right + arm, width)):
                if hidden[y, x]:
                    rows[n_terms], terms[1, n_terms] = origin + y * graph.pitch + x, estimate[y, x]
                    n_terms += 1
        for term in range(n_terms):
            terms[0, term] = 1 / n_terms

        for side in range(4):
            across, extent = (right if side & 1 else left), width
            if side >= UP:
                across, extent = (bottom if side & 1 else top), height
            if across == 0 or across == extent:
                continue
            length = graph.lengths[node, side] = 2 * (right - left if side >= UP else bottom - top)
            for pixel in range(length):
                along, step = pixel >> 1, across - (pixel & 1)
                y, x = (step, left + along) if side >= UP else (top + along, step)
                row = graph.seams[node, side, pixel] = origin + y * graph.pitch + x
                if graph.neighbours[node, side] == NO_NODE:
                    rows[n_terms], terms[1, n_terms] = row, estimate[y, x]
                    terms[0, n_terms] = graph.weight / length
                    n_terms += 1

        for term in range(n_terms):
            row, share, target = rows[term], terms[0, term], terms[1, term] - offset
            for label in range(costs.shape[1]):
                costs[node, label] += share * (scale * codes[row, label] - target) ** 2
