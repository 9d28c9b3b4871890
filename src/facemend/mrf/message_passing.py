"""The fast solver: sequential reweighted message passing on a shortlist of labels for each node.

The schedule and decoding are those of TRW-S (Kolmogorov, PAMI 2006).
"""

import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.mrf.patch_graph import DOWN, LEFT, NO_NODE, RIGHT, UP, PatchGraph

# Each round is a pass forward and one back. More rounds lower the energy very little.
_N_ROUNDS = 3
# The share of a node's belief that it sends on, where a row and a column cross. TRW-S sends 0.5
# and belief propagation 1. On faces, 0.5 takes several times the rounds to get as low.
_SHARE = 0.85
# Neighbours on one tile pay nothing for an edge if they agree, so a label that suits them too is
# shortlisted sooner. Their costs count this much.
_POOLING = 0.15
_BINADE = 1 << 23  # added to the bits of a float32, this doubles it


def solve(graph: PatchGraph, n_best: int) -> NDArray[np.int64]:
    """A label of low energy for each node, from among its `n_best` most promising.

    Time and memory grow with the square of `n_best`.
    """
    if n_best < 1:
        raise ValueError(f"n_best must be at least 1, not {n_best}")
    n_nodes, n_labels = graph.costs.shape
    n_best = min(n_best, n_labels)
    shortlist = np.empty((n_nodes, n_best), np.uint32)
    costs = np.empty(shortlist.shape, np.float32)
    _shortlist(graph, _POOLING * min(graph.weight, 1), shortlist, costs)
    tables = np.empty((n_nodes, 2, n_best, n_best), np.float32)
    _tabulate(graph, shortlist, tables, np.empty((2, graph.seams.shape[2], n_best), np.float32))

    messages = np.zeros((n_nodes, 4, n_best), np.float32)
    choices, energies = np.zeros((_N_ROUNDS, n_nodes), np.int64), []
    for chosen in choices:
        _pass_messages(costs, graph.neighbours, tables, messages, np.empty(n_best, np.float32))
        energies.append(_decode(costs, graph.neighbours, tables, messages, chosen))
    return shortlist[np.arange(n_nodes), choices[np.argmin(energies)]].astype(np.int64)


@kernel
def _shortlist(graph: PatchGraph, pooling: float, shortlist: NDArray, listed: NDArray) -> None:
    """Pick each node's labels of least rank, and copy their costs to `listed`."""
    costs, n_labels, n_best = graph.costs, graph.costs.shape[1], shortlist.shape[1]
    ranks, passed = np.empty(n_labels, np.float32), np.zeros(n_labels + -n_labels % 8, np.uint8)
    bits, eights = ranks.view(np.int32), passed.view(np.uint64)  # bits are in the ranks' order
    found, limit = np.empty(n_labels + 1, np.uint32), 0
    for node in range(len(costs)):
        for label in range(n_labels):
            ranks[label] = costs[node, label]
        for side in range(4):
            other = graph.neighbours[node, side]
            if other != NO_NODE and graph.origin[other] == graph.origin[node]:
                for label in range(n_labels):
                    ranks[label] += np.float32(pooling) * costs[other, label]

        limit, n_ties = _limit(bits, n_best, limit)
        for label in range(n_labels):
            passed[label] = bits[label] < np.int32(limit + (n_ties > 0))
        n_found = n_listed = 0
        for eight in range(len(eights)):  # most hold none
            found[np.uint64(n_found)] = 8 * eight
            n_found += eights[eight] != 0
        for index in range(n_found):
            for label in range(found[index], min(found[index] + 8, n_labels)):
                tie = (bits[np.uint64(label)] == limit) & (n_ties > 0)
                n_ties -= tie
                if n_listed < n_best:
                    shortlist[node, np.uint64(n_listed)] = label
                n_listed += (bits[np.uint64(label)] < limit) | tie
        for i in range(n_best):
            listed[node, i] = costs[node, shortlist[node, i]]


@kernel
def _limit(bits: NDArray, n_best: int, guess: int) -> tuple[int, int]:
    """A limit that `n_best` of `bits` lie under, but for so many that are equal to it.

    Counting vectorises and sorting does not, so this bisects, starting around `guess`.
    """
    low, n_under, high, reach = 0, 0, 2**31 - 1, _BINADE
    while n_under < n_best and high - low > 1:
        guess = guess if low < guess < high else (low + high) >> 1
        trial, count = np.int32(guess), np.int32(0)
        for label in range(len(bits)):
            count = np.int32(count + (bits[label] < trial))
        if count <= n_best:
            low, n_under, guess = guess, int(count), guess + reach
        else:
            high, guess = guess, guess - reach
        reach *= 2
    return low, n_best - n_under


@kernel
def _tabulate(graph: PatchGraph, shortlist: NDArray, tables: NDArray, values: NDArray) -> None:
    """Set `tables[node, axis, i, j]` to eq. 26 for its i-th label and the next node's j-th."""
    n_nodes, n_best = shortlist.shape
    for node in range(n_nodes):
        for axis in range(2):
            side = 2 * axis + 1
            other, length = graph.neighbours[node, side], graph.lengths[node, side]
            if other == NO_NODE:
                continue
            for end in range(2):
                owner = other if end else node
                offset, scale = graph.offset[owner], graph.scale[owner]
                for pixel in range(length):
                    row = graph.seams[owner, side ^ end, pixel]
                    for i in range(n_best):
                        code = graph.codes[row, shortlist[owner, i]]
                        values[end, pixel, i] = offset + scale * code
            share = np.float32(graph.weight / length)
            for i in range(n_best):
                for j in range(n_best):
                    tables[node, axis, i, j] = 0
            for pair in range(length // 2):  # a seam is two pixels thick
                for i in range(n_best):
                    near, far = values[0, 2 * pair, i], values[0, 2 * pair + 1, i]
                    for j in range(n_best):
                        error = (near - values[1, 2 * pair, j]) ** 2
                        error += (far - values[1, 2 * pair + 1, j]) ** 2
                        tables[node, axis, i, j] += share * error


@kernel
def _pass_messages(
    costs: NDArray, neighbours: NDArray, tables: NDArray, messages: NDArray, belief: NDArray
) -> None:
    """One round. `messages[node, side]` is what `node` last heard from the neighbour there."""
    n_nodes, n_best = costs.shape
    for step in range(2 * n_nodes):
        forward = step < n_nodes
        node = step if forward else 2 * n_nodes - 1 - step
        in_row = max(neighbours[node, LEFT], neighbours[node, RIGHT]) != NO_NODE
        in_column = max(neighbours[node, UP], neighbours[node, DOWN]) != NO_NODE
        share = np.float32(_SHARE if in_row and in_column else 1)
        for axis in range(2):
            side = 2 * axis + forward
            other = neighbours[node, side]
            if other == NO_NODE:
                continue
            least = np.float32(np.inf)
            for i in range(n_best):
                heard = messages[node, LEFT, i] + messages[node, RIGHT, i]
                heard += messages[node, UP, i] + messages[node, DOWN, i]
                belief[i] = total = share * (costs[node, i] + heard) - messages[node, side, i]
                least = total if total < least else least
            for i in range(n_best):
                belief[i] -= least
                messages[other, side ^ 1, i] = np.inf
            if forward:
                for pair in range((n_best + 1) // 2):  # two at once halves the wait for `best`
                    h, k = np.uint64(2 * pair), np.uint64(min(2 * pair + 1, n_best - 1))
                    first, second = belief[h], belief[k]
                    for j in range(n_best):
                        offer = first + tables[node, axis, h, j]
                        rival, best = (
                            second + tables[node, axis, k, j],
                            messages[other, side ^ 1, j],
                        )
                        offer = offer if offer < rival else rival
                        messages[other, side ^ 1, j] = offer if offer < best else best
                continue
            for j in range(n_best):
                # A minimum along a row vectorises only on integers. These floats are at least 0,
                # so their bits are in the same order.
                bits = np.int32(2**31 - 1)
                for i in range(n_best):
                    offer = np.float32(belief[i] + tables[other, axis, j, i])
                    bits = min(bits, offer.view(np.int32))
                messages[other, side ^ 1, j] = np.int32(bits).view(np.float32)


@kernel
def _decode(
    costs: NDArray, neighbours: NDArray, tables: NDArray, messages: NDArray, chosen: NDArray
) -> float:
    """Choose in order, given earlier nodes' labels and later ones' messages. Returns the energy."""
    energy = 0.0
    for node in range(len(costs)):
        left, up = neighbours[node, LEFT], neighbours[node, UP]
        least, paid = np.inf, 0.0
        for i in range(costs.shape[1]):
            cost = costs[node, i]
            if left != NO_NODE:
                cost += tables[left, 0, chosen[left], i]
            if up != NO_NODE:
                cost += tables[up, 1, chosen[up], i]
            total = cost + messages[node, RIGHT, i] + messages[node, DOWN, i]
            if total < least:
                least, paid, chosen[node] = total, cost, i
        energy += paid
    return energy
