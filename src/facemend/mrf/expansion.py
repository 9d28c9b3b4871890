"""Alpha-expansion over all labels (Boykov, Veksler and Zabih, PAMI 2001).

A move lets any set of nodes take one label, alpha, and a minimum cut finds the best set. Most
labels suit few nodes, so a move's network holds only the nodes that its flow could reach.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.mrf.maxflow import SOURCE, Network, saturate
from facemend.mrf.patch_graph import NO_NODE, PatchGraph, check_labels, edge_cost

# A move must lower the terms that it touches by this share, which rounding alone cannot do.
_LEAST_GAIN = 1e-6


class _State(NamedTuple):
    labels: NDArray[np.int64]
    edges: NDArray[np.float64]  # nodes x 4: the present cost of each edge
    paid: NDArray[np.float32]  # each node's present cost plus that of its edges


class _Move(NamedTuple):
    """A set of nodes that takes alpha saves their `gain`, less the `capacity` that leaves it."""

    gain: NDArray[np.float64]
    capacity: NDArray[np.float64]  # nodes x 4
    inflow: NDArray[np.float64]  # the capacity into a node from the members
    priced: NDArray[np.int64]  # the move for which the three above were worked out
    members: NDArray[np.int64]  # the nodes of the network
    place: NDArray[np.int64]  # each node's index in `members`, or NO_NODE


def solve(graph: PatchGraph, start: NDArray | None = None) -> NDArray[np.int64]:
    """Expand each label in turn until none lowers the energy, and return each node's label.

    It begins at the labels `start`, or else at each node's cheapest.
    """
    n_nodes = len(graph.costs)
    labels = graph.costs.argmin(1) if start is None else check_labels(graph, start).copy()
    state = _State(labels, np.zeros((n_nodes, 4)), np.zeros(n_nodes, np.float32))
    priced, members, place = np.full((3, n_nodes), NO_NODE)
    move = _Move(
        np.empty(n_nodes), np.empty((n_nodes, 4)), np.empty(n_nodes), priced, members, place
    )
    _cycle(graph, graph.costs.T.copy(), state, move, Network.empty(n_nodes, 4 * n_nodes))
    return labels


@kernel
def _cycle(
    graph: PatchGraph, by_label: NDArray, state: _State, move: _Move, network: Network
) -> None:
    n_labels, n_nodes = by_label.shape
    for node in range(n_nodes):
        _update(graph, state, node)
    turn = n_idle = 0
    while n_idle < n_labels:
        alpha = turn % n_labels
        n_members = _gather(graph, state, move, alpha, by_label[alpha], turn)
        turn, n_idle = turn + 1, n_idle + 1
        if n_members == 0:
            continue
        _connect(graph, move, n_members, network)
        saturate(network, n_members)
        n_takers = 0
        for index in range(n_members):
            node = move.members[index]
            if network.tree[index] == SOURCE:
                move.members[n_takers] = node
                n_takers += 1
            else:
                move.place[node] = NO_NODE
        if _take_if_better(graph, state, move, alpha, n_takers):
            n_idle = 0
        for index in range(n_takers):
            move.place[move.members[index]] = NO_NODE


@kernel
def _gather(
    graph: PatchGraph, state: _State, move: _Move, alpha: int, costs: NDArray, turn: int
) -> int:
    """List the nodes that the best move may hold, and return their number.

    They are those that gain by alpha, and then any whose loss is less than both its inflow from
    the members and the gain of them all.
    """
    labels, paid = state.labels, state.paid
    n_members, total_gain = 0, 0.0
    for node in range(len(labels)):
        # A node gains at most what it now pays, less its cost for alpha.
        if costs[node] < paid[node] and labels[node] != alpha:
            _price(graph, state, move, node, alpha, turn)
            if move.gain[node] > 0:
                total_gain += move.gain[node]
                move.members[n_members], move.place[node] = node, n_members
                n_members += 1
    index = 0
    while index < n_members:
        node = move.members[index]
        index += 1
        for side in range(4):
            other = graph.neighbours[node, side]
            if other == NO_NODE or move.place[other] != NO_NODE or labels[other] == alpha:
                continue
            if costs[other] - paid[other] >= total_gain:
                continue
            if move.priced[other] != turn:
                _price(graph, state, move, other, alpha, turn)
            move.inflow[other] += move.capacity[node, side]
            if -move.gain[other] < min(move.inflow[other], total_gain):
                move.members[n_members], move.place[other] = other, n_members
                n_members += 1
    return n_members


@kernel
def _price(graph: PatchGraph, state: _State, move: _Move, node: int, alpha: int, turn: int) -> None:
    """Split the costs of `node` and its edges into a gain and capacities of at least 0.

    Eq. 26 is no metric, so an edge may cost less with either end alone on alpha than a cut can
    express. The dearer of those two cases is then overstated, and no move looks better than it is.
    """
    label = state.labels[node]
    gain = np.float64(graph.costs[node, label]) - graph.costs[node, alpha]
    for side in range(4):
        other = graph.neighbours[node, side]
        if other == NO_NODE:
            continue
        now, both = state.edges[node, side], edge_cost(graph, node, side, alpha, alpha)
        we_alone = edge_cost(graph, node, side, alpha, state.labels[other])
        they_alone = edge_cost(graph, other, side ^ 1, alpha, label)
        outward, inward = we_alone - (now + both) / 2, they_alone - (now + both) / 2
        gain += (now - both) / 2
        if we_alone < they_alone or (we_alone == they_alone and node < other):
            gain -= min(outward, 0)
        else:
            gain += min(inward, 0)
        move.capacity[node, side] = max(outward + min(inward, 0), 0)
    move.gain[node], move.inflow[node], move.priced[node] = gain, 0, turn


@kernel
def _connect(graph: PatchGraph, move: _Move, n_members: int, network: Network) -> None:
    """Give each member four arcs, idle where the neighbour is no member. Alpha is the source."""
    for index in range(n_members):
        node = move.members[index]
        gain = move.gain[node]
        for side in range(4):
            arc, other = 4 * index + side, graph.neighbours[node, side]
            network.head[arc], network.sister[arc], network.capacity[arc] = index, arc, 0
            if other != NO_NODE and move.place[other] == NO_NODE:
                gain -= move.capacity[node, side]
            elif other != NO_NODE:
                network.head[arc] = move.place[other]
                network.sister[arc] = 4 * move.place[other] + (side ^ 1)
                network.capacity[arc] = move.capacity[node, side]
        network.excess[index], network.first[index + 1] = gain, 4 * (index + 1)


@kernel
def _take_if_better(
    graph: PatchGraph, state: _State, move: _Move, alpha: int, n_takers: int
) -> bool:
    """Give alpha to the first `n_takers` members if the true energy then falls."""
    before = after = 0.0
    for index in range(n_takers):
        node = move.members[index]
        before += graph.costs[node, state.labels[node]]
        after += graph.costs[node, alpha]
        for side in range(4):
            other = graph.neighbours[node, side]
            if other == NO_NODE:
                continue
            stays = move.place[other] == NO_NODE
            if stays or node < other:
                before += state.edges[node, side]
                after += edge_cost(
                    graph, node, side, alpha, state.labels[other] if stays else alpha
                )
    if after >= before * (1 - _LEAST_GAIN):
        return False
    for index in range(n_takers):
        state.labels[move.members[index]] = alpha
    for index in range(n_takers):
        node = move.members[index]
        _update(graph, state, node)
        for side in range(4):
            if graph.neighbours[node, side] != NO_NODE:
                _update(graph, state, graph.neighbours[node, side])
    return True


@kernel
def _update(graph: PatchGraph, state: _State, node: int) -> None:
    label = state.labels[node]
    paid = np.float64(graph.costs[node, label])
    for side in range(4):
        other = graph.neighbours[node, side]
        if other != NO_NODE:
            state.edges[node, side] = edge_cost(graph, node, side, label, state.labels[other])
            paid += state.edges[node, side]
    state.paid[node] = paid
