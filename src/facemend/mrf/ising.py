"""The Ising model on a pixel grid, minimised exactly by a graph cut (Yun and Choi, eq. 12-14)."""

import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.mrf.maxflow import SOURCE, Network, saturate

_VISIBLE, _HIDDEN, _OPEN = 0, 1, 2


def cut(unary: NDArray, right: NDArray | float, down: NDArray | float) -> NDArray[np.bool_]:
    """The H x W mask (True is hidden) of least `energy`; of several, the smallest.

    `unary` (H x W) is each pixel's cost of being hidden minus its cost of being visible; an
    infinite one fixes the pixel. `right` (H x W-1) and `down` (H-1 x W), or scalars, are the
    costs of differing from the next pixel in that direction.

    >>> cut(np.array([[-3.0, 1.0, -3.0, 5.0]]), 1.0, 1.0).tolist()
    [[True, True, True, False]]
    """
    unary = np.require(unary, np.float32, ["C", "W"])
    if unary.ndim != 2:
        raise ValueError(f"unary must be H x W, not of shape {unary.shape}")
    if unary.size == 0:
        return np.zeros(unary.shape, bool)
    height, width = unary.shape
    right = _weights("right", right, (height, width - 1))
    down = _weights("down", down, (height - 1, width))

    state = np.empty(unary.shape, np.uint8)
    _settle(unary, right, down, state, np.empty(width, np.float32))
    pixels = np.flatnonzero(state == _OPEN)
    network = Network.empty(len(pixels))
    _connect(unary, right, down, state, pixels, network, np.empty(width, np.uint32))
    if np.isnan(network.excess).any():
        raise ValueError("unary holds NaN")
    saturate(network, len(pixels))
    state.ravel()[pixels] = network.tree == SOURCE
    return state.view(bool)


def energy(hidden: NDArray, unary: NDArray, right: NDArray | float, down: NDArray | float) -> float:
    """The sum of `unary` over `hidden`, plus the weights of the edges that leave `hidden`."""
    hidden = np.asarray(hidden, bool)
    return float(
        np.sum(unary[hidden], dtype=float)
        + np.sum(right * (hidden[:, 1:] != hidden[:, :-1]), dtype=float)
        + np.sum(down * (hidden[1:] != hidden[:-1]), dtype=float)
    )


def _weights(name: str, weights: NDArray | float, shape: tuple[int, int]) -> NDArray[np.float32]:
    """Checked edge weights. A scalar becomes one row, which the kernels use for every row."""
    checked = np.require(weights, np.float32, ["C", "W"])
    if np.ndim(weights) == 0:
        least = most = checked.item()
        checked = np.full((1, shape[1]), least, np.float32)
    elif checked.shape == shape:
        least, most = checked.min(initial=0), checked.max(initial=0)
    else:
        raise ValueError(f"{name} must be a scalar or of shape {shape}, not {checked.shape}")
    if not (least >= 0 and most < np.inf):
        raise ValueError(f"{name} must be finite and at least 0, not {least} to {most}")
    return checked


@kernel
def _settle(unary: NDArray, right: NDArray, down: NDArray, state: NDArray, pull: NDArray) -> None:
    """Decide each pixel whose own cost outweighs all its edges: no neighbour can turn it."""
    height, width = unary.shape
    for y in range(height):
        row = min(y, len(right) - 1)
        pull[width - 1] = 0
        for x in range(width - 1):
            pull[x] = right[row, x]
        for x in range(width - 1):
            pull[x + 1] += right[row, x]
        for gap in range(max(y - 1, 0), min(y + 1, height - 1)):
            row = min(gap, len(down) - 1)
            for x in range(width):
                pull[x] += down[row, x]
        for x in range(width):
            cost = unary[y, x]
            state[y, x] = _VISIBLE if cost >= pull[x] else _HIDDEN if cost < -pull[x] else _OPEN


@kernel
def _connect(
    unary: NDArray,
    right: NDArray,
    down: NDArray,
    state: NDArray,
    pixels: NDArray,
    network: Network,
    above: NDArray,
) -> None:
    """Make a node of each open pixel, with its edges to settled pixels folded into its cost.

    Hidden is the source's side. `above` keeps the latest node of each column.
    """
    head, sister, capacity, excess, _, _ = network
    (height, width), at = unary.shape, np.uint64
    y = 0
    for node in range(len(pixels)):
        while pixels[node] >= (y + 1) * width:
            y += 1
        x = pixels[node] - y * width
        gain = -unary[at(y), at(x)]
        for side in range(4):  # left, right, up, down
            step, arc = 1 if side & 1 else -1, at(4 * node + side)
            v, u = (y, x + step) if side < 2 else (y + step, x)
            head[arc], sister[arc], capacity[arc] = node, arc, 0
            if not (0 <= v < height and 0 <= u < width):
                continue
            if side < 2:
                weight = right[at(min(y, len(right) - 1)), at(min(x, u))]
            else:
                weight = down[at(min(y, v, len(down) - 1)), at(x)]
            if state[at(v), at(u)] != _OPEN:
                gain += weight if state[at(v), at(u)] == _HIDDEN else -weight
            elif step < 0:  # an edge is made from its later end
                other = np.int64(above[at(x)]) if side else node - 1
                back = at(4 * other + side + 1)
                head[arc], sister[arc], capacity[arc] = other, back, weight
                head[back], sister[back], capacity[back] = node, arc, weight
        excess[node], above[at(x)] = gain, node
