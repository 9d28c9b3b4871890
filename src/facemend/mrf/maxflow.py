"""Maximum flow and minimum cut by two search trees (Boykov and Kolmogorov, PAMI 2004)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel

SOURCE, FREE, SINK = 1, 0, -1

# What a node has in place of a parent, above any node's index.
_TERMINAL, _ORPHAN = np.uint32(2**32 - 1), np.uint32(2**32 - 2)
_UNREACHED = np.uint32(2**31)
# A node's arcs are tested together and marked in four bits, as a branch on each would be a coin's
# toss. This is the first of those that are marked.
_FIRST = np.array([0, 0, 1, 0, 2, 0, 1, 0, 3, 0, 1, 0, 2, 0, 1, 0], np.uint8)
_at = np.uint64  # Numba tests a signed index for being negative


class Network(NamedTuple):
    """A flow network with room for the search. `saturate` works in place.

    Node `i` owns the four arcs from `4 i`. Arc `a` leads to node `head[a]`, has `capacity[a]` left,
    and `sister[a]` is the arc back. An idle arc leads to its own node, is its own sister and has no
    capacity. `excess` is each node's capacity from the source minus its capacity to the sink.
    """

    head: NDArray[np.uint32]
    sister: NDArray[np.uint32]
    capacity: NDArray[np.float32]
    excess: NDArray[np.float32]
    tree: NDArray[np.int8]
    scratch: NDArray[np.uint32]

    @classmethod
    def empty(cls, n_nodes: int) -> "Network":
        return cls(
            np.empty(4 * n_nodes, np.uint32),
            np.empty(4 * n_nodes, np.uint32),
            np.empty(4 * n_nodes, np.float32),
            np.empty(n_nodes, np.float32),
            np.empty(n_nodes, np.int8),
            np.empty((7, n_nodes + 1), np.uint32),
        )


@kernel
def saturate(network: Network, n_nodes: int) -> float:
    """Push a maximum flow through the first `n_nodes` nodes, and return its value.

    Afterwards `network.tree == SOURCE` is the smallest source side of any minimum cut.
    """
    head, sister, capacity, excess, tree, scratch = network
    # `link` is the arc that carries flow between a node and its parent. `depth` is a node's
    # distance from its terminal, as last checked at time `stamp`.
    parent, link, depth, stamp = scratch[0], scratch[1], scratch[2], scratch[3]
    is_active, active, orphans = scratch[4], scratch[5], scratch[6]
    flow = 0.0

    # Paths of one arc need no search, and on images they carry much of the flow.
    for node in range(n_nodes):
        if excess[node] > 0:
            for way in range(4):
                arc = _at(4 * node + way)
                other = head[arc]
                pushed = max(min(excess[node], -excess[other], capacity[arc]), np.float32(0))
                excess[node] -= pushed
                excess[other] += pushed
                capacity[arc] -= pushed
                capacity[sister[arc]] += pushed
                flow += float(pushed)

    # Both queues are rings, each with a place to read and a place to write.
    active_read = active_write = orphan_read = orphan_write = time = 0
    for node in range(n_nodes):
        tree[node] = np.int8(excess[node] > 0) - np.int8(excess[node] < 0)
        parent[node], depth[node], stamp[node] = _TERMINAL, 1, 0
        # The search ends when the source's tree cannot grow, so the sink's may wait to be met.
        is_active[node] = tree[node] == SOURCE
        active[_at(active_write)] = node
        active_write += tree[node] == SOURCE

    while active_read != active_write:
        # Grow a tree from its oldest active node, until it meets the other.
        tip = active[_at(active_read)]
        side, bridge, marked = tree[tip], _TERMINAL, 0
        for way in range(4):
            arc = _at(4 * tip + way)
            along = np.uint32(arc) if side == SOURCE else sister[arc]
            marked |= ((capacity[along] > 0) & (tree[head[arc]] != side) & (side != FREE)) << way
        while marked:
            arc, marked = _at(4 * tip + _FIRST[marked & 15]), marked & (marked - 1)
            other, along = head[arc], np.uint32(arc) if side == SOURCE else sister[arc]
            if tree[other] == -side:
                bridge = along
                break
            tree[other], parent[other], link[other] = side, tip, along
            stamp[other], depth[other] = stamp[tip], depth[tip] + 1
            active[_at(active_write)] = other
            active_write += not is_active[other]
            is_active[other], active_write = True, active_write * (active_write <= n_nodes)
        if bridge == _TERMINAL:
            is_active[tip] = False
            active_read = active_read + 1 if active_read < n_nodes else 0
            continue

        # Augment along the path through the bridge. Saturated links leave orphans.
        pushed = capacity[bridge]
        for end in range(2):
            walker = head[bridge] if end else head[sister[bridge]]
            while parent[walker] != _TERMINAL:
                pushed = min(pushed, capacity[link[walker]])
                walker = parent[walker]
            pushed = min(pushed, abs(excess[walker]))
        capacity[bridge] -= pushed
        capacity[sister[bridge]] += pushed
        flow += float(pushed)
        for end in range(2):
            walker = head[bridge] if end else head[sister[bridge]]
            while walker != _TERMINAL:
                above = parent[walker]
                if above == _TERMINAL:
                    excess[walker] += pushed if end else -pushed
                    left = excess[walker]
                else:
                    capacity[link[walker]] -= pushed
                    capacity[sister[link[walker]]] += pushed
                    left = capacity[link[walker]]
                if left == 0:
                    # At the front of the queue, so that those nearest the root are placed first.
                    orphan_read = orphan_read - 1 if orphan_read else n_nodes
                    parent[walker], orphans[orphan_read] = _ORPHAN, walker
                walker = above

        # Give each orphan the parent nearest its terminal, or else free it.
        time += 1
        while orphan_read != orphan_write:
            orphan = orphans[_at(orphan_read)]
            orphan_read = orphan_read + 1 if orphan_read < n_nodes else 0
            side, nearest, feeding, children = tree[orphan], np.int64(_UNREACHED), 0, 0
            for way in range(4):
                arc = _at(4 * orphan + way)
                along = sister[arc] if side == SOURCE else np.uint32(arc)
                is_kin = tree[head[arc]] == side
                feeding |= (is_kin & (capacity[along] > 0)) << way
                children |= (is_kin & (parent[head[arc]] == orphan)) << way
            marked = feeding & ~children
            while marked:
                arc, marked = _at(4 * orphan + _FIRST[marked & 15]), marked & (marked - 1)
                other, along = head[arc], sister[arc] if side == SOURCE else np.uint32(arc)
                walker, distance = other, np.int64(0)
                while stamp[walker] != time and parent[walker] < _ORPHAN:
                    walker = parent[walker]
                    distance += 1
                if parent[walker] == _ORPHAN:
                    continue
                distance += depth[walker]
                if distance < nearest:
                    nearest, link[orphan] = distance, along
                while other != walker:
                    stamp[other], depth[other] = time, distance
                    other = parent[other]
                    distance -= 1
            if nearest != _UNREACHED:
                parent[orphan] = head[sister[link[orphan]] if side == SOURCE else link[orphan]]
                stamp[orphan], depth[orphan] = time, nearest + 1
                continue
            tree[orphan] = FREE
            while feeding:
                other = head[_at(4 * orphan + _FIRST[feeding & 15])]
                active[_at(active_write)], feeding = other, feeding & (feeding - 1)
                active_write += not is_active[other]
                is_active[other], active_write = True, active_write * (active_write <= n_nodes)
            while children:
                other = head[_at(4 * orphan + _FIRST[children & 15])]
                orphans[_at(orphan_write)], children = other, children & (children - 1)
                orphan_write += parent[other] == orphan  # once, if two arcs lead to it
                parent[other], orphan_write = _ORPHAN, orphan_write * (orphan_write <= n_nodes)
    return flow
