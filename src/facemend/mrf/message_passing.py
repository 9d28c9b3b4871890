"""The fast solver: sequential tree-reweighted message passing (Kolmogorov, PAMI 2006)."""

import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.mrf.patch_graph import DOWN, LEFT, NO_NODE, RIGHT, UP, PatchGraph

# Passes over the nodes, alternately forward and back. More lower the energy by under 0.1%.
_N_PASSES = 6


def solve(graph: PatchGraph, n_best: int) -> NDArray[np.int64]:
    """A label of low energy for each node, from among its `n_best` cheapest.

    Time and memory grow with the square of `n_best`.
    """
    if n_best < 1:
        raise ValueError(f"n_best must be at least 1, not {n_best}")
    n_nodes, n_labels = graph.costs.shape
    n_best = min(n_best, n_labels)
    shortlist = np.argpartition(graph.costs, n_best - 1)[:, :n_best].astype(np.uint32)
    every = np.arange(n_nodes)
    tables = np.empty((n_nodes, 4, n_best, n_best), np.float32)
    _tabulate(graph, shortlist, tables, np.empty((2, graph.seams.shape[2], n_best), np.float32))
    chosen = np.zeros(n_nodes, np.int64)
    messages = np.zeros((n_nodes, 4, n_best), np.float32)
    costs = graph.costs[every[:, None], shortlist]
    _pass_messages(costs, graph.neighbours, tables, messages, np.empty(n_best, np.float32), chosen)
    return shortlist[every, chosen].astype(np.int64)


@kernel
def _tabulate(graph: PatchGraph, shortlist: NDArray, tables: NDArray, values: NDArray) -> None:
    """Set `tables[node, side, i, j]` to the edge cost of our i-th and the neighbour's j-th label."""
    n_nodes, n_best = shortlist.shape
    for node in range(n_nodes):
        for side in range(RIGHT, 4, 2):
            other, length = graph.neighbours[node, side], graph.lengths[node, side]
            if other == NO_NODE:
                continue
            for end in range(2):
                owner = other if end else node
                offset, scale = graph.offset[owner], graph.scale[owner]
                for pixel in range(length):
                    row = graph.seams[owner, side ^ end, pixel]
                    for i in range(n_best):
                        values[end, pixel, i] = (
                            offset + scale * graph.codes[row, shortlist[owner, i]]
                        )
            share = np.float32(graph.weight / length)
            for i in range(n_best):
                for j in range(n_best):
                    tables[node, side, i, j] = 0
                for pixel in range(length):
                    ours = values[0, pixel, i]
                    for j in range(n_best):
                        tables[node, side, i, j] += share * (ours - values[1, pixel, j]) ** 2
                for j in range(n_best):
                    tables[other, side ^ 1, j, i] = tables[node, side, i, j]


@kernel
def _pass_messages(
    costs: NDArray,
    neighbours: NDArray,
    tables: NDArray,
    messages: NDArray,
    belief: NDArray,
    chosen: NDArray,
) -> None:
    """`messages[node, side]` is what `node` last heard from its neighbour on that side."""
    n_nodes, n_best = costs.shape
    for sweep in range(_N_PASSES):
        forward = 1 - sweep % 2
        for step in range(n_nodes):
            node = step if forward else n_nodes - 1 - step
            # Each row and column through the node is a chain, and they share its belief.
            in_row = max(neighbours[node, LEFT], neighbours[node, RIGHT]) != NO_NODE
            in_column = max(neighbours[node, UP], neighbours[node, DOWN]) != NO_NODE
            share = np.float32(0.5 if in_row and in_column else 1)
            for i in range(n_best):
                heard = messages[node, LEFT, i] + messages[node, RIGHT, i]
                heard += messages[node, UP, i] + messages[node, DOWN, i]
                belief[i] = share * (costs[node, i] + heard)
            for side in range(forward, 4, 2):
                other = neighbours[node, side]
                if other == NO_NODE:
                    continue
                for j in range(n_best):
                    messages[other, side ^ 1, j] = np.inf
                for i in range(n_best):
                    own = belief[i] - messages[node, side, i]
                    for j in range(n_best):
                        offer, best = own + tables[node, side, i, j], messages[other, side ^ 1, j]
                        messages[other, side ^ 1, j] = offer if offer < best else best

    # Choose in order, given the labels of earlier nodes and the messages of later ones.
    for node in range(n_nodes):
        least = np.inf
        for i in range(n_best):
            total = costs[node, i] + messages[node, RIGHT, i] + messages[node, DOWN, i]
            for side in range(LEFT, 4, 2):
                other = neighbours[node, side]
                if other != NO_NODE:
                    total += tables[other, side ^ 1, chosen[other], i]
            if total < least:
                least, chosen[node] = total, i
