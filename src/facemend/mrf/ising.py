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
    network = Network.empty(len(pixels), 4 * len(pixels))
    _connect(unary, right, down, state, pixels, network, np.empty((2, width), np.uint32))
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
    if np.ndim(weights) == 0:
        weights = np.full((1, shape[1]), weights, np.float32)
    elif np.shape(weights) != shape:
        raise ValueError(f"{name} must be a scalar or of shape {shape}, not {np.shape(weights)}")
    checked = np.require(weights, np.float32, ["C", "W"])
    if checked.size and not (checked.min() >= 0 and checked.max() < np.inf):
        raise ValueError(
            f"{name} must be finite and at least 0, not {checked.min()} to {checked.max()}"
        )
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

    Hidden is the source's side. `above` keeps, for each column, the latest node and its arc down.
    """
    first, head, sister, capacity, excess, _, _ = network
    height, width = unary.shape
    y = arc = rightward = 0
    for node in range(len(pixels)):
        while pixels[node] >= (y + 1) * width:
            y += 1
        x = pixels[node] - y * width
        gain = -unary[y, x]
        for side in range(4):  # left, right, up, down
            step = 1 if side & 1 else -1
            v, u = (y, x + step) if side < 2 else (y + step, x)
            if not (0 <= v < height and 0 <= u < width):
                continue
            if side < 2:
                weight = right[min(y, len(right) - 1), min(x, u)]
            else:
                weight = down[min(y, v, len(down) - 1), x]
            if state[v, u] != _OPEN:
                gain += weight if state[v, u] == _HIDDEN else -weight
                continue
            capacity[arc] = weight
            if side == 1:
                rightward = arc
            elif side == 3:
                above[0, x], above[1, x] = node, arc
            else:
                other, back = (above[0, x], above[1, x]) if side else (node - 1, rightward)
                head[arc], sister[arc] = other, back
                head[back], sister[back] = node, arc
            arc += 1
        excess[node], first[node + 1] = gain, arc
