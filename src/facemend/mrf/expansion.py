"""Alpha-expansion over all labels (Boykov, Veksler and Zabih, PAMI 2001).

A move lets any set of nodes take one label, alpha, and a minimum cut finds the best set. Most
labels suit few nodes, so a move's network holds only the nodes that its flow could reach. Labels
seldom change, so each edge's costs are kept for every alpha.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.mrf.maxflow import SOURCE, Network, saturate
from facemend.mrf.patch_graph import NO_NODE, PatchGraph, check_labels, edge_costs

# A move must lower the terms that it touches by this share, to be more than float32 rounding.
_LEAST_GAIN = 1e-5


class _State(NamedTuple):
    """The labels, and what each edge costs under them and under any move."""

    labels: NDArray[np.int64]
    now: NDArray[np.float32]  # nodes x 4
    alone: NDArray[np.float32]  # nodes x 4 x labels: if this end alone takes alpha
    both: NDArray[np.float32]  # nodes x 2 x labels: if both ends do; right and down only
    paid: NDArray[np.float32]  # each node's cost now, plus that of its edges


class _Move(NamedTuple):
    """A set of nodes that takes alpha saves their `gain`, less the `capacity` that leaves it."""

    gain: NDArray[np.float32]
    capacity: NDArray[np.float32]  # nodes x 4
    inflow: NDArray[np.float32]  # the capacity into a node from the members
    priced: NDArray[np.int64]  # the turn for which the three above were worked out
    members: NDArray[np.int64]  # the nodes of the network
    place: NDArray[np.int64]  # each node's index in `members`, or NO_NODE


def solve(graph: PatchGraph, start: NDArray | None = None) -> NDArray[np.int64]:
    """Expand each label in turn until none lowers the energy, and return each node's label.

    It begins at the labels `start`, or else at each node's cheapest.
    """
    n_nodes, n_labels = graph.costs.shape
    state = _State(
        labels=graph.costs.argmin(1) if start is None else check_labels(graph, start).copy(),
        now=np.empty((n_nodes, 4), np.float32),
        alone=np.zeros((n_nodes, 4, n_labels), np.float32),
        both=np.zeros((n_nodes, 2, n_labels), np.float32),
        paid=np.empty(n_nodes, np.float32),
    )
    gain, inflow = np.empty((2, n_nodes), np.float32)
    priced, members, place = np.full((3, n_nodes), NO_NODE)
    move = _Move(gain, np.empty((n_nodes, 4), np.float32), inflow, priced, members, place)
    every = np.arange(n_nodes)
    _price_agreement(graph, state.both)
    _price_against(graph, state, every)
    state.now[:] = state.alone[every, :, state.labels]
    _cycle(graph, graph.costs.T.copy(), state, move, Network.empty(n_nodes))
    return state.labels


@kernel
def _price_agreement(graph: PatchGraph, both: NDArray) -> None:
    """The cost of each label against itself, which is 0 between nodes on one tile."""
    codes = graph.codes
    for node in range(len(both)):
        for axis in range(2):
            side = 2 * axis + 1
            other, length = graph.neighbours[node, side], graph.lengths[node, side]
            if other == NO_NODE or graph.origin[node] == graph.origin[other]:
                continue
            scale, other_scale = graph.scale[node], graph.scale[other]
            shift = graph.offset[node] - graph.offset[other]
            share = np.float32(graph.weight / length)
            for pixel in range(length):
                ours, theirs = graph.seams[node, side, pixel], graph.seams[other, side ^ 1, pixel]
                for label in range(codes.shape[1]):
                    error = scale * codes[ours, label] - other_scale * codes[theirs, label] + shift
                    both[node, axis, label] += share * error**2


@kernel
def _cycle(
    graph: PatchGraph, by_label: NDArray, state: _State, move: _Move, network: Network
) -> None:
    neighbours, costs, members, place = graph.neighbours, graph.costs, move.members, move.place
    _total_paid(costs, state)
    turn = last_gain = 0
    while turn < last_gain + len(by_label):
        alpha = turn % len(by_label)
        turn += 1
        n_members = _gather(neighbours, costs, state, move, alpha, by_label[alpha], turn)
        if n_members == 0:
            continue
        _connect(neighbours, move, n_members, network)
        saturate(network, n_members)
        n_takers = 0
        for index in range(n_members):
            if network.tree[index] == SOURCE:
                members[n_takers] = members[index]
                n_takers += 1
            else:
                place[members[index]] = NO_NODE
        if n_takers and _is_better(neighbours, costs, state, members[:n_takers], place, alpha):
            _take(graph, state, members[:n_takers], place, alpha)
            last_gain = turn
        for index in range(n_takers):
            place[members[index]] = NO_NODE


@kernel
def _gather(
    neighbours: NDArray,
    costs: NDArray,
    state: _State,
    move: _Move,
    alpha: int,
    alpha_costs: NDArray,
    turn: int,
) -> int:
    """List the nodes that the best move may hold, and return their number.

    They are those that gain by alpha, and then any whose loss is less than both its inflow from
    the members and the gain of them all.
    """
    labels, now, alone, both, paid = state
    gain, capacity, inflow, priced, members, place = move
    zero, half = np.float32(0), np.float32(0.5)

    def price(node: int) -> None:
        # Eq. 26 is no metric, so an edge may cost less with either end alone on alpha than a cut
        # can express. The dearer case is then overstated: no move looks better than it is.
        total = costs[node, labels[node]] - alpha_costs[node]
        for side in range(4):
            other = neighbours[node, side]
            if other == NO_NODE:
                continue
            ours, theirs = alone[node, side, alpha], alone[other, side ^ 1, alpha]
            middle = half * (now[node, side] + both[min(node, other), side >> 1, alpha])
            outward, inward = ours - middle, theirs - middle
            we_are_cheaper = ours <= theirs if side & 1 else ours < theirs
            total += now[node, side] - middle
            total += -min(outward, zero) if we_are_cheaper else min(inward, zero)
            capacity[node, side] = max(outward + min(inward, zero), zero)
        gain[node], inflow[node], priced[node] = total, 0, turn

    n_members, total_gain = 0, zero
    for node in range(len(labels)):
        # A node gains at most what it now pays, less its cost for alpha.
        if alpha_costs[node] < paid[node] and labels[node] != alpha:
            price(node)
            if gain[node] > 0:
                total_gain += gain[node]
                members[n_members], place[node] = node, n_members
                n_members += 1
    index = 0
    while index < n_members:
        node = members[index]
        index += 1
        for side in range(4):
            other = neighbours[node, side]
            if other == NO_NODE or place[other] != NO_NODE or labels[other] == alpha:
                continue
            if alpha_costs[other] - paid[other] >= total_gain:
                continue
            if priced[other] != turn:
                price(other)
            inflow[other] += capacity[node, side]
            if -gain[other] < min(inflow[other], total_gain):
                members[n_members], place[other] = other, n_members
                n_members += 1
    return n_members


@kernel
def _connect(neighbours: NDArray, move: _Move, n_members: int, network: Network) -> None:
    """An arc is idle where the neighbour is no member. Alpha is the source."""
    for index in range(n_members):
        node = move.members[index]
        gain = move.gain[node]
        for side in range(4):
            arc, other = 4 * index + side, neighbours[node, side]
            network.head[arc], network.sister[arc], network.capacity[arc] = index, arc, 0
            if other != NO_NODE and move.place[other] == NO_NODE:
                gain -= move.capacity[node, side]
            elif other != NO_NODE:
                network.head[arc] = move.place[other]
                network.sister[arc] = 4 * move.place[other] + (side ^ 1)
                network.capacity[arc] = move.capacity[node, side]
        network.excess[index] = gain


@kernel
def _is_better(
    neighbours: NDArray, costs: NDArray, state: _State, takers: NDArray, place: NDArray, alpha: int
) -> bool:
    """Whether the true energy falls if `takers`, the only nodes with a `place`, take alpha."""
    before = after = 0.0
    for node in takers:
        before += costs[node, state.labels[node]]
        after += costs[node, alpha]
        for side in range(4):
            other = neighbours[node, side]
            if other != NO_NODE and place[other] == NO_NODE:
                before += state.now[node, side]
                after += state.alone[node, side, alpha]
            elif other > node:
                before += state.now[node, side]
                after += state.both[node, side >> 1, alpha]
    return after < before * (1 - _LEAST_GAIN)


@kernel
def _take(graph: PatchGraph, state: _State, takers: NDArray, place: NDArray, alpha: int) -> None:
    """Make the move. Edges keep the very costs that it was judged by, so rounding cannot loop."""
    labels, now, alone, both, _ = state
    for node in takers:
        labels[node] = alpha
        for side in range(4):
            other = graph.neighbours[node, side]
            if other != NO_NODE:
                cost = both[min(node, other), side >> 1, alpha]
                if place[other] == NO_NODE:
                    cost = alone[node, side, alpha]
                now[node, side] = now[other, side ^ 1] = cost
    _price_against(graph, state, takers)
    _total_paid(graph.costs, state)


@kernel
def _price_against(graph: PatchGraph, state: _State, changed: NDArray) -> None:
    """Price their neighbours' labels against those that the nodes `changed` now have."""
    for node in changed:
        label = int(state.labels[node])
        for side in range(4):
            other = graph.neighbours[node, side]
            if other != NO_NODE:
                edge_costs(graph, other, side ^ 1, label, state.alone[other, side ^ 1])


@kernel
def _total_paid(costs: NDArray, state: _State) -> None:
    for node in range(len(costs)):
        state.paid[node] = costs[node, state.labels[node]]
        for side in range(4):
            state.paid[node] += state.now[node, side]
